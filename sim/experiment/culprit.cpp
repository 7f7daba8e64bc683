#include "sim/experiment/culprit.hpp"

#include <fmt/core.h>

#include <set>
#include <tuple>

#include "model/base/parallel.hpp"
#include "model/scenario/dumped_faults.hpp"
#include "sim/reduce/least_gain.hpp"
#include "sim/timing/transport/wiring.hpp"

namespace collsim::inline experiment {
namespace {

bool is_slower(Time time, Time other) { return time > other.scaled(least_gain); }

/// A plan of a large job takes much memory, so past this many they are made again for each call.
constexpr std::size_t most_kept = 32;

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
bool is_met(const Experiment& experiment, const std::vector<CallResult>& results, const Fault& fault,
            const SimulationOptions& options) {
  const System& actual = experiment.system();
  const auto blames = [&](const CallResult& result) {
    return result.culprit && result.culprit->fault == fault.index;
  };
  if (!fault.links.empty() && !touches_job(actual, fault)) return false;
  // Only one communicator is traced.
  if (actual.scenario().workload || actual.split() != nullptr) return true;
  if (!fault.late_starts.empty() || std::ranges::any_of(results, blames)) return true;
  if (!fault.links.empty() && fault.links.front().shared_cores)  // Only a network has proxies.
    return actual.layout().machines > 1 && !actual.plan().settings().ignore_cpu_affinity;
  // ACS leads traffic to links that it would not cross otherwise.
  const bool redirects = !fault.links.empty() && fault.links.front().after.acs;
  const Experiment sound =
      experiment.with_faults([&](const Fault& other) { return redirects || other.index != fault.index; });
  std::set<std::tuple<Collective, Algorithm, Protocol, int>> tried;
  for (auto result = results.rbegin(); result != results.rend(); ++result) {
    const Choice choice = sound.plan().choose(result->call, options.stop());
    if (!tried.emplace(result->call.collective, choice.algorithm, choice.protocol, choice.channels).second)
      continue;
    for (int draw = 0; draw < count_draws(sound.system()); ++draw) {
      if (routes_cross(sound.system().with_seed(sound.system().seed() + draw), result->call, choice, fault))
        return true;
    }
  }
  return false;
}

}  // namespace

void warn_of_idle_faults(const Experiment& experiment, const std::vector<CallResult>& results,
                         Warnings& warnings, const SimulationOptions& options) {
  if (!experiment.scenario().faults) return;
  for (const Fault& fault : experiment.scenario().faults->list) {
    if (options.progress != nullptr) options.progress->throw_if_cancelled();
    // A dump covers the whole cluster, so it is no mistake that a job misses its defects.
    if (defect_behind(fault, experiment.scenario()) != nullptr) continue;
    try {
      if (!is_met(experiment, results, fault, options))
        warnings.add(fault.where, fmt::format("no traffic of this job meets this fault ({})", fault.name));
    } catch (const CannotRun&) {
      continue;  // The job does not run without this fault, so it is not idle.
    }
  }
}

Experiment CulpritSearch::with(Keep keep, int fault) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = kept_.find({keep, fault}); known != kept_.end()) return known->second;
  Experiment mended = actual_.with_faults([&](const Fault& other) {
    return keep == Keep::all_but ? other.index != fault : other.index <= fault;
  });
  if (kept_.size() < most_kept) kept_.emplace(std::pair(keep, fault), mended);
  return mended;
}

Time CulpritSearch::time_with(Keep keep, int fault, const Call& call) {
  const Experiment mended = with(keep, fault);
  return mended.scenario().workload ? time_of_step(mended.system(), options_)
                                    : run_calls(mended.system(), {call}, options_).front().time();
}

std::optional<Culprit> CulpritSearch::blame(const CallResult& result) {
  const std::vector<Fault>& faults = actual_.scenario().faults->list;
  const Time healthy = time_with(Keep::up_to, -1, result.call);
  if (!is_slower(result.time(), healthy)) return std::nullopt;
  Culprit culprit{0, faults[0].name, healthy, healthy};
  if (faults.size() == 1) return culprit;

  culprit.mended.reset();
  for (const Fault& fault : faults) {
    const Time mended = time_with(Keep::all_but, fault.index, result.call);
    if (is_slower(result.time(), mended) && mended < culprit.mended.value_or(Time::never()))
      culprit = {fault.index, fault.name, mended, healthy};
  }
  if (culprit.mended) return culprit;

  // Where each fault hides behind another, mending one gains nothing. Added in turn, one of them costs most.
  Time before = healthy;
  Time most;
  for (const Fault& fault : faults) {
    const Time after = time_with(Keep::up_to, fault.index, result.call);
    if (after - before > most) {
      most = after - before;
      culprit = {fault.index, fault.name, std::nullopt, healthy};
    }
    before = after;
  }
  return culprit;
}

CulpritSearch::CulpritSearch(Experiment actual, std::size_t results, const RunOptions& options)
    : actual_(std::move(actual)), options_(options), refusals_(results) {
  options_.jobs = std::max(1, options.jobs / std::max(1, static_cast<int>(results)));
}

void CulpritSearch::add_to(std::size_t index, CallResult& result) {
  if (!actual_.scenario().faults || options_.plan_only) return;
  try {
    result.culprit = blame(result);
  } catch (const CannotRun& error) {
    refusals_[index] = error.what();
  }
}

void CulpritSearch::warn(const std::vector<CallResult>& results, Warnings& warnings) const {
  if (options_.plan_only) return;
  const auto refusal = std::ranges::find_if(refusals_, [](const std::string& text) { return !text.empty(); });
  if (refusal == refusals_.end()) return warn_of_idle_faults(actual_, results, warnings, options_);
  warnings.add(
      fmt::format("no culprit is named where the job does not run without its faults: {}", *refusal));
}

void find_culprits(const Experiment& experiment, std::vector<CallResult>& results, const RunOptions& options,
                   Warnings& warnings) {
  CulpritSearch search(experiment, results.size(), options);
  parallel_for(results.size(), options.jobs, [&](std::size_t i) { search.add_to(i, results[i]); });
  search.warn(results, warnings);
}

Forecast forecast_culprits(const Experiment& experiment,
                           const std::function<Forecast(const System&)>& forecast) {
  if (!experiment.scenario().faults) return {};
  const auto faults = static_cast<double>(experiment.scenario().faults->list.size());
  try {
    Forecast all = forecast(experiment.with_faults([](const Fault&) { return false; }).system());
    if (faults == 1) return all;
    Forecast without_each = forecast(experiment.system()).times(faults);
    without_each.longest *= faults;  // They run one after another.
    return all += without_each;
  } catch (const CannotRun&) {
    return {};  // The search ends there too.
  }
}

}  // namespace collsim::inline experiment
