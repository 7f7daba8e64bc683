#pragma once

#include <vector>

#include "model/scenario/scenario.hpp"

namespace collsim::inline scenario {

/// Whether kilometres of fibre lie between some of the job's nodes.
bool spans_distance(const Scenario& scenario);

/// A number for each node, which is the same for those at one site. Listed switches have sites by their
/// links' latencies.
std::vector<int> sites_of_nodes(const Cluster& cluster);

/// The job's nodes, leaf by leaf and so site by site. Empty if its ranks are in that order already.
std::vector<int> nodes_in_fabric_order(const Scenario& scenario);

}  // namespace collsim::inline scenario
