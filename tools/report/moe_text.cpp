#include "tools/report/moe_text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "model/nccl/expert_routing.hpp"

namespace collsim::report {
namespace {

/// The bytes that DeepEP's tests divide by the time. Those of the low-latency kernels count the header too.
Bytes counted_by_deepep(const CallResult& result) {
  const ExpertLayer& layer = *result.call.moe;
  const Collective direction = result.call.collective;
  const Bytes token =
      layer.kernel == ExpertKernel::normal ? layer.payload(direction) : layer.on_wire(direction);
  return (token * layer.tokens).scaled(result.choice.routing->counted_copies());
}

}  // namespace

std::vector<std::string> about_tokens(const CallResult& result) {
  const ExpertLayer& layer = *result.call.moe;
  const ExpertRouting& routing = *result.choice.routing;
  std::vector lines{
      fmt::format("size is {} tokens x {} experts x {} B, as in an all-to-all of them, so algbw and busbw "
                  "are not wire rates.",
                  layer.tokens, layer.top_k, layer.payload(result.call.collective).count())};
  lines.push_back(fmt::format("DeepEP's tests count a token once for each of its {:.2f} {}, local or not{}.",
                              routing.counted_copies(),
                              layer.kernel == ExpertKernel::low_latency ? "experts"
                              : routing.forwards()                      ? "nodes"
                                                                        : "GPUs",
                              result.timing
                                  ? fmt::format(", and would print {:.1f} GB/s",
                                                (counted_by_deepep(result) / result.time()).gigabytes())
                                  : ""));
  if (layer.skew > 1) {
    lines.push_back(fmt::format("The experts of rank {} are picked {:.3g} times as often as the mean.",
                                routing.hottest_rank(), layer.skew));
  }
  return lines;
}

Json moe_to_json(const CallResult& result) {
  const ExpertLayer& layer = *result.call.moe;
  Json json{{"kernel", name(layer.kernel)},
            {"tokens", layer.tokens},
            {"token_bytes", layer.payload(result.call.collective).count()},
            {"copies", result.choice.routing->counted_copies()}};
  if (result.timing) json["deepep_GBps"] = (counted_by_deepep(result) / result.time()).gigabytes();
  return json;
}

}  // namespace collsim::report
