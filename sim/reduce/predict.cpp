#include "sim/reduce/predict.hpp"

#include "sim/reduce/choose.hpp"
#include "sim/reduce/experts/link_sums.hpp"
#include "sim/reduce/schedules.hpp"

namespace collsim::inline reduce {
namespace {

Predictor fit_recurrence(const ReducedCall& call, const SimulationOptions& options) {
  return [fitted = fit_pipeline(call.system, call.whole, *call.reduction.sample, options),
          words = describe(call, call.whole, false, false)](int seed) {
    Timing timing = fitted(seed);
    timing.reduction = words;
    return timing;
  };
}

Timing run_reduced(const ReducedCall& call, SimulationOptions options) {
  options.exact = !call.reduction.fewer_iterations;
  if (call.reduction.link_sums) return predict_by_link_sums(call, options);
  if (call.reduction.exchange) return predict_exchange(call, options);
  if (call.reduction.sample) return fit_recurrence(call, options)(call.system.seed());
  Stats stats;
  Timing timing = extrapolate(call.lengths(), [&](std::int64_t length) {
    const Problem problem = call.simulated(length);
    const Series rounds = call.rounds(problem);
    return extrapolate(rounds, [&](std::int64_t count) {
      Timing one = simulate_problem(call.system, problem.with_rounds(count), options, call.own_choices);
      one.reduction = describe(call, problem, count < rounds.full,
                               !problem.call.moe && one.stats.calls < count_iterations(call.system));
      stats += one.stats;
      return one;
    });
  });
  timing.stats = stats;
  return timing;
}

}  // namespace

Timing predict(const System& system, const Call& call, const Choice& choice,
               const SimulationOptions& options) {
  if (system.split() != nullptr) return predict_together(system, *system.split(), call, options);
  return run_reduced(reduce_call(system, call, choice, options), options);
}

Predictor make_predictor(const System& system, const Call& call, const Choice& choice,
                         const SimulationOptions& options) {
  const auto anew = [=](int seed) { return predict(system.with_seed(seed), call, choice, options); };
  if (system.split() != nullptr) return anew;
  const ReducedCall reduced = reduce_call(system, call, choice, options);
  if (reduced.reduction.sample) return fit_recurrence(reduced, options);
  return [=](int seed) { return seed == system.seed() ? run_reduced(reduced, options) : anew(seed); };
}

Timing predict_together(const System& system, const CommunicatorGroup& group, const Call& call,
                        const SimulationOptions& options) {
  std::optional<Timing> slowest;
  ByLimit<std::optional<Load>> busiest;
  Stats stats;
  Basis basis = Basis::events;
  double total_us = 0;
  double ranks = 0;
  const auto choose = [&](const Plan& plan) { return plan.choose(call, options.stop()); };
  for (const ReducedCall& part : reduce_group_call(system, group, call, choose, options)) {
    const Timing timing = run_reduced(part, options);
    if (!slowest || timing.time > slowest->time) slowest = timing;
    for (std::size_t kind = 0; kind < busiest.size(); ++kind) {
      if (timing.busiest[kind]) busiest[kind] = timing.busiest[kind];
    }
    stats += timing.stats;
    basis = std::max(basis, timing.basis);
    total_us += timing.time.us() * static_cast<double>(part.ranks);
    ranks += static_cast<double>(part.ranks);
  }
  Timing timing = std::move(slowest.value());
  timing.stats = stats;
  timing.basis = basis;
  for (std::size_t kind = 0; kind < busiest.size(); ++kind) {
    if (!timing.busiest[kind]) timing.busiest[kind] = busiest[kind];
  }
  if (system.scenario().workload || timing.time == Time()) return timing;
  const double share = total_us / ranks / timing.time.us();
  timing.time = timing.time.scaled(share);
  for (Time& part : timing.path) part = part.scaled(share);
  return timing;
}

}  // namespace collsim::inline reduce
