#include "validate/run/cuda/scenarios.hpp"

#include <fmt/core.h>

#include "model/base/yaml.hpp"
#include "model/schedule/span.hpp"

namespace collsim::run {
namespace {

/// With this many, as with an H100's, the planner lets a message to one peer spread over all the channels.
constexpr int links = 18;

/// Two costs that are otherwise shared with NCCL. The GPU's timer leaves out the host's last wait, and all
/// the blocks of a kernel start together.
constexpr std::string_view known_costs = "costs: {host: {wait: 0us}, channels: {lockstep: 1}}\n";

Value with_known_costs(const std::string& text) {
  return parse_yaml(text + std::string(known_costs), "validate");
}

std::string steering(const PipelineSetting& setting) {
  if (setting.algorithm != Algorithm::p2p) {
    return fmt::format("NCCL_ALGO: {}, NCCL_PROTO: {}", name(setting.algorithm), name(setting.protocol));
  }
  return fmt::format("NCCL_P2P_LL_THRESHOLD: {}", setting.protocol == Protocol::ll ? (1_GiB).count() : 0);
}

}  // namespace

/// Each rank reads its input and writes its output, and every byte that is sent is written and read again.
Rate share_of_memory(const PipelineSetting& setting, Rate memory) {
  const Call call{setting.collective, 1_MiB * setting.ranks};
  const double buffers = ratio(
      input_span(call, setting.ranks, 0).bytes() + output_span(call, setting.ranks, 0).bytes(), call.size);
  const double passes =
      (setting.collective == Collective::all_reduce ? 2 : 1) * wire_factor(setting.protocol);
  const double mean_sent = passes * (setting.ranks - 1) / setting.ranks;
  // The ranks inside a chain send both ways, and those at its ends only one.
  const double most_sent = setting.algorithm == Algorithm::tree && setting.ranks > 2 ? passes : mean_sent;
  return memory * (most_sent / (setting.ranks * (buffers + 2 * mean_sent)));
}

Value pipeline_scenario(const PipelineSetting& setting, int compute_capability, Rate link_rate) {
  // The kernel's senders always write to the receiver.
  constexpr std::string_view layout = R"(
topology: {{gpu: {{compute_capability: {0}}}, gpus: {1}, nvlink: {{switch: {2}, rate: {3:.3f}GB/s}}}}
job: {{executor: kernels}}
nccl:
  env: {{{4}, NCCL_MIN_NCHANNELS: {5}, NCCL_MAX_NCHANNELS: {5}, NCCL_NVLS_ENABLE: 0, NCCL_P2P_READ_ENABLE: 0}}
collective: {6}
)";
  return with_known_costs(fmt::format(layout, compute_capability, setting.ranks, links,
                                      (link_rate / links).gigabytes(), steering(setting), setting.channels,
                                      name(setting.collective)));
}

Value device_copy_scenario(int compute_capability) {
  constexpr std::string_view layout = R"(
topology: {{gpu: {{compute_capability: {}}}, gpus: 1}}
job: {{executor: kernels}}
collective: all_reduce
)";
  return with_known_costs(fmt::format(layout, compute_capability));
}

}  // namespace collsim::run
