#include "sim/reduce/reduction.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace collsim::inline reduce {

Problem ReducedCall::simulated(std::int64_t length) const {
  const int iterations = count_iterations(system);
  Problem problem =
      reduction.smaller_jobs && length < lengths().full
          ? whole.with_machines(static_cast<int>(length) + reduction.smaller_jobs->rest, iterations)
          : whole;
  const int machines = problem.layout.machines;
  const int period = reduction.period.value_or(machines);
  if (machines > period && machines % period == 0 && problem.chunks_are_alike(iterations))
    problem.folding = Folding::by_period(problem.layout, period);
  if (reduction.merges_heads) problem.folding = Folding::by_head(problem.layout);
  return problem;
}

Series ReducedCall::rounds(const Problem& problem) const {
  // Channels that start together drift apart over many rounds, so a sample is not cut shorter than pays.
  constexpr double negligible_steps = 500;
  const std::int64_t all = problem.rounds();
  if (!reduction.pipeline_fills || all == 0) return {all, all};
  const Outline outline = problem.outline();
  const double steps_a_round = outline.steps_a_round * static_cast<double>(problem.choice.shares.size()) *
                               problem.folding.count_ranks(problem.layout.ranks());
  return {std::max(*reduction.pipeline_fills * outline.rounds_to_fill,
                   static_cast<std::int64_t>(negligible_steps / std::max(steps_a_round, 1.0))),
          all};
}

std::string describe(const ReducedCall& call, const Problem& simulated, bool fewer_rounds, bool fewer_calls) {
  const Folding& folding = simulated.folding;
  std::vector<std::string_view> words;
  if (call.reduction.fewer_communicators) words.emplace_back("fewer communicators");
  if (call.reduction.sample) {
    words.emplace_back("recurrence");
  } else if (simulated.layout.machines < call.whole.layout.machines) {
    words.emplace_back("fewer nodes");
  }
  if (folding.period()) words.emplace_back("identical nodes merged");
  if (folding.merges_heads()) words.emplace_back("ranks of a node merged");
  if (fewer_rounds) words.emplace_back("fewer chunks");
  if (fewer_calls) words.emplace_back("fewer iterations");
  return words.empty() ? "none" : fmt::format("{}", fmt::join(words, ", "));
}

}  // namespace collsim::inline reduce
