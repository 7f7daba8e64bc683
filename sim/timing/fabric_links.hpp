#pragma once

#include <map>
#include <string>

#include "model/hardware/fabric.hpp"
#include "sim/engine/resource.hpp"

namespace collsim::inline timing {

/// The links between switches that one simulation uses. The others are never made.
class FabricLinks {
 public:
  struct Used {
    Resource resource{Limit::fabric};
    int flows = 0;
  };

  FabricLinks(const Fabric& fabric, int seed) : fabric_(fabric), seed_(seed) {}

  /// How a flow gets from one leaf to another. ECMP hashes `flow`.
  FabricPath path(SwitchId from, SwitchId to, std::uint64_t flow);
  /// Counts one more flow on a link.
  Resource& use(const FabricLink& link);

  const std::map<FabricLink, Used>& used() const { return used_; }
  /// "leaf0 -> spine3, 2 flows".
  std::string describe(const FabricLink& link) const;
  bool crosses(const FabricDamage& damage) const;

 private:
  const Fabric& fabric_;
  int seed_;
  std::map<FabricLink, Used> used_;
  std::map<std::pair<SwitchId, SwitchId>, FabricPath> spread_paths_;
};

}  // namespace collsim::inline timing
