#pragma once

#include "model/hardware/cluster.hpp"
#include "validate/logs/test_job.hpp"

namespace collsim::logs {

struct Placement {
  int nodes;
  int gpus_per_node;

  int ranks() const { return nodes * gpus_per_node; }
};

/// The nodes and GPUs of a run whose collective the job has. Adds to the job's assumptions.
Placement find_placement(const TestRun& run, const Value& scenario, const Cluster& cluster,
                         UnclearRanks unclear, TestJob& job);

}  // namespace collsim::logs
