#pragma once

#include <span>

#include "sim/timing/system.hpp"

namespace collsim::inline reduce {

/// How much faster a part is made, to see whether that helps.
inline constexpr double trial_speed = 2;

/// A system with every part of some kinds at `trial_speed`, and with the plan that NCCL made for the real
/// one. `window` stands for buffer slots alone, and `tcp_flow` for whatever limits a flow, its window
/// included.
class Speedup {
 public:
  Speedup(const System& real, std::span<const Limit> kinds);
  Speedup(const Speedup&) = delete;
  Speedup& operator=(const Speedup&) = delete;

  const System& system() const { return system_; }

 private:
  CostProfile costs_;
  System system_;
};

}  // namespace collsim::inline reduce
