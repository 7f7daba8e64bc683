#pragma once

#include <functional>
#include <span>

#include "sim/system.hpp"
#include "sim/timing.hpp"

namespace collsim {

/// How much faster a part is made, to see whether that helps.
inline constexpr double trial_speed = 2;

/// Predicts one call, with a fixed choice, on the system that it is given.
using Predict = std::function<Timing(const System&)>;

/// The call with every part of these kinds at `trial_speed`. NCCL's plan stays as it is. `window` stands for
/// buffer slots alone, and `tcp_flow` for whatever limits a flow, its window included.
Timing predict_faster(const System& system, std::span<const Limit> kinds, const Predict& predict);

}  // namespace collsim
