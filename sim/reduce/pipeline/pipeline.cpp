#include "sim/reduce/pipeline/pipeline.hpp"

#include <fmt/core.h>

#include <map>

#include "sim/reduce/pipeline/pipeline_model.hpp"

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

/// Moves one value of a fit between two limits until the model takes as long as the simulation.
void adjust(double& value, double least, double most, const std::function<double()>& excess) {
  constexpr int halvings = 9;
  for (int halving = 0; halving < halvings; ++halving) {
    const double off = excess();
    if (std::abs(off) < 0.0005) return;
    (off > 0 ? most : least) = value;
    value = (least + most) / 2;
  }
}

}  // namespace

bool suits_recurrence(const System& system, const Problem& whole) {
  const Layout& layout = whole.layout;
  return whole.outline().pipeline != Pipeline::none && layout.machines >= 4 &&
         layout.machines == layout.nodes() && !system.cluster().loopback && !whole.choice.shares.empty();
}

Problem sample_problem(const Problem& whole, const PipelineSample& sample, int iterations) {
  Problem smaller = whole.on_part(alike_machines(whole.layout, sample.machines), iterations);
  const int first = whole.layout.machine_start(whole.layout.node_of(whole.call.root));
  smaller.call.root = (whole.call.root - first) % smaller.layout.ranks_per_machine();
  return smaller.with_rounds(std::min(sample.rounds, smaller.rounds()));
}

SampleJob::SampleJob(const System& system, const Problem& whole, const PipelineSample& sample)
    : scenario_(sample_scenario(system, sample.machines)),
      system_(system.moved_to(scenario_, sample_communicators(system, sample.machines))),
      problem_(sample_problem(whole, sample, count_iterations(system))) {}

Timing carry_to_whole(const Participant& sample, const Timing& simulated, const Participant& whole,
                      const SimulationOptions& options) {
  PipelineModel small(sample.system, sample.problem);
  Fit fit;
  const auto excess = [&] { return ratio(small.time(fit, options).time, simulated.time) - 1; };
  const bool debug = getenv("DEBUG_FIT") != nullptr;
  PipelineModel model(whole.system, whole.problem, options.record != nullptr);
  if (debug) {
    for (double a : {0.0, 0.5, 1.0})
      fmt::print(stderr, "a{} {:.3f}/{:.1f} ", a, ratio(small.time({a}, options).time, simulated.time),
                 model.time({a}, options).time.us());
  }
  adjust(fit.overlap, 0, 1, excess);
  adjust(fit.stretch, 0.5, 2, excess);
  if (debug)
    fmt::print(stderr, "m={} K={}/{} a={:.2f} b={:.2f} left {:.3f}\n", sample.problem.layout.machines,
               sample.problem.rounds(), whole.problem.rounds(), fit.overlap, fit.stretch, excess());

  Timing timing = model.time(fit, options);
  timing.stats = simulated.stats;
  if (simulated.record)
    timing.record = std::make_shared<CallRecord>(CallRecord{model.links(), {}, simulated.record->timeline});
  return timing;
}

}  // namespace collsim::inline reduce
