#pragma once

#include <optional>

#include "model/base/units.hpp"

namespace collsim::inline step {

/// Times the collectives of a workload that meet on their links. An episode lasts while any of them runs.
class Overlap {
 public:
  struct End {
    int task;
    Time at;
  };

  virtual ~Overlap() = default;

  /// `start` may lie in the past, for a call that has had its links to itself until now.
  virtual void add(int task, int call, Time start) = 0;
  /// The call that ends next, if that is no later than `horizon`. Nothing may be added before either.
  virtual std::optional<End> take_next_end(Time horizon) = 0;
};

}  // namespace collsim::inline step
