#pragma once

#include <string>
#include <string_view>

#include "sim/reduce/forecast.hpp"

namespace collsim::inline reduce {

/// Lines that say how long the work may take on so many threads, why, and what would shorten it. Empty if it
/// is under a minute. `fewer` is what the command can be given fewer of, as "sizes", if anything.
std::string notice_of_long_run(const Forecast& forecast, int threads, std::string_view fewer);

}  // namespace collsim::inline reduce
