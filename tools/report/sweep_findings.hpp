#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/report/sweep_point.hpp"

namespace collsim::report {

/// What a comparison shows, in words for the one who decides.
struct Conclusion {
  std::string headline;
  std::vector<std::string> findings;
  std::vector<std::string> caveats;  // on what was compared
};

Conclusion put_in_words(const Comparison& comparison, std::span<const FinishedPoint> all);

}  // namespace collsim::report
