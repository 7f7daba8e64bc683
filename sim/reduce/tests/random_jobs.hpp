#pragma once

#include <random>

#include "sim/experiment/tests/case.hpp"

namespace collsim {

/// Draws the same on every platform, which the standard's distributions do not.
class RandomJobs {
 public:
  explicit RandomJobs(unsigned seed) : random_(seed) {}

  int between(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }
  std::string one_of(std::initializer_list<const char*> options) {
    return options.begin()[between(0, static_cast<int>(options.size()) - 1)];
  }

 private:
  std::mt19937 random_;
};

}  // namespace collsim
