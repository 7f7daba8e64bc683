#include "sim/reduce/pipeline/pipeline.hpp"

#include <deque>
#include <map>
#include <utility>

#include "sim/reduce/pipeline/fit_memo.hpp"
#include "sim/reduce/pipeline/scaled_model.hpp"
#include "sim/reduce/schedules.hpp"

namespace collsim::inline reduce {
namespace {

/// A rank of the kind of machine that a communicator has most of.
int typical_rank(const Layout& layout) {
  std::map<int, int> machines;  // by shape
  for (std::size_t run = 0; run < layout.runs.size(); ++run) {
    const int end = run + 1 < layout.runs.size() ? layout.runs[run + 1].first_machine : layout.machines;
    machines[layout.runs[run].first_shape] += end - layout.runs[run].first_machine;
  }
  const auto commonest = std::ranges::max_element(
      layout.runs, {}, [&](const MachineRun& run) { return machines[run.first_shape]; });
  return commonest != layout.runs.end() ? commonest->first_rank : 0;
}

Layout alike_machines(Layout layout, int machines) {
  layout.machine_nodes = {layout.shape_of(layout.node_of(typical_rank(layout)))};
  layout.runs.clear();
  layout.machines = machines;
  return layout;
}

Scenario sample_scenario(const System& system, const Problem& problem) {
  const Cluster& real = system.cluster();
  const Cluster& type = real.type(real.type_of(system.plan().machine_of(typical_rank(system.layout()))));
  Scenario scenario{.cluster = {.machine = type.machine,
                                .machines = problem.layout.machines,
                                .nodes_per_machine = real.nodes_per_machine,
                                .network = real.network},
                    .job = system.job(),
                    .workload = system.scenario().workload};
  scenario.job.iterations = count_sample_calls(system, problem);
  scenario.job.nodes.clear();
  scenario.job.late_starts.clear();
  return scenario;
}

/// Communicators that do not all have the same machines are represented by the first.
Subsets sample_communicators(const System& system, int machines) {
  const int like = typical_rank(system.layout());
  Subsets subsets;
  int ranks = 0;
  for (std::size_t index = 0; index < (system.is_regular() ? system.communicators() : 1); ++index) {
    Subset subset{system.communicator(index).plan().on_machines_like(like, machines), {}, system.group()};
    while (std::ssize(subset.ranks) < subset.plan.layout().ranks()) subset.ranks.push_back(ranks++);
    subsets.push_back(std::make_shared<Subset>(std::move(subset)));
  }
  return subsets;
}

/// A sample, with a cluster of its own. No fault, late rank or fabric touches it, so none of those can make a
/// call faster by changing the fit.
class SampleRun {
 public:
  SampleRun(const System& real, const Problem& problem, const SimulationOptions& options)
      : scenario_(sample_scenario(real, problem)),
        system_(real.moved_to(scenario_, sample_communicators(real, problem.layout.machines))),
        options_(options),
        timing_(simulate_problem(system_, problem, options)),
        model_(system_, unmerged(problem)) {}

  const Timing& timing() const { return timing_; }
  double excess(const Fit& fit) { return ratio(model_.time(fit, options_).time, timing_.time) - 1; }

 private:
  static Problem unmerged(Problem problem) {
    if (problem.folding.period()) problem.folding = {};
    return problem;
  }

  Scenario scenario_;
  System system_;
  SimulationOptions options_;
  Timing timing_;
  PipelineModel model_;
};

FittedSample fit_to(const System& system, std::span<const Problem> problems, SimulationOptions options) {
  std::deque<SampleRun> runs;
  std::vector<Excess> excesses;
  Stats stats;
  for (const Problem& problem : problems) {
    SampleRun& run = runs.emplace_back(system, problem, options);
    excesses.emplace_back([&run](const Fit& fit) { return run.excess(fit); });
    stats += run.timing().stats;
    options.record = nullptr;
  }
  return {find_fit(excesses), stats, runs.front().timing().record};
}

FittedSample recall_fit(const System& system, std::span<const Problem> problems,
                        const SimulationOptions& options) {
  const auto fit = [&] { return fit_to(system, problems, options); };
  if (options.fits == nullptr || options.record != nullptr) return fit();
  const int machines = problems.front().layout.machines;
  const Scenario scenario = sample_scenario(system, problems.front());
  return options.fits->find(system.moved_to(scenario, sample_communicators(system, machines)), problems,
                            options, fit);
}

}  // namespace

bool suits_recurrence(const System& system, const Problem& whole) {
  const Layout& layout = whole.layout;
  return whole.outline().pipeline != Pipeline::none && layout.machines >= 4 &&
         layout.machines == layout.nodes() && !system.cluster().loopback && !whole.choice.shares.empty();
}

int count_sample_calls(const System& system, const Problem& problem) {
  constexpr int most_calls = 4;
  constexpr int short_pipeline = 8;  // rounds
  const Pipeline pipeline = problem.outline().pipeline;
  const bool needs_loop =
      pipeline == Pipeline::chain || (pipeline == Pipeline::trees && problem.rounds() <= short_pipeline);
  return needs_loop ? std::min(count_iterations(system), most_calls) : 1;
}

std::vector<Problem> sample_problems(const System& system, const Problem& whole,
                                     const PipelineSample& sample) {
  const int iterations = count_iterations(system);
  const Outline outline = whole.outline();
  std::vector samples{sample};
  if (outline.pipeline != Pipeline::ring && sample.machines >= 8) {
    samples.push_back({sample.machines / 2, sample.rounds});
    if (whole.rounds() > sample.rounds) samples.push_back({sample.machines / 2, sample.rounds / 2});
  }
  std::vector<Problem> problems;
  for (const auto [machines, rounds] : samples) {
    Problem problem = whole.on_part(alike_machines(whole.layout, machines), iterations);
    const Layout& layout = problem.layout;
    problem.call.root =
        (whole.call.root - whole.layout.machine_start(whole.layout.node_of(whole.call.root))) %
        layout.ranks_per_machine();
    const int period = layout.paired_rings ? 2 : 1;
    if (whole.choice.algorithm == Algorithm::nvls_tree) {
      problem.folding = Folding::by_head(layout);
    } else if (outline.symmetry == Symmetry::shift && machines % period == 0 &&
               problem.chunks_are_alike(iterations)) {
      problem.folding = Folding::by_period(layout, period);
    }
    problems.push_back(problem.with_rounds(std::min(rounds, problem.rounds())));
  }
  return problems;
}

bool is_strained(const System& system, const Problem& whole) {
  constexpr double noticeable = 0.02;
  if (whole.layout.runs.empty() && !system.cluster().fabric) return false;
  PipelineModel model(system, whole);
  const Time time = model.time({}, {.lone_call = true}).time;
  return ratio(model.strain(), time) > noticeable;
}

Predictor fit_pipeline(const System& system, const Problem& whole, const PipelineSample& sample,
                       const SimulationOptions& options) {
  return [options, model = std::make_shared<ScaledModel>(system, whole, options.record != nullptr),
          fitted = options.rough ? FittedSample()
                                 : recall_fit(system, sample_problems(system, whole, sample), options)](
             int seed) mutable {
    model->larger().redraw(seed);
    Timing timing = model->time(fitted.fit, options);
    timing.stats = std::exchange(fitted.stats, {});
    timing.basis = Basis::recurrence;
    if (fitted.record)
      timing.record =
          std::make_shared<CallRecord>(CallRecord{model->larger().links(), {}, fitted.record->timeline});
    return timing;
  };
}

}  // namespace collsim::inline reduce
