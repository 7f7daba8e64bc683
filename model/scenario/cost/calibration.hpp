#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/hardware/job.hpp"
#include "model/scenario/cost/profile.hpp"

namespace collsim::inline scenario {

/// What a profile's costs belong to. It leaves out the counts of nodes and ranks.
struct HardwareKind {
  std::string gpu;                     // the model, or the generation if the topology names none
  std::optional<NetworkKind> network;  // empty for one node
  bool loopback = false;
  Executor executor = Executor::nccl;
};

HardwareKind hardware_kind(const Cluster& cluster, const Job& job);

/// Whether one profile serves both. One node is like several on any network.
bool alike(const HardwareKind& a, const HardwareKind& b);

/// A profile's `hardware`.
std::vector<HardwareKind> read_hardware(const Value& list);
/// As an item of a profile's `hardware`.
std::string to_flow_yaml(const HardwareKind& kind);

/// A profile's `costs`, with a warning if it was fitted on another kind of hardware. TCP costs never pass
/// between the loopback interface and a real network, nor a shared GPU's costs to GPUs with one rank each.
Value usable_costs(const Value& stored, const HardwareKind& here, Warnings& warnings);

}  // namespace collsim::inline scenario
