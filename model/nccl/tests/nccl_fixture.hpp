#pragma once

#include <algorithm>
#include <string>

#include "model/base/yaml.hpp"
#include "model/nccl/plan.hpp"

namespace collsim {

inline bool mentions(const Warnings& warnings, const std::string& words) {
  return std::ranges::any_of(warnings.messages(),
                             [&](const std::string& text) { return text.find(words) != std::string::npos; });
}

/// A plan from a scenario's `topology` and `nccl`, in YAML.
struct Planned {
  explicit Planned(const std::string& topology, const std::string& nccl = "{}", std::optional<int> gpus = {})
      : cluster(read_cluster(parse_yaml(topology, "test.yaml", "topology"), warnings)),
        plan(cluster, Job{gpus.value_or(cluster.gpus_per_node())},
             read_settings(parse_yaml(nccl, "test.yaml", "nccl"), warnings), warnings) {}

  /// As "Ring/LL".
  std::string pick(Collective collective, Bytes size) const {
    const Choice choice = plan.choose({collective, size});
    return std::string(name(choice.algorithm)) + "/" + std::string(name(choice.protocol));
  }

  Warnings warnings;
  Cluster cluster;
  Plan plan;
};

}  // namespace collsim
