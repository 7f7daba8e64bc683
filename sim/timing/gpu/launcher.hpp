#pragma once

#include <optional>

#include "sim/engine/stamp.hpp"

namespace collsim::inline timing {

/// The host's side of the kernels: it launches their calls, and hears when they end. Ranks are counted among
/// those that are simulated.
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// When a rank's call of this number is launched. None if it has not been, so far.
  virtual std::optional<Stamp> launched(int rank, int call) const = 0;
  virtual void call_ended(int rank, int call, const Stamp& stamp) = 0;
};

}  // namespace collsim::inline timing
