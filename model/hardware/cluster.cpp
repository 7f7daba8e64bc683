#include "model/hardware/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/base/ranges.hpp"
#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/blueprint.hpp"
#include "model/hardware/describe.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/import/fabric_file.hpp"
#include "model/hardware/inspection.hpp"
#include "model/hardware/keys.hpp"
#include "model/hardware/network.hpp"
#include "model/hardware/nic_placement.hpp"
#include "model/hardware/tree.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

bool all_on_nvswitch(const Blueprint& blueprint) {
  const auto on_switch =
      std::ranges::count_if(blueprint.nvlinks, [](const NvLinks& links) { return !links.peer; });
  return on_switch == std::ssize(blueprint.gpus());
}

/// Splits `nodes` into machines, and grows the blueprint to one whole machine.
void read_scale(const Fields& keys, int nodes, Blueprint& blueprint, Cluster& cluster) {
  cluster.nodes_per_domain = keys.get<int>("nodes_per_domain");
  if (cluster.nodes_per_domain > 1 && (blueprint.hosts.size() > 1 || !all_on_nvswitch(blueprint)))
    keys.at("nodes_per_domain")
        .fail("this needs a topology of one host, with every GPU on the NVLink switch");
  const Value* stated = keys.has("nodes") ? keys.find("nodes") : &keys.map();
  if (const std::int64_t gpus = nodes * std::ssize(blueprint.gpus()); gpus > most_gpus) {
    stated->fail(fmt::format("{} nodes hold {} GPUs, which is past the limit of {}", nodes, gpus, most_gpus));
  }
  const int size = std::min(nodes, cluster.nodes_per_domain);
  if (nodes % size != 0) {
    int divisor = size;
    while (nodes % divisor != 0) --divisor;
    stated->fail(fmt::format(
        "{} nodes do not fill NVLink domains of {}; use {} or {} nodes, or set nodes_per_domain: {}", nodes,
        size, nodes / size * size, (nodes / size + 1) * size, divisor));
  }
  cluster.nodes_per_machine = size;
  cluster.machines = nodes / size;
  blueprint.repeat_host(size);
}

void check_reachable(const Blueprint& blueprint, const Cluster& cluster) {
  const bool several_hosts = blueprint.hosts.size() > 1;
  if (several_hosts && !all_on_nvswitch(blueprint)) {
    throw InputError(
        cluster.where,
        "the hosts of one topology form an NVLink domain, but some GPU has no link to the NVLink switch; "
        "for hosts that only a network joins, describe one and set 'nodes'");
  }
  const bool lacks_nic =
      std::ranges::any_of(blueprint.hosts, [](const Host& host) { return count_ports(host) == 0; });
  if (lacks_nic && (cluster.machines > 1 || (several_hosts && !cluster.p2p))) {
    throw InputError(
        cluster.where,
        "GPUs on different hosts cannot reach each other, because a host has no NIC; add some, as in "
        "'network: {kind: infiniband, nics_per_node: 8, speed: 400Gb/s}'");
  }
}

void check_loopback(const Blueprint& blueprint, const Cluster& cluster) {
  if (cluster.loopback && (blueprint.gpus().size() != 1 || blueprint.network.kind != NetworkKind::tcp)) {
    throw InputError(cluster.where, "a loopback topology has exactly one GPU, and a network of kind tcp");
  }
}

void warn_of_narrow_slots(const Cluster& cluster, Warnings& warnings) {
  const PciTree tree(cluster.machine);
  for (const DeviceId card : cluster.machine.all<Nic>()) {
    Rate speed;
    for (const DeviceId port : tree.children(card)) speed = speed + tree.uplink(port)->rate;
    const Link& slot = *tree.uplink(card);
    if (slot.kind != LinkKind::pcie || speed <= slot.rate) continue;
    warnings.add(cluster.where,
                 fmt::format("a NIC of {} sits on PCIe gen{} x{}, which carries {:.0f}Gb/s at most; "
                             "network.pcie sets a faster slot",
                             to_bit_string(speed), slot.generation, slot.lanes, slot.rate.gigabits()));
  }
}

