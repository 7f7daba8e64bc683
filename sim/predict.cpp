#include "sim/predict.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <utility>

#include "model/units/text.hpp"
#include "sim/job/division.hpp"

namespace collsim {
namespace {

/// About 1 kB each, with their connections.
constexpr std::int64_t lane_limit = 4'500'000;
/// How far two successive extrapolations may differ for the pipeline to count as steady.
constexpr double steady_tolerance = 0.005;

/// The rounds after which every stage of the pipeline has work and every window has filled.
std::int64_t rounds_to_fill(const Layout& layout, const Call& call, const Choice& choice) {
  const int per_node = layout.ranks() / layout.nodes();
  const auto levels = static_cast<int>(std::bit_width(static_cast<unsigned>(layout.nodes())));
  switch (choice.algorithm) {
    case Algorithm::ring: return has_root(call.collective) ? buffer_slots + layout.ranks() : 1;
    case Algorithm::pat: return 1;
    case Algorithm::tree: return buffer_slots + 2 * (per_node + levels);
    default: return buffer_slots + 2 * levels;
  }
}

/// A run with only some of the rounds.
struct Sample {
  std::int64_t rounds;
  Timing timing;
};

Timing extrapolate(const Sample& shorter, const Sample& longer, std::int64_t rounds) {
  const double reach =
      static_cast<double>(rounds - longer.rounds) / static_cast<double>(longer.rounds - shorter.rounds);
  const auto extend = [&](Time from, Time to) { return std::max(Time(), to + (to - from).scaled(reach)); };
  Timing timing = longer.timing;
  timing.time = extend(shorter.timing.time, longer.timing.time);
  Time total;
  for (std::size_t i = 0; i < timing.path.size(); ++i) {
    total += timing.path[i] = extend(shorter.timing.path[i], longer.timing.path[i]);
  }
  for (Time& part : timing.path) part = part.scaled(ratio(timing.time, total));
  return timing;
}

}  // namespace

Timing predict(const System& system, const Call& call, const Choice& choice,
               const SimulationOptions& options) {
  if (system.split() != nullptr) return predict_together(system, *system.split(), call, options);
  const Layout& layout = system.layout();
  if (const std::int64_t lanes = layout.ranks() * most_lanes_a_rank(layout, call, choice);
      lanes > lane_limit) {
    throw InputError(
        fmt::format("{} of {} on {} ranks has {} concurrent streams to simulate, past the limit of {}",
                    name(call.collective), to_string(call.size), layout.ranks(), lanes, lane_limit));
  }
  const Bytes round = round_size(layout, call, choice);
  const std::int64_t rounds = choice.shares.empty() ? 0 : std::ranges::min(choice.shares) / round;
  Stats stats;
  const auto run = [&](std::int64_t kept) {
    Call shortened = call;
    Choice same_but_shorter = choice;
    if (kept < rounds) {
      const Bytes dropped = round * (rounds - kept);
      for (Bytes& share : same_but_shorter.shares) share -= dropped;
      shortened.size -=
          dropped * std::ssize(choice.shares) * (has_blocks(call.collective) ? layout.ranks() : 1);
    }
    Sample sample{kept, simulate(system, *make_schedule(layout, shortened, same_but_shorter), options)};
    sample.timing.stats = stats += sample.timing.stats;
    return sample;
  };

  // Doubling the rounds until two straight lines agree costs about twice the last run.
  const std::int64_t first = rounds_to_fill(layout, call, choice);
  if (options.exact || layout.ranks() == 1 || rounds <= 7 * first) return run(rounds).timing;
  Sample shorter = run(first);
  Sample longer = run(2 * first);
  while (3 * longer.rounds < rounds) {
    const Time expected = extrapolate(shorter, longer, rounds).time;
    shorter = std::exchange(longer, run(2 * longer.rounds));
    Timing timing = extrapolate(shorter, longer, rounds);
    // While the host's launches set the pace, more rounds take no more time, and the lines agree for nothing.
    const bool launch_bound = shorter.timing.path[Limit::launch] * 2 > shorter.timing.time;
    if (!launch_bound && std::abs(ratio(timing.time, expected) - 1) < steady_tolerance) return timing;
  }
  return run(rounds).timing;
}

Bottleneck find_bottleneck(const Timing& timing, const Choice& choice) {
  const auto kind = static_cast<Limit>(std::ranges::max_element(timing.path) - timing.path.begin());
  if (const std::optional<Load>& busiest = timing.busiest[kind]) return {kind, busiest->name};
  switch (kind) {
    case Limit::launch: return {kind, "kernel launch"};
    case Limit::channel:
      if (timing.stats.transfers == 0) return {kind, "a copy within the GPU"};
      return {kind, fmt::format("copy rate of {} SM{}", choice.channels, choice.channels == 1 ? "" : "s")};
    case Limit::window: return {kind, "credits for buffer slots"};
    default: return {kind, fmt::format("{} hops", name(choice.protocol))};
  }
}

}  // namespace collsim
