#include "sim/timing/simulate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "model/base/usable_memory.hpp"
#include "sim/timing/gpu/call_run.hpp"
#include "sim/timing/hosts.hpp"
#include "sim/timing/record/recorder.hpp"

namespace collsim::inline timing {
namespace {

/// About 1 kB each, with their connections.
constexpr std::int64_t lane_ceiling = 4'500'000;

/// The loops of calls of a system's communicators, each with its own schedule.
class Simulation {
 public:
  Simulation(const System& system, std::span<const Schedule* const> schedules, const Folding& folding,
             const SimulationOptions& options)
      : hardware_(system, loop_), hosts_(system, options) {
    for (std::size_t i = 0; i < schedules.size(); ++i) {
      const System communicator = system.communicator(i);
      const CallRun& run = runs_.emplace_back(hardware_, communicator, *schedules[i], folding);
      hosts_.add(communicator, schedules[i]->call(), schedules[i]->ranks(), run.launch_costs(), folding);
    }
    hardware_.close_to_new_routes();
  }

  Timing run(Progress* progress) {
    for (std::size_t i = 0; i < runs_.size(); ++i) runs_[i].start(hosts_[i]);
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      while (!hosts_[i].time_per_call()) {
        if (!loop_.step()) throw Stall(describe_stall(loop_, runs_));
        count_event(loop_, progress);
      }
    }
    Timing timing = hosts_.summarize(hardware_.busiest(hosts_.end()));
    timing.stats.transfers = count_transfers(runs_);
    timing.stats.events = loop_.events();
    for (const CallRun& run : runs_)
      timing.sm_utilisation = std::max(timing.sm_utilisation, run.sm_utilisation(hosts_.end()));
    return timing;
  }

  bool stopped_too_soon() const { return hosts_.stopped_too_soon(); }

 private:
  EventLoop loop_;
  Hardware hardware_;
  Hosts hosts_;
  std::deque<CallRun> runs_;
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
    if (folding.merges_heads()) job.gpus_per_thread = 1;
    hosts.emplace_back(job, run.launch_costs(), Time(), Measure::first_call, /*exact=*/true);
  }
  for (std::size_t i = 0; i < runs.size(); ++i) runs[i].start(hosts[i]);
  return recorder.record(loop);
}

/// Channels that fill a link together may drift apart only after several calls that looked steady.
bool is_worth_finishing(const System& system, const Timing& timing) {
  constexpr std::int64_t few_events = 60'000;
  const std::int64_t calls = system.job().iterations;
  const Time on_links = timing.path[Limit::nvlink] + timing.path[Limit::pcie] + timing.path[Limit::nic];
  return timing.stats.calls > 1 && timing.stats.calls < calls && on_links * 2 > timing.time &&
         timing.stats.events / timing.stats.calls * calls < few_events;
}

Timing time_loops(const System& system, std::span<const Schedule* const> schedules, const Folding& folding,
                  SimulationOptions options) {
  // Socket threads that compete for cores drift apart over many calls, and the pace changes as they do.
  if (schedules.size() == 1 || !system.plan().sockets()) {
    Simulation simulation(system, schedules, folding, options);
    Timing timing = simulation.run(options.progress);
    if (!simulation.stopped_too_soon() && !is_worth_finishing(system, timing)) return timing;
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