using AssumedList = std::vector<Inspection::Assumed>;

/// A cluster whose nodes are all as `source` says.
Cluster read_type(const TopologySource& source, const Location& where, int nodes, AssumedList& assumed,
                  Warnings& warnings) {
  const Fields keys(source.keys, topology_keys());
  auto [blueprint, costs, gaps] =
      source.sketch ? complete_sketch(source, warnings)
                    : CompletedSketch{read_yaml_hardware(source.keys, source.own_network, warnings)};
  for (const TopologyAssumption& gap : gaps) {
    const Inspection::Assumed added{gap, source.sketch->where.file};
    if (std::ranges::count(assumed, added) == 0) assumed.push_back(added);
  }
  apply_network(blueprint, source.own_network, source.network_changes, warnings);

  Cluster cluster{.name = source.name, .network = blueprint.network, .where = where};
  keys.read("name", cluster.name);
  keys.read("description", cluster.description);
  cluster.costs = costs;
  if (const Value* own = keys.find("costs")) {
    if (costs.is_null()) cluster.costs = *own;
    cluster.costs.merge(*own);
  }
  cluster.loopback = keys.get<bool>("loopback");
  check_loopback(blueprint, cluster);
  cluster.p2p = keys.stated<bool>("p2p").value_or(!blueprint.geforce || !blueprint.nvlinks.empty());
  read_scale(keys, nodes, blueprint, cluster);
  cluster.machine = assemble(blueprint);

  check_reachable(blueprint, cluster);
  warn_of_narrow_slots(cluster, warnings);

  return cluster;
}

int count_of_type(const Value& entry) {
  const Fields type(entry, node_type_keys());
  if (type.has("count") == type.has("at"))
    entry.fail("give either 'count', which adds so many nodes, or 'at', which names the nodes to replace");
  return type.stated<int>("count").value_or(0);
}

int count_own_nodes(const Value& keys) { return Fields(keys, topology_keys()).get<int>("nodes"); }

int count_nodes(const Value& keys) {
  int nodes = count_own_nodes(keys);
  if (const Value* types = keys.find("node_types")) {
    for (const Value& entry : types->items()) {
      nodes += count_of_type(entry);
      if (nodes > most_gpus) entry.fail(fmt::format("this is past the limit of {} nodes", most_gpus));
    }
  }
  return nodes;
}

Cluster read_other_type(const Value& entry, const TopologySource& base, const Cluster& cluster,
                        AssumedList& assumed, Warnings& warnings) {
  const TopologySource source = load_node_type(entry, base, name_of(cluster.network.kind));
  if (source.sketch && source.sketch != base.sketch && !source.sketch->obstacle.empty())
    throw InputError(source.sketch->obstacle);
  Cluster type = read_type(source, entry.where(), cluster.nodes(), assumed, warnings);
  if (cluster.loopback || type.loopback) entry.fail("the nodes of a loopback topology are all one GPU");
  if (type.network.kind != cluster.network.kind)
    entry.fail(fmt::format("all nodes share one network, which is {}", name_of(cluster.network.kind)));
  if (type.nodes_per_machine != cluster.nodes_per_machine) {
    entry.fail(fmt::format("every NVLink domain must hold {}; set nodes_per_domain",
                           count_of(cluster.nodes_per_machine, "node")));
  }
  if (!type.costs.is_null() && to_flow_yaml(type.costs) != to_flow_yaml(cluster.costs))
    warnings.add(entry.where(),
                 "the costs that this type states are not used: the first type's hold for all");
  const bool fuse_nearby = type.network.fuse_nearby;
  type.network = cluster.network;
  type.network.fuse_nearby = fuse_nearby;
  return type;
}

