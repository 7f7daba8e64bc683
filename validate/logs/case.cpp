#include "validate/logs/case.hpp"

#include <algorithm>

#include "validate/logs/statistics.hpp"

namespace collsim::logs {

void summarize_samples(std::vector<Time> samples, MeasuredCase& into) {
  std::ranges::sort(samples);
  const Time median = median_of(samples);
  into.measured = median;
  into.samples = static_cast<int>(samples.size());
  into.spread = median > Time() ? ratio(samples.back() - samples.front(), median) : 0;
}

}  // namespace collsim::logs
