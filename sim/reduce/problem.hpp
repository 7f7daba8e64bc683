#pragma once

#include <optional>

#include "model/schedule/schedule.hpp"
#include "sim/timing/folding.hpp"
#include "sim/timing/system.hpp"

namespace collsim::inline reduce {

/// The calls of a loop that a prediction is the mean of.
inline int count_iterations(const System& system) {
  return system.scenario().workload ? 1 : system.job().iterations;
}

/// All that a schedule is made from. The shortcuts simulate smaller problems that have the same pace.
struct Problem {
  Layout layout;
  Call call;
  Choice choice;
  Folding folding;

  Outline outline() const { return outline_of(layout, call, choice); }
  /// The whole rounds that every channel has.
  std::int64_t rounds() const;
  /// Keeps the true last round.
  Problem with_rounds(std::int64_t count) const;

  /// For a closed ring, its whole rounds and then what is left, as far as there are any. Otherwise itself.
  std::vector<Problem> split_at_last_round() const;
  /// The first so many channels, which stand for all.
  Problem with_channels(int count) const;

  /// If time grows in a straight line with the machines: the fewest by which the pattern of its steps
  /// repeats.
  std::optional<int> machines_in_a_repeat() const;
  /// Every message and chunk keeps its size.
  Problem with_machines(int count, int iterations) const;
  /// The same for some of its machines, which `fewer` lays out.
  Problem on_part(Layout fewer, int iterations) const;

  /// A small ring all-reduce leaves chunks empty, and those pass sooner. Whether enough hold
  /// data for the time to be as if all did.
  bool chunks_are_alike(int iterations) const;
};

/// A problem, on the hardware and the communicators that run it.
struct Participant {
  System system;
  Problem problem;

  /// How many channels each share stands for.
  double channel_weight() const {
    return problem.choice.channels / static_cast<double>(problem.choice.shares.size());
  }
};

}  // namespace collsim::inline reduce
