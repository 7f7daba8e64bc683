#include "validate/cuda/scenarios.hpp"

#include <fmt/core.h>

#include "model/input/yaml.hpp"

namespace collsim {
namespace {

/// With this many, as with an H100's, the planner lets a message to one peer spread over all the channels.
constexpr int links = 18;

std::string steering(const PipelineSetting& setting) {
  if (setting.algorithm != Algorithm::p2p) {
    return fmt::format("NCCL_ALGO: {}, NCCL_PROTO: {}", name(setting.algorithm), name(setting.protocol));
  }
  return fmt::format("NCCL_P2P_LL_THRESHOLD: {}", setting.protocol == Protocol::ll ? (1_GiB).count() : 0);
}

}  // namespace

Value pipeline_scenario(const PipelineSetting& setting, int compute_capability, Rate link_rate) {
  // The kernel's senders always write to the receiver.
  constexpr std::string_view layout = R"(
topology: {{gpu: {{compute_capability: {0}}}, gpus: {1}, nvlink: {{switch: {2}, rate: {3:.3f}GB/s}}}}
job: {{executor: kernels}}
nccl:
  env: {{{4}, NCCL_MIN_NCHANNELS: {5}, NCCL_MAX_NCHANNELS: {5}, NCCL_NVLS_ENABLE: 0, NCCL_P2P_READ_ENABLE: 0}}
collective: {6}
)";
  return parse_yaml(
      fmt::format(layout, compute_capability, setting.ranks, links, (link_rate / links).gigabytes(),
                  steering(setting), setting.channels, name(setting.collective)),
      "validate");
}

Value device_copy_scenario(int compute_capability) {
  constexpr std::string_view layout = R"(
topology: {{gpu: {{compute_capability: {}}}, gpus: 1}}
job: {{executor: kernels}}
collective: all_reduce
)";
  return parse_yaml(fmt::format(layout, compute_capability), "validate");
}

}  // namespace collsim
