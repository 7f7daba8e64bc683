#pragma once

#include <optional>

#include "sim/engine/stamp.hpp"

namespace collsim::inline timing {

/// The host's side of the kernels: it launches their calls, and hears when they end. A seat is a simulated
/// rank.
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// When a seat's call of this number is launched. None if it has not been, so far.
  virtual std::optional<Stamp> launched(int seat, int call) const = 0;
  virtual void call_ended(int seat, int call, const Stamp& stamp) = 0;
};

}  // namespace collsim::inline timing
