#include "validate/run/cuda/scenarios.hpp"

#include <fmt/core.h>

#include "model/schedule/span.hpp"
#include "sim/experiment/edit.hpp"

namespace collsim::run {
namespace {

/// With this many, as with an H100's, the planner lets a message to one peer spread over all the channels.
constexpr int links = 18;

Edits kernel_keys(Collective collective, int compute_capability, int gpus) {
  return {{"topology.gpu.compute_capability", compute_capability},
          {"topology.gpus", gpus},
          {"job.executor", "kernels"},
          {"collective", name(collective)},
          // A cost that is otherwise shared with NCCL. The GPU's timer leaves out the host's last wait.
          {"costs.host.wait", "0us"}};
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
  Edits keys = kernel_keys(setting.collective, compute_capability, setting.ranks);
  keys.emplace_back("topology.nvlink.switch", links);
  keys.emplace_back("topology.nvlink.rate", fmt::format("{:.3f}GB/s", (link_rate / links).gigabytes()));
  if (setting.algorithm == Algorithm::p2p) {
    keys.emplace_back("nccl.env.NCCL_P2P_LL_THRESHOLD",
                      std::to_string(setting.protocol == Protocol::ll ? (1_GiB).count() : 0));
  } else {
    keys.emplace_back("nccl.env.NCCL_ALGO", name(setting.algorithm));
    keys.emplace_back("nccl.env.NCCL_PROTO", name(setting.protocol));
  }
  keys.emplace_back("nccl.env.NCCL_MIN_NCHANNELS", setting.channels);
  keys.emplace_back("nccl.env.NCCL_MAX_NCHANNELS", setting.channels);
  keys.emplace_back("nccl.env.NCCL_NVLS_ENABLE", 0);
  // The kernel's senders always write to the receiver.
  keys.emplace_back("nccl.env.NCCL_P2P_READ_ENABLE", 0);
  return map_of(keys);
}

Value device_copy_scenario(int compute_capability) {
  return map_of(kernel_keys(Collective::all_reduce, compute_capability, 1));
}

}  // namespace collsim::run
