#include "sim/timing/fabric_links.hpp"

#include <algorithm>

#include "model/hardware/wording.hpp"

namespace collsim::inline timing {

Router make_router(const System& system) {
  return {*system.cluster().fabric, system.seed(), system.costs().fabric.spray_efficiency};
}

Time detour_of(const System& system, const FabricPath& path) {
  const Time at_switches =
      system.costs().network(system.plan().network_kind()).switch_hop * (path.switches - 1);
  return at_switches + path.on_cables.scaled(1 / system.speed_of(Limit::latency));
}

Time cable_latency(const Cluster& cluster, int from_machine, int to_machine) {
  const int nodes = cluster.nodes_per_machine;
  return cluster.fabric ? cluster.fabric->cable_latency(from_machine * nodes, to_machine * nodes) : Time();
}

double collision_efficiency(const System& system) {
  // Sprayed packets have a cost of their own, which includes their pauses.
  const bool pauses = system.plan().network_kind() == NetworkKind::roce &&
                      system.cluster().fabric->routing() != Routing::adaptive;
  return pauses ? system.costs().fabric.pause_efficiency : 1;
}

FabricLinks::FabricLinks(const System& system, EventLoop& loop)
    : fabric_(*system.cluster().fabric),
      router_(make_router(system)),
      collision_efficiency_(collision_efficiency(system)),
      loop_(loop) {}

SharedLink& FabricLinks::use(const FabricLink& link) {
  Used& used = used_.try_emplace(link, loop_, collision_efficiency_).first->second;
  ++used.flows;
  return used.link;
}

std::string FabricLinks::describe(const FabricLink& link) const {
  return fabric_.name(link) + (link.link ? ", " + count_of(used_.at(link).flows, "flow") : "");
}

bool FabricLinks::crosses(const FabricDamage& damage) const {
  FabricDamage of_pools = damage;
  for (std::optional<SwitchId>* end : {&of_pools.one_end, &of_pools.other_end}) {
    if (*end) *end = fabric_.switches().pool_of(**end);
  }
  return std::ranges::any_of(used_, [&](const auto& entry) {
    const FabricLink& link = entry.first;
    return (link.link ? damage : of_pools).hits(link.from, link.to, link.link.value_or(0));
  });
}

}  // namespace collsim::inline timing
