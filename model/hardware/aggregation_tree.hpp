#pragma once

#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "model/hardware/fabric.hpp"

namespace collsim::inline hardware {

/// The switches that add up what some ports send, for SHARP. Each has one link towards the root, whatever the
/// fabric's routing. The tree avoids dead links, but not slow ones.
class AggregationTree {
 public:
  /// The link from a switch towards the root.
  struct Branch {
    FabricLink link;
    Rate rate;  // each way
    Time latency;
    int members = 0;  // the ports below it
    /// With adaptive routing, the pooled link that it is a part of, and that one's rate.
    std::optional<std::pair<FabricLink, Rate>> pool;
  };

  /// Throws CannotRun if the ports cannot reach each other.
  AggregationTree(const Fabric& fabric, std::span<const Endpoint> members);

  /// From a member's leaf to the root. Empty if all members share the leaf.
  std::vector<Branch> climb(SwitchId leaf) const;

 private:
  /// By switch. The root has none.
  using Exits = std::map<SwitchId, Egress>;

  Exits join(const std::vector<SwitchId>& leaves, int destination) const;
  void move_root_to_centre(const std::vector<SwitchId>& leaves);
  std::vector<SwitchId> way_to_root(SwitchId from) const;

  const Fabric& fabric_;
  Exits exits_;
  std::map<SwitchId, int> members_below_;
};

}  // namespace collsim::inline hardware
