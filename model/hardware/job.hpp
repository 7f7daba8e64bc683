#pragma once

#include <optional>
#include <vector>

#include "model/base/value.hpp"
#include "model/hardware/cluster.hpp"

namespace collsim::inline hardware {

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

/// What the caller has told NCCL of its buffers: nothing, ncclCommRegister, or ncclCommWindowRegister.
enum class BufferKind { plain, registered, symmetric };
inline constexpr std::array<std::string_view, 3> buffer_kind_names{"plain", "registered", "symmetric"};

/// A rank whose thread makes its first launch so much later than the others.
struct LateStart {
  int rank;
  Time delay;
};

/// How nccl-tests is launched.
struct Job {
  int gpus_per_node = 1;  // or all, on a node that has fewer
  int gpus_per_thread = 1;
  int iterations = 20;
  /// The launcher confines each rank's proxy and socket threads to this many cores.
  std::optional<int> cores_per_rank;
  /// Channel c takes entry c modulo their number.
  std::vector<Binding> bindings;
  Executor executor = Executor::nccl;
  /// A TCP connection hands requests to its socket threads without waiting for the one before to end.
  bool overlap_requests = false;
  /// The cluster's nodes that it runs on, in rank order. Empty for all of them.
  std::vector<int> nodes;
  std::vector<LateStart> late_starts;
  /// The GPUs of each host that take part, by their numbers there, in rank order. Empty for the first
  /// `gpus_per_node`.
  std::vector<int> gpus;
  /// All iterations are captured in one CUDA graph, which is launched so many times.
  bool graph = false;
  int graph_launches = 1;
  BufferKind buffers = BufferKind::plain;

  Binding binding_of(int channel) const {
    return bindings.empty() ? Binding{} : bindings[channel % std::ssize(bindings)];
  }
};

/// Reads a scenario's `job`.
Job read_job(const Value& job, const Cluster& cluster);

/// Some GPUs of one of the cluster's machines, in rank order, and the same of the machines that follow it.
struct Allocation {
  int machine;
  std::vector<DeviceId> gpus;
  int machines = 1;  // all of one type
};

/// Where a job's ranks are, in their order.
std::vector<Allocation> allocate(const Cluster& cluster, const Job& job);
int count_ranks(const std::vector<Allocation>& allocations);

}  // namespace collsim::inline hardware
