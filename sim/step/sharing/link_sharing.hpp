#pragma once

#include <optional>

#include "model/base/units.hpp"

namespace collsim::inline step {

/// Times the calls of a workload that run on the same links at once. An episode lasts while any of them runs.
class LinkSharing {
 public:
  struct End {
    int meeting;
    Time at;
  };

  virtual ~LinkSharing() = default;

  /// `start` may lie in the past, for a call that has had its links to itself until now.
  virtual void add(int meeting, int call, Time start) = 0;
  /// The call that ends next, if that is no later than `horizon`. Nothing may be added before either.
  virtual std::optional<End> take_next_end(Time horizon) = 0;
};

}  // namespace collsim::inline step
