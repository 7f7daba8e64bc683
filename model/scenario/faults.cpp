#include "model/scenario/faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/hardware/tree.hpp"

namespace collsim::inline scenario {
namespace {

struct Hit {
  const Fault* fault;
  const LinkDamage* damage;
};

void take_ports_down(Machine& machine, const PciTree& tree, DeviceId device) {
  if (Port* port = std::get_if<Port>(&machine.devices[device].part)) port->up = false;
  for (const DeviceId child : tree.children(device)) take_ports_down(machine, tree, child);
}

/// Devices keep their numbers, so that a job's GPUs and bindings hold for the damaged machine too.
Machine damaged(const Machine& healthy, const std::vector<Hit>& hits) {
  const PciTree tree(healthy);
  Machine machine = healthy;
  for (const auto& [fault, damage] : hits) {
    const Link& before = healthy.links[damage->link];
    const Link& after = damage->after;
    Link& link = machine.links[damage->link];
    link.health *= after.health;
    if (damage->gdr_off) std::get<Port>(machine.devices[link.a].part).gdr = false;
    if (damage->shared_cores) std::get<Gpu>(machine.devices[link.a].part).shared_cores = damage->shared_cores;
    if (after.acs) link.acs = after.acs;
    if (after.lanes == 0 && link.kind != LinkKind::nvlink) {
      take_ports_down(machine, tree, link.a);
    } else if (after.rate != before.rate) {
      if (link.rate != before.rate)
        throw CannotRun(fault->where, "an earlier fault changes this link too; make them one");
      link = {link.kind, link.a, link.b, after.rate, after.lanes, after.generation, link.health, link.acs};
    }
  }
  std::erase_if(machine.links, [](const Link& link) { return link.lanes == 0; });
  return machine;
}

bool lies_under(const PciTree& tree, DeviceId device, DeviceId ancestor) {
  return device == ancestor ||
         (tree.uplink(device) != nullptr && lies_under(tree, tree.uplink(device)->b, ancestor));
}

/// Refuses a link that is down and cuts off a GPU of the job, all NICs of a node, or a NIC that it is bound
/// to.
void check_cut(const Scenario& scenario, const Machine& healthy, const Allocation& allocation, bool networked,
               Hit hit) {
  const Link& cut = hit.damage->after;
  if (cut.lanes > 0 || cut.kind == LinkKind::nvlink) return;
  const PciTree tree(healthy);
  const Machine& machine = scenario.cluster.machine_at(hit.damage->machine);
  const auto refuse = [&](const std::string& why) {
    throw CannotRun(hit.fault->where, fmt::format("with {}, the job cannot run: {}", hit.fault->name, why));
  };
  const int host = machine.devices[cut.a].host;
  bool runs_there = false;
  for (const DeviceId gpu : allocation.gpus) {
    runs_there = runs_there || machine.devices[gpu].host == host;
    if (lies_under(tree, gpu, cut.a))
      refuse(
          fmt::format("it uses {}; job.placement can leave the node out", quote(machine.devices[gpu].name)));
  }
  if (!networked || !runs_there) return;
  const auto works = [&](DeviceId port) {
    return machine.devices[port].host == host && machine.devices[port].as<Port>().up;
  };
  if (std::ranges::none_of(machine.all<Port>(), works))
    refuse("the node has no NIC left; job.placement can leave it out");
  for (const Binding& binding : scenario.job.bindings) {
    if (binding.port && lies_under(tree, *binding.port, cut.a)) refuse("job.bindings names that NIC");
  }
}

bool is_on_every_node(const Fault& fault, const Cluster& cluster) {
  std::set<std::pair<int, int>> nodes;
  for (const LinkDamage& damage : fault.links)
    nodes.emplace(damage.machine, cluster.node_in_machine(damage.after.a));
  return fault.of_whole_nodes && std::ssize(nodes) == cluster.nodes();
}

void damage_machines(Scenario& scenario, const Faults& faults) {
  std::map<int, std::vector<Hit>> by_machine;
  for (const Fault& fault : faults.list) {
    for (const LinkDamage& damage : fault.links) by_machine[damage.machine].push_back({&fault, &damage});
  }
  Cluster& cluster = scenario.cluster;
  if (faults.keep_machines_alike) {
    cluster.machine = damaged(cluster.machine, by_machine.at(0));
    return;
  }
  std::map<std::vector<int>, int> types;  // by the healthy type, and each fault and link
  for (const auto& [machine, hits] : by_machine) {
    std::vector<int> key{faults.healthy.type_of(machine)};
    for (const Hit& hit : hits) key.insert(key.end(), {hit.fault->index, hit.damage->link});
    const auto [type, is_new] = types.try_emplace(key);
    if (is_new) {
      Cluster sick = faults.healthy.type(key[0]);
      sick.machine = damaged(sick.machine, hits);
      type->second = cluster.add_type(std::move(sick));
    }
    cluster.set_type(machine, 1, type->second);
  }

  const std::vector<Allocation> allocations = allocate(cluster, scenario.job);
  const bool networked = allocations.size() > 1 || allocations[0].machines > 1;
  for (const Allocation& allocation : allocations) {
    const auto hits = by_machine.find(allocation.machine);
    if (hits == by_machine.end()) continue;
    for (const Hit& hit : hits->second)
      check_cut(scenario, faults.healthy.machine_at(allocation.machine), allocation, networked, hit);
  }
}

}  // namespace

void inflict(Scenario& scenario, std::vector<Fault> faults) {
  if (scenario.faults) scenario.cluster = scenario.faults->healthy;
  scenario.faults = nullptr;
  scenario.job.late_starts.clear();
  if (faults.empty()) return;
  const bool alike =
      scenario.cluster.type_count() == 1 && std::ranges::all_of(faults, [&](const Fault& fault) {
        return is_on_every_node(fault, scenario.cluster);
      });
  scenario.faults = std::make_shared<const Faults>(Faults{scenario.cluster, std::move(faults), alike});

  std::vector<FabricDamage> in_fabric;
  std::vector<LateStart>& late = scenario.job.late_starts;
  for (const Fault& fault : scenario.faults->list) {
    if (fault.fabric) in_fabric.push_back(*fault.fabric);
    late.insert(late.end(), fault.late_starts.begin(), fault.late_starts.end());
  }
  if (!in_fabric.empty())
    scenario.cluster.fabric = std::make_shared<const Fabric>(scenario.cluster.fabric->damaged(in_fabric));
  damage_machines(scenario, *scenario.faults);
}

}  // namespace collsim::inline scenario
