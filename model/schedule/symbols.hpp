#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "model/base/units.hpp"

namespace collsim::inline schedule {

/// The ranks whose inputs were added to make a value, ascending. A rank that was added twice is there twice.
using Terms = std::vector<int>;

/// A buffer of symbols: for each address, the terms of its value. No terms means that nothing was written.
class SymbolBuffer {
 public:
  /// Calls `visit(begin, end, terms)` on each run of equal values in a range.
  template <class Visit>
  void each_run(Bytes begin, Bytes end, Visit visit) const {
    for (auto run = std::prev(runs_.upper_bound(begin)); begin < end; ++run) {
      const auto next = std::next(run);
      const Bytes stop = next == runs_.end() ? end : std::min(end, next->first);
      visit(begin, stop, run->second);
      begin = stop;
    }
  }

  void add(Bytes begin, Bytes end, const Terms& terms) {
    const auto stop = cut(end);
    for (auto run = cut(begin); run != stop; ++run) {
      Terms& sum = run->second;
      const auto middle = sum.insert(sum.end(), terms.begin(), terms.end());
      std::inplace_merge(sum.begin(), middle, sum.end());
    }
  }

  void add(Bytes begin, Bytes end, const SymbolBuffer& source) {
    source.each_run(begin, end, [&](Bytes from, Bytes to, const Terms& terms) { add(from, to, terms); });
  }

  void assign(Bytes begin, Bytes end, const SymbolBuffer& source) {
    const auto stop = cut(end);
    for (auto run = cut(begin); run != stop; ++run) run->second.clear();
    add(begin, end, source);
  }

  Bytes written() const {
    Bytes total;
    each_run({}, runs_.rbegin()->first, [&](Bytes from, Bytes to, const Terms& terms) {
      if (!terms.empty()) total += to - from;
    });
    return total;
  }

 private:
  using Runs = std::map<Bytes, Terms>;  // each run lasts until the next starts

  Runs::iterator cut(Bytes at) {
    return runs_.try_emplace(at, std::prev(runs_.upper_bound(at))->second).first;
  }

  Runs runs_{{Bytes(), Terms()}};
};

}  // namespace collsim::inline schedule
