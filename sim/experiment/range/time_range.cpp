#include "sim/experiment/range/time_range.hpp"

#include <fmt/core.h>

#include "sim/experiment/range/error_table.hpp"
#include "sim/experiment/range/profile_match.hpp"
#include "sim/experiment/range/unbacked.hpp"

namespace collsim::inline experiment {
namespace {

/// A range while its errors are gathered.
struct RangeDraft {
  Spread spread;
  std::string basis;
  std::vector<std::string> widened_by;

  void widen(const std::string& key, double share = 1) {
    spread = spread.with(unbacked(key).spread.times(share));
    widened_by.push_back(key);
  }

  void widen_by_draws(const std::optional<SeedSpread>& seeds) {
    if (!seeds || seeds->best.time == seeds->worst.time) return;
    spread = spread.with(Spread::of_factors(ratio(seeds->median.time, seeds->best.time),
                                            ratio(seeds->worst.time, seeds->median.time)));
    widen("ecmp");
  }

  TimeRange around(Time time) const {
    return {time.scaled(spread.least()), time.scaled(spread.most()), basis, widened_by};
  }
};

RangeDraft measured_error(const System& system, const CallResult& result, const ProfileMatch& match) {
  const PlatformKind platform = platform_of(system);
  const Mechanism mechanism = mechanism_of(result.choice);
  const Spread builtin = ErrorTable::builtin().of_time(platform, mechanism, result.call.size);
  if (match.measured == nullptr) return {builtin, fmt::format("{}/{}", name(platform), name(mechanism))};
  const double own = std::log(match.measured->within);
  return {{std::lerp(builtin.faster, own, match.weight), std::lerp(builtin.slower, own, match.weight)},
          "profile"};
}

}  // namespace

void add_range(const System& system, CallResult& result) {
  if (!result.timing) return;
  const ProfileMatch match = match_profile(system, result);
  RangeDraft draft = measured_error(system, result, match);
  const auto& regimes = system.scenario().regimes;
  if (regimes && !regimes->empty() && match.weight < 1) draft.widen("beyond_profile");
  for (const std::string& key : find_unbacked(system, result)) {
    const bool backed = match.measured != nullptr && std::ranges::count(match.measured->backs, key) > 0;
    if (!backed || match.weight < 1) draft.widen(key, backed ? 1 - match.weight : 1);
  }
  draft.widen_by_draws(result.seeds);
  const Timing& timing = *result.timing;
  if (timing.basis != Basis::events) draft.widen("shortcut");
  result.range = draft.around(timing.time);
}

void add_ranges(const System& system, std::span<CallResult> results) {
  for (CallResult& result : results) add_range(system, result);
}

// The collectives of one step err together, so their ends add up. Only what is exposed or on the critical
// path lengthens the step, until a stream of communication outlasts it.
TimeRange range_of_step(const TrainingStepTimes& step) {
  RangeDraft draft{{}, "operations"};
  Time shortest = step.time;
  Time longest = step.time;
  Time in_all;
  Time in_all_if_slow;
  for (std::size_t i = 0; i < step.runs.size(); ++i) {
    const OperationTimes& operation = step.runs[i];
    const OperationShares& shares = step.operations[i];
    if (!operation.alone || !operation.alone->range || operation.alone->time() == Time()) continue;
    const TimeRange& range = *operation.alone->range;
    const double most = ratio(range.high, operation.alone->time());
    const Time total = operation.mean * operation.runs / step.workload->steps;
    shortest -= shares.exposed.scaled(1 - ratio(range.low, operation.alone->time()));
    longest += std::max(shares.exposed, shares.critical).scaled(most - 1);
    in_all += total;
    in_all_if_slow += total.scaled(most);
    for (const std::string& key : range.widened_by) {
      if (std::ranges::count(draft.widened_by, key) == 0) draft.widened_by.push_back(key);
    }
  }
  if (in_all > Time())
    longest = std::max(longest, step.mean.communication.scaled(ratio(in_all_if_slow, in_all)));
  // The profiler slows a host by more than its trace shows: a step that its host paced took 47 ms with it,
  // and 36 without.
  if (step.workload->recorded)
    shortest -= std::min(step.critical_on_host / 3, step.mean.waiting + step.mean.idle);
  // Kernels differ widely in how channels slow them. A trace shows its own.
  if (!step.workload->recorded) {
    shortest -= step.slowing_of_compute / 2;
    longest += step.slowing_of_compute / 2;
  }
  if (shortest > Time())
    draft.spread = Spread::of_factors(ratio(step.time, shortest), ratio(longest, step.time));
  if (std::ranges::count(draft.widened_by, "ecmp") == 0) draft.widen_by_draws(step.seeds);
  if (step.mean.compute > Time()) draft.widen("step");
  return draft.around(step.time);
}

TimeRange range_of_startup(Time time) {
  RangeDraft draft{{}, "estimate"};
  draft.widen("startup");
  return draft.around(time);
}

}  // namespace collsim::inline experiment
