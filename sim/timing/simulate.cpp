#include "sim/timing/simulate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "model/base/usable_memory.hpp"
#include "sim/timing/gpu/call_loop.hpp"
#include "sim/timing/gpu/call_run.hpp"
#include "sim/timing/record/recorder.hpp"

namespace collsim::inline timing {
namespace {

/// About 1 kB each, with their connections.
constexpr std::int64_t lane_ceiling = 4'500'000;
/// How far the times of communicators may differ for all to end their loops together.
constexpr double together_tolerance = 0.01;

/// The job as one of its communicators sees it.
Job job_of(const System& communicator) {
  Job job = communicator.job();
  job.late_starts.clear();
  if (communicator.scenario().workload) return job;  // There a late rank holds up the step, not each call.
  for (const LateStart& late : communicator.job().late_starts) {
    if (const std::optional<int> rank = communicator.rank_of(late.rank))
      job.late_starts.push_back({*rank, late.delay.scaled(1 / communicator.speed_of(Limit::launch))});
  }
  return job;
}

Measure measure_of(const System& system, const Schedule& schedule, const Folding& folding,
                   const SimulationOptions& options) {
  if (system.scenario().workload || options.lone_call) return Measure::first_call;
  // The steps that are cut would spread the slowest rank's pace round the ring.
  if (folding.ring_length()) return Measure::slowest_pace;
  return schedule.call().collective == Collective::alltoallv ? Measure::slowest_thread : Measure::mean;
}

/// The loops of calls of a system's communicators, each with its own schedule.
class Simulation {
 public:
  Simulation(const System& system, std::span<const Schedule* const> schedules, const Folding& folding,
             const SimulationOptions& options)
      : hardware_(system, loop_), in_workload_(system.scenario().workload != nullptr) {
    if (!in_workload_ && !system.job().late_starts.empty())
      latest_ = std::ranges::max(system.job().late_starts, {}, &LateStart::delay);
    for (std::size_t i = 0; i < schedules.size(); ++i) {
      const Schedule& schedule = *schedules[i];
      const System communicator = system.communicator(i);
      std::vector<Time> launch_costs =
          runs_.emplace_back(hardware_, communicator, schedule, folding).launch_costs();
      if (in_workload_) std::ranges::fill(launch_costs, Time());  // Its host is ahead of the GPUs.
      CallLoop& calls = loops_.emplace_back(job_of(communicator), launch_costs, system.costs().host.wait,
                                            measure_of(system, schedule, folding, options), options.exact);
      for (int index = 0; index < std::ssize(launch_costs); ++index)
        calls.set_weight(index, folding.weight(schedule.selected_ranks()[index]));

      ranks_.push_back(schedule.ranks());
    }
  }

  Timing run(Progress* progress) {
    for (std::size_t i = 0; i < runs_.size(); ++i) runs_[i].start(loops_[i]);
    for (const CallLoop& calls : loops_) {
      while (!calls.time_per_call()) {
        if (!loop_.step()) throw Stall(describe_stall(loop_, runs_));
        count_event(loop_, progress);
      }
    }
    return summarize();
  }

  /// Whether a loop was cut short, although its pace may change once a faster one has ended.
  bool stopped_too_soon() const {
    const auto [fastest, slowest] = std::ranges::minmax_element(loops_, {}, time_of);
    return ratio(time_of(*slowest), time_of(*fastest)) > 1 + together_tolerance &&
           std::ranges::any_of(loops_, &CallLoop::was_projected);
  }

 private:
  static Time time_of(const CallLoop& calls) { return calls.time_per_call().value(); }

