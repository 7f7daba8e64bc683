#include "sim/reduce/pipeline/pipeline.hpp"

#include <fmt/core.h>

#include <deque>
#include <map>

#include "sim/reduce/pipeline/pipeline_model.hpp"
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

Scenario sample_scenario(const System& system, int machines) {
  const Cluster& real = system.cluster();
  const Cluster& type = real.type(real.type_of(system.plan().machine_of(typical_rank(system.layout()))));
  Scenario scenario{.cluster = {.machine = type.machine,
                                .machines = machines,
                                .nodes_per_machine = real.nodes_per_machine,
                                .network = real.network},
                    .job = system.job(),
                    .workload = system.scenario().workload};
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
      : scenario_(sample_scenario(real, problem.layout.machines)),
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

}  // namespace

bool suits_recurrence(const System& system, const Problem& whole) {
  const Layout& layout = whole.layout;
  return whole.outline().pipeline != Pipeline::none && layout.machines >= 4 &&
         layout.machines == layout.nodes() && !system.cluster().loopback && !whole.choice.shares.empty();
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

Timing time_pipeline(const System& system, const Problem& whole, const PipelineSample& sample,
                     const SimulationOptions& options) {
  SimulationOptions one_call = options;
  one_call.lone_call = true;
  std::deque<SampleRun> runs;
  std::vector<Excess> excesses;
  Stats stats;
  for (const Problem& problem : sample_problems(system, whole, sample)) {
    SampleRun& run = runs.emplace_back(system, problem, one_call);
    excesses.emplace_back([&run](const Fit& fit) { return run.excess(fit); });
    stats += run.timing().stats;
    one_call.record = nullptr;
  }
  const Fit fit = find_fit(excesses);
  if (getenv("DEBUG_FIT"))
    fmt::print(stderr,
               "a0 m={} K={}/{} a={:.2f} n={:.2f} s={:.3f} c={:.2f} b={:.2f} before {:.3f} {:.3f} left "
               "{:.3f} {:.3f}\n",
               sample.machines, sample.rounds, whole.rounds(), fit.overlap_of_lanes, fit.overlap_on_network,
               fit.lost_share, fit.lost_steps, fit.stretch, excesses[0]({}), excesses.back()({}),
               excesses[0](fit), excesses.back()(fit));

  PipelineModel model(system, whole, options.record != nullptr);
  Timing timing = model.time(fit, options);
  timing.stats = stats;
  if (const std::shared_ptr<const CallRecord>& record = runs.front().timing().record)
    timing.record = std::make_shared<CallRecord>(CallRecord{model.links(), {}, record->timeline});
  return timing;
}

}  // namespace collsim::inline reduce
