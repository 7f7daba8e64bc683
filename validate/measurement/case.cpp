#include "validate/measurement/case.hpp"

#include <algorithm>

namespace collsim {

void summarize_samples(std::vector<Time> samples, MeasuredCase& into) {
  std::ranges::sort(samples);
  const Time median = (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
  into.measured = median;
  into.samples = static_cast<int>(samples.size());
  into.spread = median > Time() ? ratio(samples.back() - samples.front(), median) : 0;
}

}  // namespace collsim
