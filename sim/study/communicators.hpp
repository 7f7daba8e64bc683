#pragma once

#include <string>
#include <vector>

#include "model/scenario/scenario.hpp"
#include "model/scenario/workload/groups.hpp"
#include "sim/experiment/edit.hpp"

namespace collsim::inline study {

/// Communicators of some of a job's ranks, which make each call together.
struct RankGroup {
  std::string where;            // as it ends a sentence: "inside a node"
  RankSets members;             // none for the one communicator of all ranks
  bool in_node = false;         // or in one NVLink domain
  bool of_whole_nodes = false;  // its ranks count the GPUs that the scenario leaves out
};

/// What training frameworks make of a job's ranks: groups inside a node or an NVLink domain for tensors and
/// experts, a GPU of each node for data, a pair of nodes for a pipeline, and all ranks. The smallest come
/// first.
std::vector<RankGroup> likely_groups(const Scenario& scenario);

/// Other shapes that a job may have: 2, 4, 8... GPUs of each node, and some of the nodes with one GPU of each
/// or with all.
std::vector<RankGroup> rarer_groups(const Scenario& scenario);

/// The edit that puts the job's ranks in the order of its leaves and sites, unless they are.
std::optional<Edit> ranks_in_fabric_order(const Scenario& scenario);

/// The scenario in which that group makes the calls.
Scenario for_group(Scenario scenario, const RankGroup& group);

}  // namespace collsim::inline study
