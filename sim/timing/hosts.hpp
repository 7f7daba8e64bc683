#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "sim/timing/gpu/call_loop.hpp"
#include "sim/timing/gpu/kernel.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline timing {

/// The job as one of its communicators sees it.
Job job_of(const System& communicator);
Measure measure_of(const System& system, const Call& call, const SimulationOptions& options);
/// For Timing::busiest, where a call waits for it.
Load late_start_as_load(const LateStart& late);

/// What a host thread posts when it launches a call on one GPU.
struct Launched {
  double messages = 0;
  double channels = 0;
  double network_connections = 0;
};
Time launch_cost(const System& system, Collective collective, const GpuCosts& gpu, const Launched& launched);
/// What a timed loop takes besides its calls: the wait that ends it, and its share of launching a graph.
Time loop_overhead(const System& system);
KernelStart kernel_start(const System& system, const Choice& choice, const GpuCosts& gpu);

/// The timed loops of a system's communicators, and the time that they report together.
class Hosts {
 public:
  Hosts(const System& system, const SimulationOptions& options);

  /// `launch_costs` has one for each of the communicator's `ranks` that is simulated.
  void add(const System& communicator, const Call& call, int ranks, std::vector<Time> launch_costs,
           const Folding& folding = {});
  CallLoop& operator[](std::size_t communicator) { return loops_[communicator]; }

  bool have_their_times() const;
  // For when every loop has its time.
  /// The end of the last call that the slowest loop has seen.
  Time end() const { return slowest().last_ending().at(); }
  /// Whether a loop was cut short, although its pace may change once a faster one has ended.
  bool stopped_too_soon() const;
  /// `path` is that of one call. By default, the loops' stamps tell it.
  Timing summarize(ByLimit<std::optional<Load>> busiest, std::optional<ByLimit<Time>> path = {}) const;

 private:
  const CallLoop& slowest() const;

  bool in_workload_;
  SimulationOptions options_;
  std::optional<LateStart> latest_;
  std::deque<CallLoop> loops_;
  std::vector<int> ranks_;
};

}  // namespace collsim::inline timing
