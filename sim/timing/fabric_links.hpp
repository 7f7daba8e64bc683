#pragma once

#include <map>
#include <string>

#include "model/hardware/router.hpp"
#include "sim/engine/shared_link.hpp"
#include "sim/timing/system.hpp"

namespace collsim::inline timing {

/// For a system that has a fabric, with its seed and costs.
Router make_router(const System& system);
/// What a path takes beyond its first switch, one way.
Time detour_of(const System& system, const FabricPath& path);
/// What the length of cables adds between two of the cluster's machines.
Time cable_latency(const Cluster& cluster, int from_machine, int to_machine);
/// The share of its rate that a link between switches delivers while flows collide on it.
double collision_efficiency(const System& system);

/// The links between switches that one simulation uses. The others are never made.
class FabricLinks {
 public:
  struct Used {
    Used(EventLoop& loop, double crowded_efficiency) : link(loop, Limit::fabric, crowded_efficiency) {}

    SharedLink link;
    int flows = 0;
  };

  FabricLinks(const System& system, EventLoop& loop);

  Router& router() { return router_; }
  /// Counts one more flow on a link.
  SharedLink& use(const FabricLink& link);

  const std::map<FabricLink, Used>& used() const { return used_; }
  /// "leaf0 -> spine3, 2 flows".
  std::string describe(const FabricLink& link) const;
  bool crosses(const FabricDamage& damage) const;

 private:
  const Fabric& fabric_;
  Router router_;
  double collision_efficiency_;
  EventLoop& loop_;
  std::map<FabricLink, Used> used_;
};

}  // namespace collsim::inline timing
