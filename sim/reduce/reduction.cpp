#include "sim/reduce/reduction.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace collsim::inline reduce {
namespace {

Problem fold(Problem problem, Reduction::TreePaths paths, std::optional<int> channels) {
  const bool first_only = paths == Reduction::TreePaths::first;
  if (first_only) problem = problem.with_equal_shares();
  if (paths != Reduction::TreePaths::none)
    problem.folding = Folding::by_tree_height(problem.layout, first_only);
  return channels ? problem.with_channels(*channels) : problem;
}

SampleJob shrink(const System& system, const Problem& whole, const Reduction::SmallerJobs& jobs, int length) {
  const int iterations = count_iterations(system);
  if (jobs.kind == Reduction::SmallerJobs::cut_ring)
    return {system, {whole.layout, whole.call, whole.choice, Folding::ring_cut_to(length)}};
  if (!jobs.thinning) return {system, whole.with_machines(length + jobs.rest, iterations)};
  const System thinned = jobs.thinning->with_machines(length + jobs.rest);
  Problem smaller = whole.on_part(thinned.layout(), iterations);
  smaller.call.root = thinned.rank_of(whole.call.root).value_or(0);
  return {thinned, std::move(smaller)};
}

}  // namespace

SampleJob ReducedCall::sample(std::int64_t length) const {
  SampleJob sample = reduction.smaller_jobs && length < lengths().full
                         ? shrink(system, whole, *reduction.smaller_jobs, static_cast<int>(length))
                         : SampleJob{system, whole};
  Problem& problem = sample.problem;
  const int machines = problem.layout.machines;
  const int period = reduction.period.value_or(machines);
  if (machines > period && machines % period == 0 && problem.chunks_are_alike(count_iterations(system)))
    problem.folding = Folding::by_period(problem.layout, period);
  problem.folding.set_mean_fabric(reduction.mean_fabric);
  problem = fold(std::move(problem), reduction.tree_paths, reduction.channels);
  return sample;
}

SampleJob ReducedCall::lower_tree(Reduction::TreePaths paths) const {
  const auto [machines, channels] = reduction.lower_tree.value();
  return {system, fold(whole.with_machines(machines, count_iterations(system)), paths, channels)};
}

Series ReducedCall::rounds(const Problem& problem) const {
  const std::int64_t all = problem.rounds();
  return {reduction.pipeline_fills ? *reduction.pipeline_fills * problem.outline().rounds_to_fill : all, all};
}

std::string describe(const ReducedCall& call, const Problem& simulated, bool fewer_rounds, bool fewer_calls) {
  const Folding& folding = simulated.folding;
  std::vector<std::string_view> words;
  if (call.reduction.fewer_communicators) words.emplace_back("fewer communicators");
  if (simulated.layout.machines < call.whole.layout.machines) words.emplace_back("fewer nodes");
  if (folding.period()) words.emplace_back("identical nodes merged");
  if (folding.folds_trees()) words.emplace_back("tree levels merged");
  if (folding.mean_fabric()) words.emplace_back("averaged fabric");
  if (folding.ring_length()) words.emplace_back("fewer ring steps");
  if (call.reduction.channels) words.emplace_back("fewer channels");
  if (fewer_rounds) words.emplace_back("fewer chunks");
  if (fewer_calls) words.emplace_back("fewer iterations");
  return words.empty() ? "none" : fmt::format("{}", fmt::join(words, ", "));
}

}  // namespace collsim::inline reduce
