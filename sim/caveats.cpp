#include "sim/caveats.hpp"

namespace collsim {

void add_caveats(const System& system, const std::vector<CallResult>& results, Warnings& warnings) {
  if (results.empty() || !results.front().timing) return;
  if (system.plan().ring_search().type_intra >= PathType::phb) {
    warnings.add(
        "GPUs here reach each other through a CPU, where servers differ widely: some measured ones are "
        "several "
        "times slower than predicted");
  }
  if (std::ranges::any_of(
          results, [](const CallResult& result) { return result.choice.algorithm == Algorithm::pat; })) {
    warnings.add("times for PAT have not been compared with a measurement");
  }
}

}  // namespace collsim
