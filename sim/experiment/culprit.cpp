#include "sim/experiment/culprit.hpp"

#include <fmt/core.h>

#include <set>
#include <tuple>

#include "sim/reduce/least_gain.hpp"
#include "sim/timing/transport/wiring.hpp"

namespace collsim::inline experiment {
namespace {

bool is_slower(Time time, Time other) { return time > other.scaled(least_gain); }

/// The time of each result's call, or of the workload's step, with only some of the faults.
std::vector<Time> times_with(const Experiment& actual, const std::function<bool(const Fault&)>& keep,
                             const std::vector<CallResult*>& results, const RunOptions& options) {
  const Experiment mended = actual.with_faults(keep);
  if (mended.scenario().workload) return {time_of_step(mended.system(), options)};
  std::vector<Call> calls(results.size());
  std::ranges::transform(results, calls.begin(), &CallResult::call);
  std::vector<Time> times;
  for (const CallResult& result : run_calls(mended.system(), calls, options)) times.push_back(result.time());
  return times;
}

/// Where each fault hides behind another, mending one gains nothing. Added in turn, one of them costs most.
void blame_hidden(const Experiment& experiment, const std::vector<CallResult*>& results,
                  const RunOptions& options) {
  const std::vector<Fault>& faults = experiment.scenario().faults->list;
  std::vector<Time> before(results.size());
  std::ranges::transform(results, before.begin(),
                         [](CallResult* result) { return result->culprit->healthy; });
  std::vector<Time> most(results.size());
  for (const Fault& fault : faults) {
    const std::vector<Time> after = times_with(
        experiment, [&](const Fault& other) { return other.index <= fault.index; }, results, options);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (after[i] - before[i] <= most[i]) continue;
      most[i] = after[i] - before[i];
      results[i]->culprit = Culprit{fault.index, fault.name, std::nullopt, results[i]->culprit->healthy};
    }
    before = after;
  }
}

/// The culprit is the fault that it helps most to mend.
void blame(const Experiment& experiment, std::vector<CallResult>& results, const RunOptions& options) {
  const std::vector<Fault>& faults = experiment.scenario().faults->list;
  std::vector<CallResult*> slowed;
  slowed.reserve(results.size());
  for (CallResult& result : results) slowed.push_back(&result);
  const std::vector<Time> healthy = times_with(
      experiment, [](const Fault&) { return false; }, slowed, options);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (is_slower(slowed[i]->time(), healthy[i]))
      results[i].culprit = Culprit{0, faults[0].name, healthy[i], healthy[i]};
  }
  std::erase_if(slowed, [](const CallResult* result) { return !result->culprit; });
  if (faults.size() == 1 || slowed.empty()) return;

  for (CallResult* result : slowed) result->culprit->mended.reset();
  for (const Fault& fault : faults) {
    const std::vector<Time> mended = times_with(
        experiment, [&](const Fault& other) { return other.index != fault.index; }, slowed, options);
    for (std::size_t i = 0; i < slowed.size(); ++i) {
      Culprit& culprit = slowed[i]->culprit.value();
      if (is_slower(slowed[i]->time(), mended[i]) && mended[i] < culprit.mended.value_or(Time::never()))
        culprit = {fault.index, fault.name, mended[i], culprit.healthy};
    }
  }
  std::erase_if(slowed, [](const CallResult* result) { return result->culprit->mended.has_value(); });
  if (!slowed.empty()) blame_hidden(experiment, slowed, options);
}

/// Wires a call without running it, to see where its routes go. One that is too large for that counts as
/// crossing.
bool routes_cross(const System& system, const Call& call, const Choice& choice, const Fault& fault) {
  constexpr std::int64_t most_lanes = 200'000;
  if (system.layout().ranks() * outline_of(system.layout(), call, choice).lanes_a_rank > most_lanes)
    return true;
  const auto schedule = make_schedule(system.layout(), call, choice);
  EventLoop loop;
  Hardware hardware(system, loop);
  Wiring wiring(hardware, *schedule);
  for (const Lane& lane : schedule->lanes()) {
    for (const int input : lane.inputs) wiring.take_end(input, lane.rank, Side::receiver);
    for (const int output : lane.outputs) wiring.take_end(output, lane.rank, Side::sender);
  }
  if (fault.fabric) return hardware.crosses(*fault.fabric);
  return std::ranges::any_of(
      fault.links, [&](const LinkDamage& damage) { return hardware.crosses(damage.machine, damage.after); });
}

bool touches_job(const System& system, const Fault& fault) {
  std::set<int> machines;
  for (const LinkDamage& damage : fault.links) machines.insert(damage.machine);
  return std::ranges::any_of(allocate(system.cluster(), system.job()), [&](const Allocation& allocation) {
    const auto next = machines.lower_bound(allocation.machine);
    return next != machines.end() && *next < allocation.machine + allocation.machines;
  });
}

/// Whether traffic would cross the part if it were sound.
bool is_met(const Experiment& experiment, const std::vector<CallResult>& results, const Fault& fault) {
  const System& actual = experiment.system();
  const auto blames = [&](const CallResult& result) {
    return result.culprit && result.culprit->fault == fault.index;
  };
  if (!fault.links.empty() && !touches_job(actual, fault)) return false;
  // Only one communicator is traced.
  if (actual.scenario().workload || actual.split() != nullptr) return true;
  if (!fault.late_starts.empty() || std::ranges::any_of(results, blames)) return true;
  const Experiment sound =
      experiment.with_faults([&](const Fault& other) { return other.index != fault.index; });
  std::set<std::tuple<Collective, Algorithm, Protocol, int>> tried;
  for (auto result = results.rbegin(); result != results.rend(); ++result) {
    const Choice choice = sound.plan().choose(result->call);
    if (!tried.emplace(result->call.collective, choice.algorithm, choice.protocol, choice.channels).second)
      continue;
    for (int draw = 0; draw < count_seeds(sound.system()); ++draw) {
      if (routes_cross(sound.system().with_seed(sound.system().seed() + draw), result->call, choice, fault))
        return true;
    }
  }
  return false;
}

}  // namespace

void warn_of_idle_faults(const Experiment& experiment, const std::vector<CallResult>& results,
                         Warnings& warnings) {
  if (!experiment.scenario().faults) return;
  for (const Fault& fault : experiment.scenario().faults->list) {
    try {
      if (!is_met(experiment, results, fault))
        warnings.add(fault.where, fmt::format("no traffic of this job meets this fault ({})", fault.name));
    } catch (const CannotRun&) {
      continue;  // The job does not run without this fault, so it is not idle.
    }
  }
}

void find_culprits(const Experiment& experiment, std::vector<CallResult>& results, const RunOptions& options,
                   Warnings& warnings) {
  if (!experiment.scenario().faults || options.plan_only) return;
  try {
    blame(experiment, results, options);
    warn_of_idle_faults(experiment, results, warnings);
  } catch (const CannotRun& error) {
    for (CallResult& result : results) result.culprit.reset();
    warnings.add(
        fmt::format("no culprit is named, since the job does not run without its faults: {}", error.what()));
  }
}

}  // namespace collsim::inline experiment