void read_node_types(const Value& types, const TopologySource& base, Cluster& cluster, AssumedList& assumed,
                     Warnings& warnings) {
  const int per_machine = cluster.nodes_per_machine;
  int next_node = count_own_nodes(base.keys);
  for (const Value& entry : types.items()) {
    const int count = count_of_type(entry);
    const IndexRanges ranges = count > 0 ? IndexRanges{{next_node, next_node + count - 1}}
                                         : read_ranges(entry.at("at"), cluster.nodes(), "node");
    next_node += count;
    const int type = cluster.add_type(read_other_type(entry, base, cluster, assumed, warnings));
    for (const IndexRange& range : ranges) {
      if (range.first % per_machine != 0 || range.size() % per_machine != 0)
        entry.fail(fmt::format("a type takes whole NVLink domains, which hold {} nodes", per_machine));
      cluster.set_type(range.first / per_machine, range.size() / per_machine, type);
    }
  }
}

FileCounts count_as_described(const TopologySource& source, const Cluster& cluster) {
  const TopologySummary summary = summarize(cluster);
  if (!source.sketch) return {summary.gpus, summary.nics, summary.numa_nodes, summary.nvlinks_per_gpu};
  FileCounts counts = source.sketch->counts;
  for (std::optional<int>* count : {&counts.gpus, &counts.nics, &counts.numa_nodes}) {
    if (*count) **count *= cluster.nodes_per_machine;
  }
  if (is_overridden(source, "gpus")) counts.gpus = summary.gpus;
  if (is_overridden(source, "network.nics_per_node")) counts.nics = summary.nics;
  if (is_overridden(source, "nvlink")) counts.nvlinks_per_gpu = summary.nvlinks_per_gpu;
  return counts;
}

/// Unless the topology counts its nodes, it has one for each host of the fabric's file.
void count_nodes_from(const FabricFile& file, Value& keys) {
  if (keys.has("nodes")) return;
  const auto own = std::max<std::ptrdiff_t>(1, std::ssize(file.hosts()) - (count_nodes(keys) - 1));
  keys.put("nodes", {Value::Kind::scalar, keys.at("fabric").where(), std::to_string(own)});
}

/// Whether a key under `network` has its value from a preset, and not from the user or the user's machine.
bool is_left_to_preset(const TopologySource& source, const std::string& key) {
  const auto is_of_preset = [](const Value& value) { return value.where().file.starts_with("preset "); };
  for (const Value& change : source.network_changes) {
    if (change.has(key) && !is_of_preset(change.at(key))) return false;
  }
  if (!source.sketch) return is_of_preset(source.own_network);
  return source.sketch->ports.empty() && source.sketch->blueprint.hosts.empty();
}

/// The NICs that a fabric's file shows take the place of a preset's. Any others stay, with a warning.
AssumedList adopt_nics(const FabricFile& file, const Location& where, TopologySource& source,
                       Warnings& warnings) {
  const Location path{source.keys.at("fabric").at("file").as_path()};
  AssumedList ignored;
  Warnings given_later;
  AssumedList adopted;
  const Cluster so_far = read_type(source, where, count_nodes(source.keys), ignored, given_later);
  for (const auto& [key, value, agrees] : file.shown_nics(so_far)) {
    // In a sketch this fills a gap. A named preset's other keys go with its kind of network.
    const bool is_taken = is_left_to_preset(source, key) && (source.sketch || (!agrees && key != "kind"));
    if (is_taken) source.network_changes.push_back(map_with(key, {Value::Kind::scalar, path, value}));
    if (agrees || (is_taken && source.sketch)) continue;
    if (is_taken) {
      adopted.push_back({{"network." + key, value, "as the dump shows"}, path.file});
    } else {
      warnings.add(path, fmt::format("this file shows network.{}: {}, but the topology's own value is used",
                                     key, value));
    }
  }
  return adopted;
}

}  // namespace

int Cluster::gpus_per_node() const { return static_cast<int>(machine.all<Gpu>().size()) / nodes_per_machine; }

std::vector<DeviceId> Cluster::job_gpus(int per_node) const {
  const auto rank_of = [&](DeviceId gpu) { return machine.devices[gpu].as<Gpu>().rank; };
  const int fitted = gpus_per_node();
  std::vector<DeviceId> gpus = machine.all<Gpu>();
  std::erase_if(gpus, [&](DeviceId gpu) { return rank_of(gpu) % fitted >= per_node; });
  std::ranges::sort(gpus, {}, rank_of);
  return gpus;
}

