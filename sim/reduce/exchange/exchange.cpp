#include "sim/reduce/exchange/exchange.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/reduce/exchange/exchange_simulation.hpp"
#include "sim/reduce/reduction.hpp"

namespace collsim::inline reduce {
namespace {

/// The ratio up to which two samples of one job may differ by chance.
constexpr double sampling_noise = 1.03;

LoneKernel time_one_call(const ReducedCall& call, const Problem& problem, const ExchangeSample& sample,
                         const SimulationOptions& options) {
  const auto run = [&](std::optional<int> peers) {
    return ExchangeSimulation(call, problem, sample.scope, peers, options.record).run_one_call(options);
  };
  if (!sample.peers) return run(std::nullopt);
  const auto [fewer, more, all, by_mean_rank] = *sample.peers;
  const double reach = 1.0 * (all - more) / (more - fewer);
  const LoneKernel shorter = run(fewer);
  LoneKernel kernel = run(more);
  // In the long run the last rank stays as far behind the mean.
  const Timing timing = extend(shorter.timing, kernel.timing, reach);
  kernel.timing =
      stretched(timing, timing.time - (by_mean_rank ? (kernel.lead - shorter.lead).scaled(reach) : Time()));
  kernel.timing.stats.events += shorter.timing.stats.events;
  kernel.timing.stats.transfers += shorter.timing.stats.transfers;
  return kernel;
}

Timing time_sample(const ReducedCall& call, const Problem& problem, const ExchangeSample& sample,
                   const SimulationOptions& options) {
  if (sample.calls == 1)
    return in_a_loop(time_one_call(call, problem, sample, options), call.system, options);
  Timing timing =
      ExchangeSimulation(call, problem, sample.scope, std::nullopt, nullptr).run_loop(sample.calls, options);
  if (options.record != nullptr) timing.record = time_one_call(call, problem, sample, options).timing.record;
  return timing;
}

std::string describe(const ReducedCall& call, const ExchangeSample& sample, bool fewer_rounds,
                     const Stats& stats) {
  std::vector<std::string_view> words;
  if (call.reduction.fewer_communicators) words.emplace_back("fewer communicators");
  words.emplace_back("whole messages");
  if (sample.scope.in_teams) words.emplace_back("ranks of a node merged");
  if (sample.scope.window)
    words.emplace_back(sample.scope.window->count == 1 ? "identical nodes merged" : "fewer nodes");
  if (sample.peers) words.emplace_back("fewer peers");
  if (fewer_rounds) words.emplace_back("fewer chunks");
  if (stats.calls < count_iterations(call.system)) words.emplace_back("fewer iterations");
  return fmt::format("{}", fmt::join(words, ", "));
}

CallRecord annotated(CallRecord record, const Problem& problem, const ExchangeSample& sample) {
  Timeline& timeline = record.timeline;
  timeline.size = problem.call.size;
  timeline.ranks = problem.layout.ranks();
  if (sample.peers)
    timeline.ranks = static_cast<int>(std::int64_t{timeline.ranks} * sample.peers->more / sample.peers->all);
  timeline.notes.emplace_back(
      "Each slice stands for a channel's whole batch of sends and receives, without the host's launch. Only "
      "the first "
      "ranks are shown, and links have no counters; sim run --exact shows both in full.");
  if (sample.scope.in_teams)
    timeline.notes.emplace_back("One rank stands for those of its node that send to the same nodes.");
  return record;
}

}  // namespace

Timing predict_exchange(const ReducedCall& call, const SimulationOptions& options) {
  const Exchange& exchange = call.reduction.exchange.value();
  // A longer message is no more work, but PAT goes through all its phases for each chunk.
  const bool in_rounds = call.whole.choice.algorithm == Algorithm::pat && !call.own_choices;
  const Series rounds{in_rounds ? 1 : call.whole.rounds(), call.whole.rounds()};
  Stats stats;
  const auto time = [&](const ExchangeSample& sample) {
    return extrapolate(rounds, [&](std::int64_t count) {
      const Problem problem = call.whole.with_rounds(count);
      Timing timing = time_sample(call, problem, sample, options);
      timing.basis = Basis::whole_messages;
      timing.reduction = describe(call, sample, count < rounds.full, timing.stats);
      if (timing.record)
        timing.record = std::make_shared<CallRecord>(annotated(*timing.record, problem, sample));
      stats += timing.stats;
      return timing;
    });
  };

  const auto keep_slower = [](Timing& kept, Timing other) {
    if (other.time > kept.time) kept = std::move(other);
  };
  Timing slowest;
  Timing with_faults;
  Timing by_ranks;
  for (const ExchangeSample& sample : exchange.samples)
    keep_slower(sample.has_fault ? with_faults : slowest, time(sample));
  if (with_faults.time > slowest.time.scaled(sampling_noise)) {
    for (const ExchangeSample& sample : exchange.by_ranks) keep_slower(by_ranks, time(sample));
  }
  const bool exaggerated = by_ranks.time > Time() && with_faults.time > by_ranks.time.scaled(sampling_noise);
  keep_slower(slowest, exaggerated ? by_ranks : with_faults);
  if (exchange.unhindered)
    slowest = stretched(slowest, std::max(slowest.time, time(*exchange.unhindered).time));
  slowest.stats = stats;
  return slowest;
}

}  // namespace collsim::inline reduce
