#pragma once

#include <cstdint>
#include <vector>

#include "model/hardware/fabric.hpp"
#include "model/hardware/link_table.hpp"
#include "model/hardware/live_ways.hpp"

namespace collsim::inline hardware {

struct FabricLeg {
  LinkNumber link;   // in the fabric's LinkTable
  Rate rate;         // at which a flow that has the link to itself goes, counting its bytes on other legs too
  double share = 1;  // of the flow's bytes that take this leg
};

struct FabricPath {
  std::vector<FabricLeg> legs;
  int switches = 1;
  Time on_cables;  // for their length; of the longest way, if the flow is spread
};

/// Finds the paths of flows over a fabric, which must outlive it. Each thread needs its own. It is cheap to
/// make, and allocates only when it first meets a kind of path.
class Router {
 public:
  /// `seed` picks ECMP's draw. Links over which adaptive routing sprays packets deliver `spray_efficiency` of
  /// their rate.
  Router(const Fabric& fabric, int seed, double spray_efficiency)
      : fabric_(fabric),
        switches_(fabric.switches()),
        links_(fabric.links()),
        ways_(fabric),
        seed_(seed),
        spray_efficiency_(spray_efficiency) {}

  /// The path holds until the next call. ECMP hashes `flow`. Throws CannotRun if there is no path.
  const FabricPath& route(Endpoint from, Endpoint to, std::uint64_t flow);

 private:
  /// The path between two leaves, which serves their twins too.
  struct Spread {
    SwitchId from = 0;
    SwitchId to = 0;
    FabricPath path;
  };

  /// ECMP: each switch hashes the flow onto one of its shortest ways.
  void hash(SwitchId from, SwitchId to, std::uint64_t flow);
  /// Static routing: each switch has one way for each destination.
  void look_up(SwitchId from, SwitchId to, int destination);
  /// Follows the way that `choose` gives at each switch. Gives up at a dead link, and returns false.
  template <class Choose>
  bool follow(SwitchId from, SwitchId to, Choose choose);
  /// Adaptive routing: each switch spreads the flow over its shortest ways.
  void spread(SwitchId from, SwitchId to);
  FabricPath find_spread(SwitchId from, SwitchId to) const;

  const Fabric& fabric_;
  const Switches& switches_;
  const LinkTable& links_;
  LiveWays ways_;
  int seed_;
  double spray_efficiency_;
  FabricPath path_;
  std::vector<Spread> spreads_;
  std::vector<std::vector<int>> spread_numbers_;  // by the families of both leaves, from 1
};

}  // namespace collsim::inline hardware
