#pragma once

#include <optional>

#include "model/schedule/schedule.hpp"
#include "sim/timing/folding.hpp"

namespace collsim::inline reduce {

/// The ranks from which a ring's time grows steadily with its length.
inline constexpr int shortest_ring = 16;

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

  /// Every share is made as large as the largest.
  Problem with_equal_shares() const;
  /// The first so many channels, which stand for all.
  Problem with_channels(int count) const;

  /// If time grows in a straight line with the machines: the fewest by which the pattern of its steps
  /// repeats.
  std::optional<int> machines_in_a_repeat() const;
  /// Every message and chunk keeps its size.
  Problem with_machines(int count, int iterations) const;
  /// The same for some of its machines, which `fewer` lays out.
  Problem on_part(Layout fewer, int iterations) const;

  /// A ring whose ranks all run the same steps, in a number that grows with the ring.
  bool is_closed_ring() const;
  /// A ring all-reduce of under 16 B a rank leaves chunks empty, and those pass sooner. Whether enough hold
  /// data for the time to be as if all did.
  bool chunks_are_alike(int iterations) const;
};

}  // namespace collsim::inline reduce
