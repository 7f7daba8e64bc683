#pragma once

#include <functional>
#include <string>

#include "model/base/units.hpp"

namespace collsim::run {

using LineSink = std::function<void(const std::string&)>;

/// Runs `work` in a forked process, and gives each line that it sends to `receive` as it comes. Throws what
/// `work` threw, or that it died or sent nothing for `patience`. The process never outlives the call. Since
/// CUDA does not survive a fork, the caller must not have used it.
void run_in_child(const std::function<void(const LineSink& send)>& work, const LineSink& receive,
                  Time patience);

}  // namespace collsim::run
