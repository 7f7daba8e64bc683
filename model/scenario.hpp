#pragma once

#include <string_view>
#include <vector>

#include "model/collective.hpp"
#include "model/cost/profile.hpp"
#include "model/input/value.hpp"
#include "model/job.hpp"
#include "model/nccl/settings.hpp"
#include "model/topology/cluster.hpp"

namespace collsim {

struct Scenario {
  Cluster cluster;
  Job job;
  Settings nccl;
  CostProfile costs;
  std::vector<Call> calls;  // each size of each collective, in the order asked

  int ranks() const { return cluster.nodes() * job.gpus_per_node; }
};

Scenario read_scenario(const Value& document, Warnings& warnings);

/// Sets a dotted key of a scenario document. `topology: name` keeps its meaning when a key below it is set,
/// and setting `topology` to a name or a path keeps the node count and the other overrides.
void set_scenario_key(Value& document, std::string_view key, Value value);

}  // namespace collsim
