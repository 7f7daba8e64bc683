// Sizes and limits are those of DeepEP's V1 kernels (csrc/kernels/legacy at dd758ca).

#include "model/nccl/expert_layer.hpp"

#include <fmt/core.h>

#include "model/nccl/keys.hpp"

namespace collsim::inline nccl {
namespace {

constexpr int elements_a_scale = 128;
constexpr int most_low_latency_picks = 11;  // kNumMaxTopK
constexpr int most_local_experts = 1024;    // LEGACY_NUM_MAX_LOCAL_EXPERTS

/// Names the key, whether the user wrote it or it has its default.
[[noreturn]] void refuse_key(const Value& moe, const std::string& key, const std::string& message) {
  Location where = moe.has(key) ? moe.at(key).where() : moe.where();
  if (!moe.has(key)) where.key += "." + key;
  throw InputError(where, message);
}

void check_layer(const ExpertLayer& layer, const Value& moe, int ranks) {
  const bool low_latency = layer.kernel == ExpertKernel::low_latency;
  if (layer.experts % ranks != 0) {
    refuse_key(moe, "experts",
               fmt::format("DeepEP gives every rank as many experts, and {} do not divide among {} ranks; "
                           "the next count that does is {}",
                           layer.experts, ranks, ceil_div(layer.experts, ranks) * ranks));
  }
  if (!low_latency && layer.experts / ranks > most_local_experts) {
    refuse_key(moe, "experts",
               fmt::format("found {} for each rank, and the normal kernels take at most {}",
                           layer.experts / ranks, most_local_experts));
  }
  if (layer.top_k > layer.experts)
    refuse_key(moe, "top_k", fmt::format("a token cannot pick {} of {} experts", layer.top_k, layer.experts));
  if (low_latency && layer.top_k > most_low_latency_picks) {
    refuse_key(moe, "top_k",
               fmt::format("found {}, and the low-latency kernels take at most {}", layer.top_k,
                           most_low_latency_picks));
  }
  if (const int grain = low_latency ? 512 : layer.fp8 ? elements_a_scale : 8; layer.hidden % grain != 0) {
    refuse_key(moe, "hidden",
               fmt::format("found {}, and DeepEP's {} kernels need a multiple of {}", layer.hidden,
                           name(layer.kernel), grain));
  }
  if (layer.sms % 2 != 0) refuse_key(moe, "sms", "must be even, as two SMs form a channel");
  if (const double most = 1.0 * layer.experts / layer.top_k; layer.skew > most) {
    refuse_key(moe, "skew",
               fmt::format("found {}, but at {:.4g} every token already picks all of one rank's experts",
                           layer.skew, most));
  }
}

}  // namespace

DataType ExpertLayer::type(Collective direction) const {
  return fp8 && direction == Collective::moe_dispatch ? DataType::f8e4m3 : DataType::bfloat16;
}

Bytes ExpertLayer::payload(Collective direction) const {
  const Bytes elements = element_size(type(direction)) * hidden;
  return type(direction) == DataType::f8e4m3 ? elements + 4_B * (hidden / elements_a_scale) : elements;
}

Bytes ExpertLayer::on_wire(Collective direction) const {
  const bool dispatches = direction == Collective::moe_dispatch;
  if (kernel == ExpertKernel::low_latency) return payload(direction) + (dispatches ? 16_B : 0_B);
  // Its source, a weight for each pick, and on the way out each pick's expert.
  return round_up(payload(direction) + 8_B + (dispatches ? 8_B : 4_B) * top_k, 16_B);
}

std::string to_string(const ExpertLayer& layer) {
  return fmt::format("{} tokens of {} to {} of {} experts{}{}", layer.tokens, layer.hidden, layer.top_k,
                     layer.experts,
                     layer.max_nodes ? fmt::format(" in at most {} nodes", *layer.max_nodes) : "",
                     layer.skew > 1 ? fmt::format(" with skew {} and seed {}", layer.skew, layer.seed) : "");
}

const KeyType& moe_keys() {
  static const KeyType keys = map_of({
      {"tokens", whole_number(1, 1 << 20), "Each rank has so many tokens.", "4096"},
      {"hidden", whole_number(8, 1 << 16), "A token has so many elements.", "7168"},
      {"experts", whole_number(1, 1 << 20), "So many experts are divided evenly among the ranks.", "256"},
      {"top_k", whole_number(1, 32), "Each token picks so many experts.", "8"},
      {"max_nodes", whole_number(1), "A token's experts lie in at most so many nodes or NVLink domains.",
       "no limit"},
      {"kernel", one_word_of(expert_kernel_names).called("kernel"), "These kernels of DeepEP run.", "normal"},
      {"skew", real_number(1).limited_to("1 to the number of ranks"),
       "The most popular rank's experts are picked so many times as often as the mean.", "1"},
      {"seed", whole_number(0, 1 << 30), "With `skew`, this decides which ranks are popular.", "1"},
      {"fp8", true_or_false(), "A dispatch sends FP8 with its scales, and otherwise BF16 as a combine does.",
       "true"},
      {"sms", whole_number(2, 256), "The normal kernels use so many SMs.", "24"},
  });
  return keys;
}

ExpertLayer read_expert_layer(const Value& moe, int ranks, Warnings& warnings) {
  const Fields fields(moe, moe_keys());
  if (ranks == 1) moe.fail("DeepEP needs at least two ranks; on one, no token leaves its GPU");
  const ExpertLayer layer{.tokens = fields.get<int>("tokens"),
                          .hidden = fields.get<int>("hidden"),
                          .experts = fields.get<int>("experts"),
                          .top_k = fields.get<int>("top_k"),
                          .max_nodes = fields.stated<int>("max_nodes"),
                          .kernel = fields.get<ExpertKernel>("kernel"),
                          .skew = fields.get<double>("skew", ranks),
                          .seed = fields.get<int>("seed"),
                          .fp8 = fields.get<bool>("fp8"),
                          .sms = fields.get<int>("sms")};
  check_layer(layer, moe, ranks);
  const auto warn_if_idle = [&](const char* key, bool idle, const std::string& when) {
    if (idle && moe.has(key)) warnings.add(moe.at(key).where(), "has no effect " + when);
  };
  const bool low_latency = layer.kernel == ExpertKernel::low_latency;
  warn_if_idle("seed", layer.skew == 1, "without a `skew`");
  warn_if_idle("sms", low_latency, "on the low-latency kernels, which spread the experts over all SMs");
  warn_if_idle("max_nodes", low_latency, "on the low-latency kernels, which send a copy to each expert");
  return layer;
}

}  // namespace collsim::inline nccl
