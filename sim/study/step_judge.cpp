#include "sim/study/step_judge.hpp"

#include "model/base/parallel.hpp"
#include "sim/reduce/screening.hpp"
#include "sim/study/communicators.hpp"

namespace collsim::inline study {
namespace {

/// A hidden call still takes SMs and memory from the compute beside it.
constexpr double weight_if_hidden = 0.1;

/// By call.
std::vector<Time> weigh_calls(const TrainingStepTimes& step) {
  const Workload& workload = *step.workload;
  std::vector<Time> weights(workload.calls.size());
  for (std::size_t i = 0; i < step.runs.size(); ++i) {
    const std::optional<int>& call = workload.operations[i].call;
    if (!call) continue;
    const Time running = step.runs[i].mean * step.runs[i].runs / workload.steps;
    weights[*call] +=
        std::max({step.operations[i].exposed, step.operations[i].critical, running.scaled(weight_if_hidden)});
  }
  return weights;
}

Scenario without_workload(const Scenario& scenario, const Group& group) {
  Scenario alone =
      for_group(scenario, {.members = group.size() < scenario.ranks() ? group.members : RankSets()});
  alone.workload = nullptr;
  return alone;
}

std::vector<CommunicatorShape> find_shapes(const Scenario& scenario, const TrainingStepTimes& step,
                                           const Environment& written, int max_channels) {
  const Workload& workload = *step.workload;
  const std::vector<Time> weights = weigh_calls(step);
  std::map<int, std::pair<int, int>> shape_of_group;  // ranks and nodes
  std::map<std::pair<int, int>, std::vector<int>> calls_by_shape;
  for (int call = 0; call < std::ssize(workload.calls); ++call) {
    const int group = workload.calls[call].group;
    if (workload.groups[group].size() == 1) continue;
    const auto [shape, is_new] = shape_of_group.try_emplace(group);
    if (is_new) {
      const Experiment planned(without_workload(scenario, workload.groups[group]), written);
      shape->second = {planned.plan().layout().ranks(), planned.plan().layout().nodes()};
    }
    calls_by_shape[shape->second].push_back(call);
  }
  std::vector<CommunicatorShape> shapes;
  for (const auto& [shape, calls] : calls_by_shape) {
    const WorkloadCall& heaviest =
        workload.calls[std::ranges::max(calls, {}, [&](int call) { return weights[call]; })];
    Scenario alone = without_workload(scenario, workload.groups[heaviest.group]);
    Time weight;
    for (const int call : calls) {
      alone.calls.push_back(workload.calls[call].call);
      weight += weights[call];
    }
    SearchSpace space(alone, written, max_channels, /*by_table=*/false);
    shapes.push_back({std::move(alone), heaviest.call, weight, std::move(space)});
  }
  std::ranges::stable_sort(shapes, std::greater(), &CommunicatorShape::weight);
  return shapes;
}

}  // namespace

RunOptions for_screening(const System& system, const RunOptions& options) {
  RunOptions how{{.progress = options.progress, .rough = !options.exact, .fits = options.fits}};
  how.exact = options.exact;
  if (system.layout().machines > few_machines) how.effort = 0;
  return how;
}

StepJudge::StepJudge(const Scenario& scenario, const TrainingStepTimes& step, const Environment& written,
                     TuneLimits limits, const RunOptions& options)
    : scenario_(scenario),
      limits_(limits),
      options_(options),
      shapes_(find_shapes(scenario, step, written, limits.channels)),
      times_{{written, step.time}} {}

std::span<const CommunicatorShape> StepJudge::leading_shapes() const {
  constexpr std::size_t most = 3;
  constexpr int least_share = 20;  // of the heaviest's weight, as a divisor
  std::size_t count = std::min(most, shapes_.size());
  while (count > 1 && shapes_[count - 1].weight < shapes_.front().weight / least_share) --count;
  return std::span(shapes_).first(count);
}

Appraisal StepJudge::examine(const Environment& environment, std::vector<Way>* ways) const {
  Appraisal appraisal{environment};
  try {
    for (const CommunicatorShape& shape : shapes_) {
      const Experiment trial(shape.scenario, environment);
      if (auto hazard = shape.space.hazard(trial, environment)) return {environment, std::move(hazard)};
      appraisal.weigh(trial, shape.space, limits_, options_.stop());
      if (ways == nullptr) continue;
      for (const Call& call : shape.scenario.calls)
        ways->push_back(way_of(trial.plan(), call, trial.plan().choose(call, options_.stop())));
    }
  } catch (const CannotRun& error) {
    return {environment, error.what()};
  }
  return appraisal;
}

std::vector<Appraisal> StepJudge::judge(const std::vector<Environment>& environments,
                                        const CommunicatorShape& shape, const SearchSpace& space) {
  tried_.insert(environments.begin(), environments.end());
  std::vector<Appraisal> appraisals(environments.size());
  std::vector<std::vector<Way>> ways(environments.size());
  parallel_for(environments.size(), options_.jobs, [&](std::size_t i) {
    appraisals[i] = examine(environments[i], &ways[i]);
    if (!appraisals[i].objection)
      appraisals[i].objection = space.objection(Experiment(shape.scenario, environments[i]), environments[i]);
  });

  std::vector<std::pair<const Environment*, Time*>> work;
  for (std::size_t i = 0; i < environments.size(); ++i) {
    if (!appraisals[i].can_score()) continue;
    const auto [entry, is_new] = rough_times_.try_emplace(ways[i]);
    if (is_new) work.emplace_back(&environments[i], &entry->second);
  }
  share_work(work.size(), options_, [&](std::size_t i) {
    const Experiment trial(scenario_, *work[i].first);
    *work[i].second = time_of_step(trial.system(), for_screening(trial.system(), options_));
  });
  for (std::size_t i = 0; i < environments.size(); ++i) {
    if (appraisals[i].can_score()) appraisals[i].score_by({&rough_times_.at(ways[i]), 1});
  }
  return appraisals;
}

void StepJudge::rescore(Appraisal& appraisal) {
  const auto [entry, is_new] = times_.try_emplace(appraisal.environment);
  if (is_new) entry->second = time_of_step(Experiment(scenario_, appraisal.environment).system(), options_);
  appraisal.score_by({&entry->second, 1});
}

}  // namespace collsim::inline study
