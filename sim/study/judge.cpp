#include "sim/study/judge.hpp"

#include "model/base/parallel.hpp"
#include "sim/reduce/screening.hpp"

namespace collsim::inline study {
namespace {

constexpr std::size_t samples_per_collective = 6;

}  // namespace

std::vector<Call> representative_calls(const std::vector<Call>& calls) {
  std::vector<Call> samples;
  for (const Call& kind : largest_calls(calls)) {
    std::vector<Call> alike = calls;
    std::erase_if(alike, [&](const Call& call) { return call.collective != kind.collective; });
    std::ranges::sort(alike, {}, &Call::size);
    const std::size_t count = std::min(alike.size(), samples_per_collective);
    for (std::size_t i = 0; i < count; ++i)
      samples.push_back(alike[(2 * i + 1) * alike.size() / (2 * count)]);
  }
  return samples;
}

Judge::Judge(const Scenario& scenario, const SearchSpace& space, TuneLimits limits, const RunOptions& options)
    : scenario_(scenario),
      space_(space),
      limits_(limits),
      options_(options),
      samples_(representative_calls(scenario.calls)) {}

std::vector<Appraisal> Judge::judge(const std::vector<Environment>& environments) {
  std::vector<Environment> fresh = environments;
  std::erase_if(fresh, [&](const Environment& environment) { return known_.contains(environment); });
  for (const Appraisal& appraisal : appraise(fresh, samples_))
    known_.emplace(appraisal.environment, appraisal);
  std::vector<Appraisal> appraisals;
  appraisals.reserve(environments.size());
  for (const Environment& environment : environments) appraisals.push_back(known_.at(environment));
  return appraisals;
}

std::vector<Appraisal> Judge::appraise(const std::vector<Environment>& environments,
                                       const std::vector<Call>& calls) {
  std::vector<Appraisal> appraisals(environments.size());
  std::vector<std::optional<Experiment>> trials(environments.size());
  parallel_for(environments.size(), options_.jobs, [&](std::size_t i) {
    try {
      const Experiment& trial = trials[i].emplace(scenario_, environments[i]);
      appraisals[i] = {environments[i], space_.objection(trial, environments[i])};
      if (!appraisals[i].objection) appraisals[i].weigh(trial, space_, limits_, options_.stop());
    } catch (const CannotRun& error) {
      appraisals[i] = {environments[i], error.what()};
    }
  });

  struct Work {
    const Experiment* trial;
    const Call* call;
    Choice choice;
    Time* time;
  };
  std::vector<Work> work;
  std::vector<std::vector<Way>> ways(environments.size());
  for (std::size_t i = 0; i < environments.size(); ++i) {
    if (!appraisals[i].can_score()) continue;
    const Experiment& trial = trials[i].value();
    for (const Call& sample : calls) {
      Choice choice = trial.plan().choose(sample, options_.stop());
      const auto [entry, is_new] =
          times_.try_emplace(ways[i].emplace_back(way_of(trial.plan(), sample, choice)));
      if (is_new) work.push_back({&trial, &sample, std::move(choice), &entry->second});
    }
  }
  std::ranges::stable_sort(work, std::greater(), [](const Work& item) { return item.call->size; });
  share_work(work.size(), options_, [&](std::size_t i) {
    *work[i].time = screen_call(work[i].trial->system(), *work[i].call, work[i].choice, options_).time;
  });

  for (std::size_t i = 0; i < environments.size(); ++i) {
    std::vector<Time> times;
    for (const Way& way : ways[i]) times.push_back(times_.at(way));
    if (!times.empty()) appraisals[i].score_by(times);
  }
  return appraisals;
}

void Judge::rescore_roughly(std::span<Appraisal> appraisals) {
  std::vector<Environment> environments;
  for (const Appraisal& appraisal : appraisals) environments.push_back(appraisal.environment);
  std::ranges::move(appraise(environments, scenario_.calls), appraisals.begin());
}

}  // namespace collsim::inline study
