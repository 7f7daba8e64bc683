#pragma once

#include <string>

namespace collsim::logs {

/// Something that a prediction needs and a log does not state.
struct Assumption {
  std::string what;  // "the test is all_reduce, which alone prints such rows"
  std::string flag;  // that sets it: "--collective"
};

}  // namespace collsim::logs