  Timing summarize() const {
    const CallLoop& slowest = *std::ranges::max_element(loops_, {}, time_of);
    const Stamp& ending = slowest.last_ending();
    Timing timing{.time = time_of(slowest),
                  .last_rank = ending.at() / slowest.calls_ended(),
                  .busiest = hardware_.busiest(ending.at()),
                  .stats = {slowest.calls_ended(), count_transfers(runs_), loop_.events()}};
    for (const CallRun& run : runs_)
      timing.sm_utilisation = std::max(timing.sm_utilisation, run.sm_utilisation(ending.at()));
    if (timing.time > Time()) timing.host_utilisation = ratio(slowest.launch_period(), timing.time);
    if (!in_workload_) {
      const double ranks = std::accumulate(ranks_.begin(), ranks_.end(), 0.0);
      for (std::size_t i = 0; i < loops_.size(); ++i)
        timing.time -= (time_of(slowest) - time_of(loops_[i])).scaled(ranks_[i] / ranks);
    }
    for (std::size_t i = 0; i < limit_names.size() && ending.at() > Time(); ++i) {
      timing.path[i] = ending.spent(static_cast<Limit>(i)).scaled(ratio(timing.time, ending.at()));
    }
    if (latest_ && latest_->delay * 2 > ending.spent(Limit::launch) &&
        latest_->delay <= ending.spent(Limit::launch))
      timing.busiest[Limit::launch] =
          Load{fmt::format("rank {} starts late", latest_->rank), latest_->delay, 0};
    return timing;
  }

  EventLoop loop_;
  Hardware hardware_;
  bool in_workload_;
  std::optional<LateStart> latest_;
  std::deque<CallRun> runs_;
  std::deque<CallLoop> loops_;
  std::vector<int> ranks_;
};

/// A loop's calls overlap and it may be cut short, so the record is of a call by itself.
CallRecord record_lone_call(const System& system, std::span<const Schedule* const> schedules,
                            const Folding& folding, const RecordLimits& limits) {
  EventLoop loop;
  CallRecorder recorder(limits, folding);
  Hardware hardware(system, loop);
  hardware.measure_with(recorder.meters());
  std::deque<CallRun> runs;
  std::deque<CallLoop> hosts;
  for (std::size_t i = 0; i < schedules.size(); ++i) {
    const System communicator = system.communicator(i);
    CallRun& run = runs.emplace_back(hardware, communicator, *schedules[i], folding);
    recorder.watch(run, communicator, *schedules[i]);
    Job job = job_of(communicator);
    job.iterations = 1;
    hosts.emplace_back(job, run.launch_costs(), Time(), Measure::first_call, /*exact=*/true);
  }
  for (std::size_t i = 0; i < runs.size(); ++i) runs[i].start(hosts[i]);
  return recorder.record(loop);
}

Timing time_loops(const System& system, std::span<const Schedule* const> schedules, const Folding& folding,
                  SimulationOptions options) {
  // Socket threads that compete for cores drift apart over many calls, and the pace changes as they do.
  if (schedules.size() == 1 || !system.plan().sockets()) {
    Simulation simulation(system, schedules, folding, options);
    Timing timing = simulation.run(options.progress);
    if (!simulation.stopped_too_soon()) return timing;
  }
  options.exact = true;
  return Simulation(system, schedules, folding, options).run(options.progress);
}

/// Holds a simulation back until it fits in memory beside those of the other threads.
class LaneLease {
 public:
  LaneLease(Progress* progress, std::span<const Schedule* const> schedules) : progress_(progress) {
    if (progress_ == nullptr) return;
    for (const Schedule* schedule : schedules) lanes_ += std::ssize(schedule->lanes());
    for (;;) {
      std::int64_t others = progress_->lanes;
      if (others > 0 && others + lanes_ > lane_limit()) {
        progress_->lanes.wait(others);
      } else if (progress_->lanes.compare_exchange_weak(others, others + lanes_)) {
        return;
      }
    }
  }
  LaneLease(const LaneLease&) = delete;
  LaneLease& operator=(const LaneLease&) = delete;
  ~LaneLease() {
    if (progress_ == nullptr) return;
    progress_->lanes -= lanes_;
    progress_->lanes.notify_all();
  }

 private:
  Progress* progress_;
  std::int64_t lanes_ = 0;
};

}  // namespace

// Where memory is short, half is left for the program, its threads and the schedules that wait.
std::int64_t lane_limit() { return std::min(lane_ceiling, usable_memory() / 2000_B); }

std::string describe_lane_limit() {
  return lane_limit() < lane_ceiling ? " for " + describe_usable_memory() : "";
}

Timing simulate(const System& system, std::span<const Schedule* const> schedules, const Folding& folding,
                const SimulationOptions& options) {
  const LaneLease lease(options.progress, schedules);
  Timing timing = time_loops(system, schedules, folding, options);
  if (options.record != nullptr)
    timing.record =
        std::make_shared<CallRecord>(record_lone_call(system, schedules, folding, *options.record));
  return timing;
}

}  // namespace collsim::inline timing
