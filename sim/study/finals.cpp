#include "sim/study/finals.hpp"

#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "model/base/parallel.hpp"
#include "sim/reduce/least_gain.hpp"
#include "sim/reduce/screening.hpp"

namespace collsim::inline study {
namespace {

/// Sizes within an octave err alike. Over so many octaves, the ratio of two rough scores is off by so much.
constexpr std::size_t enough_octaves = 24;
constexpr double score_error = 1.01;

/// Whether the scenario's calls have rough times, at so many sizes that their errors mostly cancel.
bool can_rank_roughly(const System& system, const SimulationOptions& options) {
  const std::vector<Call>& calls = system.scenario().calls;
  std::set<std::uint64_t> octaves;
  for (const Call& call : calls)
    octaves.insert(std::bit_floor(static_cast<std::uint64_t>(call.size.count())));
  return octaves.size() >= enough_octaves &&
         has_rough_time(system, calls.back(), system.plan().judged_by(nullptr).choose(calls.back()), options);
}

}  // namespace

Finals::Finals(const System& system, Judge& judge, const Setting& baseline, const RunOptions& options)
    : scenario_(system.scenario()),
      judge_(judge),
      options_(options),
      ranks_roughly_(can_rank_roughly(system, options)),
      results_{{baseline.environment, baseline.results}} {
  const Experiment written(scenario_, baseline.environment);
  for (const CallResult& result : baseline.results)
    times_.emplace(way_of(written.plan(), result.call, result.choice), result.time());
}

Setting Finals::decide(std::vector<Appraisal> finalists) {
  const auto is_new = [&](const Appraisal& finalist) { return !results_.contains(finalist.environment); };
  if (ranks_roughly_ && std::ranges::count_if(finalists, is_new) > 1) eliminate_roughly(finalists);
  for (Appraisal& finalist : finalists) rescore(finalist);
  const Environment& environment = finalists[cheapest_of_the_best(finalists).value()].environment;
  const Experiment winner(scenario_, environment);
  std::vector<std::size_t> calls(scenario_.calls.size());
  std::iota(calls.begin(), calls.end(), 0);
  return {environment, predict(winner, environment, calls),
          busy_threads(winner.plan(), scenario_.cluster, scenario_.calls, options_.stop())};
}

/// Leaves the winner by rough times, the one that would win if that were flattered, and those that are
/// predicted already. All stay if one of these shows that rough times mislead on this job.
void Finals::eliminate_roughly(std::vector<Appraisal>& finalists) {
  judge_.rescore_roughly(finalists);
  const std::set hopefuls{cheapest_of_the_best(finalists).value(),
                          cheapest_of_the_best(finalists, least_gain / score_error).value()};
  std::vector<Appraisal> left;
  for (std::size_t i = 0; i < finalists.size(); ++i) {
    if (!hopefuls.contains(i) && !results_.contains(finalists[i].environment)) continue;
    rescore(left.emplace_back(finalists[i]));
    const double error = finalists[i].score.value() / left.back().score.value();
    if (std::max(error, 1 / error) > std::sqrt(rough_error)) return;
  }
  finalists = std::move(left);
}

void Finals::rescore(Appraisal& finalist) {
  const Experiment trial(scenario_, finalist.environment);
  const std::vector<Call>& calls = scenario_.calls;
  std::vector<Way> ways(calls.size());
  // A closed tuner's choices take simulations.
  parallel_for(calls.size(), options_.jobs, [&](std::size_t i) {
    ways[i] = way_of(trial.plan(), calls[i], trial.plan().choose(calls[i], options_.stop()));
  });
  std::vector<std::size_t> unknown;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (!times_.contains(ways[i])) unknown.push_back(i);
  }
  const std::vector<CallResult>& results = predict(trial, finalist.environment, unknown);
  for (const std::size_t i : unknown) times_.emplace(ways[i], results[i].time());
  std::vector<Time> times;
  times.reserve(ways.size());
  for (const Way& way : ways) times.push_back(times_.at(way));
  finalist.score_by(times);
}

const std::vector<CallResult>& Finals::predict(const Experiment& trial, const Environment& environment,
                                               std::vector<std::size_t> calls) {
  std::vector<CallResult>& results = results_.try_emplace(environment, scenario_.calls.size()).first->second;
  std::erase_if(calls, [&](std::size_t i) { return results[i].timing.has_value(); });
  std::vector<Call> wanted;
  wanted.reserve(calls.size());
  for (const std::size_t i : calls) wanted.push_back(scenario_.calls[i]);
  std::vector<CallResult> found = run_calls(trial.system(), wanted, options_);
  for (std::size_t i = 0; i < calls.size(); ++i) results[calls[i]] = std::move(found[i]);
  return results;
}

}  // namespace collsim::inline study
