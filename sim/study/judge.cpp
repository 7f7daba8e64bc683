#include "sim/study/judge.hpp"

#include <cmath>

#include "model/base/parallel.hpp"
#include "sim/reduce/screening.hpp"

namespace collsim::inline study {
namespace {

constexpr std::size_t samples_per_collective = 6;
/// How much faster many threads on a channel must be to be worth their risk.
constexpr double clear_win = 1.25;

double score_of(const std::vector<Time>& times, const Appraisal& appraisal) {
  double logarithms = 0;
  for (const Time time : times) logarithms += std::log(std::max(time, Time::from_whole_ps(1)).us());
  return std::exp(logarithms / static_cast<double>(times.size())) *
         (appraisal.has_many_threads_per_channel ? clear_win : 1);
}

int most_channels(const Plan& plan, const std::vector<Call>& calls) {
  int most = 0;
  for (const Call& call : largest_calls(calls)) {
    if (is_point_to_point(call.collective)) most = std::max(most, plan.choose(call).channels);
    for (const Candidate& candidate : plan.by_estimate(call)) {
      const bool nvls = candidate.algorithm == Algorithm::nvls || candidate.algorithm == Algorithm::nvls_tree;
      most = std::max(most, nvls ? plan.nvls_channels() : plan.channels());
    }
  }
  return most;
}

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

int cores_of_node(const Cluster& cluster) {
  int cores = 0;
  for (const DeviceId cpu : cluster.machine.all<Cpu>()) cores += cluster.machine.devices[cpu].as<Cpu>().cores;
  return cores / cluster.nodes_per_machine;
}

Judge::Judge(const Scenario& scenario, const SearchSpace& space, TuneLimits limits, const RunOptions& options)
    : scenario_(scenario),
      space_(space),
      limits_(limits),
      options_(options),
      samples_(representative_calls(scenario.calls)) {
  for (const Knob& knob : space.knobs()) {
    if (knob.kind == Knob::Kind::threads)
      usual_threads_ = std::max(usual_threads_, static_cast<int>(knob.options[knob.start].amount));
  }
}

Appraisal Judge::examine(const Experiment& trial, const Environment& environment) const {
  const Plan& plan = trial.plan();
  Appraisal appraisal{environment, space_.objection(trial, environment)};
  if (appraisal.objection) return appraisal;
  const SocketPlan sockets = plan.sockets().value_or(SocketPlan());
  Footprint& footprint = appraisal.footprint;
  footprint = {std::max(sockets.threads, usual_threads_),
               SearchSpace::changes(environment),
               busy_threads(plan, scenario_.cluster, scenario_.calls, options_.stop()),
               most_channels(plan, scenario_.calls),
               plan.settings().buffer.value_or(4_MiB).count(),
               sockets.sockets};
  appraisal.has_many_threads_per_channel = sockets.has_many_threads_per_channel;
  appraisal.excess = std::max(0, footprint.cores - limits_.cores.value_or(footprint.cores)) +
                     std::max(0, footprint.channels - limits_.channels);
  return appraisal;
}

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
      appraisals[i] = examine(trials[i].emplace(scenario_, environments[i]), environments[i]);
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
    if (appraisals[i].objection || appraisals[i].excess > 0) continue;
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
    if (!times.empty()) appraisals[i].score = score_of(times, appraisals[i]);
  }
  return appraisals;
}

void Judge::rescore_roughly(std::span<Appraisal> appraisals) {
  std::vector<Environment> environments;
  for (const Appraisal& appraisal : appraisals) environments.push_back(appraisal.environment);
  std::ranges::move(appraise(environments, scenario_.calls), appraisals.begin());
}

void Judge::rescore(Appraisal& appraisal, const std::vector<Time>& times) {
  appraisal.score = score_of(times, appraisal);
}

std::optional<std::size_t> cheapest_of_the_best(std::span<const Appraisal> appraisals, double margin) {
  double best = HUGE_VAL;
  for (const Appraisal& appraisal : appraisals) best = std::min(best, appraisal.score.value_or(best));
  std::optional<std::size_t> pick;
  const auto rank = [&](std::size_t i) { return std::tie(appraisals[i].footprint, appraisals[i].score); };
  for (std::size_t i = 0; i < appraisals.size(); ++i) {
    if (!appraisals[i].score || *appraisals[i].score > best * margin) continue;
    if (!pick || rank(i) < rank(*pick)) pick = i;
  }
  return pick;
}

}  // namespace collsim::inline study
