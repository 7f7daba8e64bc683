#include "model/scenario/trace/coverage.hpp"

#include <algorithm>

namespace collsim::inline scenario {

void Coverage::add(Interval interval) {
  Time before;
  if (!pieces_.empty()) {
    interval.start = std::max(interval.start, pieces_.back().time.end);
    before = pieces_.back().before + pieces_.back().time.length();
  }
  if (interval.end > interval.start) pieces_.push_back({interval, before});
}

Time Coverage::until(Time instant) const {
  const auto next =
      std::ranges::upper_bound(pieces_, instant, {}, [](const Piece& piece) { return piece.time.start; });
  if (next == pieces_.begin()) return {};
  const Piece& last = *(next - 1);
  return last.before + std::min(instant, last.time.end) - last.time.start;
}

}  // namespace collsim::inline scenario
