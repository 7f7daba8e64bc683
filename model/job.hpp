#pragma once

#include <optional>
#include <vector>

#include "model/input/value.hpp"
#include "model/topology/cluster.hpp"

namespace collsim {

/// Where a channel's TCP connections run, on every machine, in place of where NCCL would put them.
struct Binding {
  std::optional<DeviceId> port;
  std::optional<DeviceId> cpu;  // of its socket threads
  std::optional<int> cores;     // that its socket threads have to themselves
};

/// What runs the schedules: NCCL, or for `sim validate` our own CUDA kernels or CPU threads, whose costs
/// differ.
enum class Executor { nccl, kernels, threads };
inline constexpr std::array<std::string_view, 3> executor_names{"nccl", "kernels", "threads"};

/// How nccl-tests is launched.
struct Job {
  int gpus_per_node = 1;
  int gpus_per_thread = 1;
  int iterations = 20;
  /// The launcher confines each rank's proxy and socket threads to this many cores.
  std::optional<int> cores_per_rank;
  /// Channel c takes entry c modulo their number.
  std::vector<Binding> bindings;
  Executor executor = Executor::nccl;

  Binding binding_of(int channel) const {
    return bindings.empty() ? Binding{} : bindings[channel % std::ssize(bindings)];
  }
};

/// Reads a scenario's `job`.
Job read_job(const Value& job, const Cluster& cluster);

}  // namespace collsim
