#include "sim/study/parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "model/base/unit_text.hpp"
#include "model/hardware/describe.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline study {
namespace {

/// The NICs of one machine. An interface that is listed under several NUMA nodes counts once.
struct Cards {
  std::map<std::pair<int, int>, Rate> ports;  // by node of the machine, and rail
  std::vector<std::string> models;            // of each card
};

Cards find_cards(const Cluster& type) {
  const std::vector<int> rails = find_rails(type);
  Cards cards;
  std::map<DeviceId, std::pair<int, Rate>> ports_of_card;
  for (const Link& link : type.machine.links) {
    if (link.kind != LinkKind::port) continue;
    if (!cards.ports.try_emplace({type.node_in_machine(link.a), rails[link.a]}, link.rate).second) continue;
    auto& [ports, rate] = ports_of_card[link.b];
    ++ports;
    rate = std::max(rate, link.rate);
  }
  for (const auto& [card, ports] : ports_of_card) {
    cards.models.push_back(
        fmt::format("{} x {} {}", ports.first, to_bit_string(ports.second), name_of(type.network.kind)));
  }
  return cards;
}

std::string model_of_node(const Cluster& type) {
  const Gpu& gpu = type.machine.devices[type.machine.all<Gpu>().front()].as<Gpu>();
  return fmt::format("{} x {}", type.gpus_per_node(), gpu.model.empty() ? "GPU" : gpu.model);
}

/// Without a fabric, a cluster needs its switch only for what NVLink cannot carry.
bool has_network(const Cluster& cluster) {
  return cluster.fabric || cluster.machines > 1 || (!cluster.p2p && summarize(cluster).hosts > 1);
}

void add_machines(const Cluster& cluster, int first, int end, Parts& parts) {
  const Cluster& type = cluster.type(cluster.type_of(first));
  const Cards cards = find_cards(type);
  parts.gpus += (end - first) * static_cast<int>(type.machine.all<Gpu>().size());
  parts.nodes.models.insert(model_of_node(type));
  parts.nics.count += (end - first) * std::ssize(cards.models);
  parts.nics.models.insert(cards.models.begin(), cards.models.end());
  if (!has_network(cluster)) return;
  for (const auto& [place, rate] : cards.ports) {
    int plugged = 0;
    for (int machine = first; machine < end; ++machine) {
      const Endpoint port{machine * cluster.nodes_per_machine + place.first, place.second};
      plugged += !cluster.fabric || cluster.fabric->switches().leaf_of(port) ? 1 : 0;
    }
    parts.cables.count += plugged;
    if (plugged > 0) parts.links_below[0][rate] += plugged;
  }
}

/// A spine is any switch that meets a leaf, and all that lies further up is core.
std::vector<int> find_tiers(const Switches& switches) {
  std::vector<int> tier(switches.count(), 2);
  for (SwitchId id = 0; id < switches.count(); ++id) {
    if (!switches.is_leaf(id)) continue;
    tier[id] = 0;
    for (const Trunk& trunk : switches.trunks(id)) tier[trunk.to] = std::min(tier[trunk.to], 1);
  }
  return tier;
}

void add_fabric(const Switches& switches, Parts& parts) {
  parts.has_fabric = true;
  parts.switches.count = switches.count();
  parts.cables.count += switches.first_link(switches.count()) / 2;
  parts.tiers = switches.ports();
  parts.planes = switches.planes();
  parts.sites = switches.sites();
  const std::vector<int> tier = find_tiers(switches);
  for (SwitchId id = 0; id < switches.count(); ++id) {
    for (const Trunk& trunk : switches.trunks(id)) {
      if (trunk.to > id) continue;
      LinkCounts& counts = tier[id] == tier[trunk.to]
                               ? parts.links_across
                               : parts.links_below.at(std::max(tier[id], tier[trunk.to]));
      counts[trunk.rate] += trunk.links;
    }
  }
}

void name_network_models(const Cluster& cluster, Parts& parts) {
  LinkCounts rates = parts.links_across;
  for (const LinkCounts& links : parts.links_below) rates.insert(links.begin(), links.end());
  if (rates.empty()) return;
  for (const auto& entry : rates) parts.cables.models.insert(to_bit_string(entry.first));
  if (parts.sites.count > 1) parts.cables.models.insert(parts.sites.distance + " between sites");
  // A switch with ports to spare is still the same switch, so only a larger class of it is another model.
  unsigned ports = usual_switch_ports;
  for (const TierPorts& tier : parts.tiers) ports = std::max<unsigned>(ports, tier.ports);
  parts.switches.models.insert(fmt::format("up to {} x {} {}", std::bit_ceil(ports),
                                           to_bit_string(rates.rbegin()->first),
                                           name_of(cluster.network.kind)));
}

}  // namespace

Parts count_parts(const Cluster& cluster) {
  if (cluster.loopback) return {.nodes = {1, {model_of_node(cluster)}}, .gpus = 1};
  Parts parts{.nodes = {cluster.nodes()}, .nodes_per_domain = cluster.nodes_per_machine};
  for (int first = 0; first < cluster.machines; first = cluster.end_of_run(first))
    add_machines(cluster, first, cluster.end_of_run(first), parts);
  if (cluster.fabric) {
    add_fabric(cluster.fabric->switches(), parts);
  } else if (parts.cables.count > 0) {
    parts.switches.count = 1;
    parts.tiers = {{.tier = "leaf", .ports = static_cast<int>(parts.cables.count), .switches = 1}};
  }
  name_network_models(cluster, parts);
  return parts;
}

}  // namespace collsim::inline study
