#pragma once

#include "model/scenario/trace/record.hpp"
#include "sim/experiment/experiment.hpp"

namespace collsim::check {

/// Where the ranks of one communicator are.
struct Footprint {
  std::vector<int> nodes;  // the cluster's
  std::vector<int> gpus;   // of the node that has most
  bool is_even = true;     // each node has those
};

/// A recorded job on the healthy cluster that it is held against.
class TracedJob {
 public:
  /// `scenario` may be null, lack a machine, or describe a larger cluster than the job had.
  TracedJob(const Value& paths, const Value& scenario, Warnings& warnings);

  const Experiment& healthy() const { return healthy_; }
  const Workload& workload() const { return *healthy_.scenario().workload; }
  const Recording& recording() const { return *workload().recorded.value().files; }
  const std::vector<std::string>& assumptions() const { return assumptions_; }
  /// Why the machine is unlikely to be the job's; empty if nothing speaks against it.
  const std::string& wrong_machine() const { return wrong_machine_; }
  bool is_network_assumed() const { return is_network_assumed_; }

  /// Of a group's first communicator.
  Footprint footprint_of(int group) const;
  /// The scenario in which that runs a collective by itself, as under nccl-tests. Null if none can state it.
  Value test_of(int group, Collective collective) const;

 private:
  Value complete(const Value& paths, Value scenario);

  std::vector<std::string> assumptions_;
  std::string wrong_machine_;
  bool is_network_assumed_ = false;
  Experiment healthy_;
};

}  // namespace collsim::check
