#pragma once

namespace collsim::inline reduce {

/// The shortcuts are good to 2%, so a smaller gain or loss between two runs proves nothing.
inline constexpr double least_gain = 1.02;

}  // namespace collsim::inline reduce
