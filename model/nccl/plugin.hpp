#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/hardware/cluster.hpp"
#include "model/nccl/choice.hpp"
#include "model/nccl/settings.hpp"

namespace collsim::inline nccl {

/// A variable that has a value in a default install, unless the user gives another.
struct PluginVariable {
  enum class Role {
    automatic,  // the plugin sets it by itself
    profile,    // the vendor has every job export it
    enforced,   // the same, and a job with another value is stopped
  };
  std::string name;
  std::string value;
  Role role;
};

/// A vendor's network plugin on one kind of host, in one release.
struct Plugin {
  /// How its tuner gets into NCCL.
  enum class TunerLoading { absent, on_request, built_in };

  std::string name;  // as in topology.network.plugin
  std::vector<PluginVariable> variables;
  Time nic_latency;                 // as stated to NCCL's tuning
  std::vector<Protocol> protocols;  // that it can carry; empty for all
  bool offloads = false;            // part of its work runs in NCCL's kernel, which rules out PAT

  TunerLoading tuner = TunerLoading::absent;
  std::vector<std::string> tuner_libraries;  // its names in NCCL_TUNER_PLUGIN
  std::string tuner_regions;                 // their file in topologies/plugins/tuners; empty if it is closed

  bool carries(Protocol protocol) const;
  /// Null if the plugin has no value for it.
  const PluginVariable* find(std::string_view variable) const;
};

/// The settings that a job really runs with: the topology's plugin is loaded, and its values lie under the
/// user's. Throws InputError if the plugin would stop the job.
Settings with_plugin(Settings settings, const Cluster& cluster, int job_nodes, Warnings& warnings);

}  // namespace collsim::inline nccl
