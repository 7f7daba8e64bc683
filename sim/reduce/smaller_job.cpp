#include "sim/reduce/smaller_job.hpp"

#include <algorithm>
#include <numeric>

namespace collsim::inline reduce {
namespace {

/// Those of the job's first so many machines. None if it has no more than that.
std::vector<int> nodes_of_first_machines(const System& system, int machines) {
  if (system.layout().machines <= machines) return {};
  std::vector<int> nodes(static_cast<std::size_t>(machines) * system.cluster().nodes_per_machine);
  std::iota(nodes.begin(), nodes.end(), 0);
  const std::vector<int>& placed = system.job().nodes;
  std::copy_n(placed.begin(), std::min(nodes.size(), placed.size()), nodes.begin());
  return nodes;
}

}  // namespace

SmallerJob smaller_job_for_call(const System& system, const Call& call) {
  constexpr int quick_ranks = 64;
  constexpr Bytes bandwidth_bound = 64_MiB;
  constexpr int most_domains = 4;
  const Choice choice = system.plan().choose(call);
  // Rings and all-to-all are extrapolated from a few nodes already.
  if (system.layout().ranks() <= quick_ranks || call.size < bandwidth_bound ||
      (choice.algorithm != Algorithm::tree && choice.algorithm != Algorithm::nvls_tree))
    return {};
  // A tree of NVLink domains is too low to fold and too wide to simulate. Its rate does not depend on its
  // height.
  if (system.cluster().nodes_per_machine == 1 || system.layout().machines <= most_domains)
    return {.iterations = 1};
  return {1, nodes_of_first_machines(system, most_domains), std::pair(choice.algorithm, choice.protocol)};
}

SmallerJob smaller_job_for_faults(const System& system, Collective collective) {
  constexpr int quick_ranks = 8;
  constexpr int wide_machine = 16;  // ranks
  constexpr int most_ranks = 32;
  const Layout& layout = system.layout();
  // NCCL treats two nodes unlike any more. Whole NVLink domains are too large to keep four of.
  const int fewest = system.cluster().nodes_per_machine > 1 ? 2 : 4;
  SmallerJob job{
      .nodes = nodes_of_first_machines(system, std::max(fewest, most_ranks / layout.ranks_per_machine()))};
  if (layout.ranks() > quick_ranks) {
    // Ranks far from a fault end the last call early, which a few calls make up for.
    const int calls = has_root(collective) ? 4 : layout.ranks_per_machine() > wide_machine ? 1 : 3;
    job.iterations = std::min(system.job().iterations, calls);
  }
  return job;
}

}  // namespace collsim::inline reduce