int Cluster::type_of(int machine_number) const {
  const auto next = types_from.upper_bound(machine_number);
  return next == types_from.begin() ? 0 : std::prev(next)->second;
}

int Cluster::end_of_run(int machine_number) const {
  const auto next = types_from.upper_bound(machine_number);
  return next == types_from.end() ? machines : std::min(next->first, machines);
}

int Cluster::add_type(Cluster added) {
  added.fabric = nullptr;
  added.other_types.clear();
  added.types_from.clear();
  other_types.push_back(std::move(added));
  return type_count() - 1;
}

void Cluster::set_type(int first_machine, int count, int number) {
  const int end = first_machine + count;
  const int after = type_of(end);
  types_from.erase(types_from.lower_bound(first_machine), types_from.upper_bound(end));
  if (type_of(first_machine) != number) types_from[first_machine] = number;
  if (after != number) types_from[end] = after;
}

Inspection inspect_cluster(TopologySource source, const Location& where, Warnings& warnings) {
  const Value* stated = source.keys.find("fabric");
  const bool fabric_is_stated = stated != nullptr;
  if (fabric_is_stated && is_none(*stated)) source.keys.erase("fabric");
  Inspection found;
  std::unique_ptr<const FabricFile> file;
  if (const Value* fabric = source.keys.find("fabric"); fabric != nullptr && fabric->has("file")) {
    file = read_fabric_file(*fabric, warnings);
    if (file->hosts().empty()) {
      file.reset();
      source.keys.erase("fabric");
    } else {
      count_nodes_from(*file, source.keys);
    }
  }
  const AssumedList adopted = file ? adopt_nics(*file, where, source, warnings) : AssumedList();

  Cluster& cluster = found.cluster =
      read_type(source, where, count_nodes(source.keys), found.assumed, warnings);
  if (const Value* types = source.keys.find("node_types"))
    read_node_types(*types, source, cluster, found.assumed, warnings);
  if (const Value* fabric = source.keys.find("fabric"); file) {
    found.assumed.insert(found.assumed.end(), adopted.begin(), adopted.end());
    for (const TopologyAssumption& gap : plug_into(*file, *fabric, cluster, warnings))
      found.assumed.push_back({gap, fabric->at("file").as_path()});
  } else if (fabric != nullptr) {
    cluster.fabric = std::make_shared<const Fabric>(*fabric, cluster, warnings);
  } else if (!fabric_is_stated && outgrows_one_switch(cluster)) {
    Warnings of_nothing_stated;
    cluster.fabric =
        std::make_shared<const Fabric>(Value(Value::Kind::map, where), cluster, of_nothing_stated);
    found.assumed.push_back(
        {{"fabric",
          fmt::format("a {} with {} routing", cluster.fabric->switches().summary(),
                      cluster.fabric->routing_name()),
          fmt::format("because no switch reaches {} nodes; `none` is one that never blocks",
                      cluster.nodes())},
         ""});
  }
  found.counts = count_as_described(source, cluster);
  if (source.sketch) found.obstacle = source.sketch->obstacle;
  if (source.sketch && source.sketch->origin == Sketch::Origin::log) found.log = source.sketch->where.file;
  return found;
}

void accept_for_simulation(const Inspection& inspection, Warnings& warnings) {
  if (!inspection.obstacle.empty()) throw InputError(inspection.obstacle);
  for (const Inspection::Assumed& assumed : inspection.assumed) {
    const bool between_nodes = assumed.key.starts_with("network.") || assumed.key.starts_with("fabric.") ||
                               assumed.key == "nodes_per_domain";
    if (assumed.minor || (between_nodes && inspection.cluster.machines == 1)) continue;
    warnings.add({assumed.file},
                 fmt::format("topology.{}: {} is assumed, {}", assumed.key, assumed.value, assumed.reason));
  }
}

Cluster read_cluster(const Value& topology, Warnings& warnings) {
  Inspection inspection = inspect_cluster(load_topology_source(topology), topology.where(), warnings);
  accept_for_simulation(inspection, warnings);
  return std::move(inspection.cluster);
}

}  // namespace collsim::inline hardware
