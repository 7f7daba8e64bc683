#include "model/hardware/fabric.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/base/hostlist.hpp"
#include "model/base/unit_text.hpp"
#include "model/hardware/keys.hpp"
#include "model/hardware/link_table.hpp"

namespace collsim::inline hardware {
namespace {

/// Ethernet switches hash flows unless told otherwise. The other networks spread packets or route round load.
Routing usual_routing(NetworkKind kind) {
  return kind == NetworkKind::roce || uses_sockets(kind) ? Routing::ecmp : Routing::adaptive;
}

}  // namespace

IndexRanges read_nodes(const Value& value, const Cluster& cluster) {
  if (!cluster.fabric || cluster.fabric->hosts().empty()) return read_ranges(value, cluster.nodes(), "node");
  const std::vector<std::string>& hosts = cluster.fabric->hosts();
  std::map<std::string_view, std::size_t> numbers;
  for (const std::string& host : hosts) numbers.emplace(host, numbers.size());
  Value list(Value::Kind::list, value.where());
  for (const Value& item : value.items()) {
    if (item.as_text().find_first_not_of("0123456789,- ") == std::string::npos) {
      list.append(item);
      continue;
    }
    for (const std::string& host : expand_hostlist(item.as_text(), hosts.size(), item.where())) {
      if (!numbers.contains(host))
        item.fail(
            fmt::format("{} is not among the fabric's hosts, {}", quote(host), quote(to_hostlist(hosts))));
      list.append({Value::Kind::scalar, item.where(), std::to_string(numbers.at(host))});
    }
  }
  return read_ranges(list, cluster.nodes(), "node");
}

std::vector<int> find_rails(const Cluster& type) {
  const std::vector<Device>& devices = type.machine.devices;
  const std::vector<DeviceId> ports = type.machine.all<Port>();
  const auto key = [&](DeviceId id) { return std::pair(devices[id].host, devices[id].as<Port>().index); };
  std::map<int, std::set<std::pair<int, int>>> by_node;
  for (const DeviceId port : ports) by_node[type.node_in_machine(port)].insert(key(port));
  std::vector<int> rails(devices.size());
  for (const DeviceId port : ports) {
    const auto& own = by_node[type.node_in_machine(port)];
    rails[port] = static_cast<int>(std::distance(own.begin(), own.find(key(port))));
  }
  return rails;
}

std::vector<Rate> port_rates(const Cluster& type) {
  const std::vector<int> rails = find_rails(type);
  std::vector<Rate> rates;
  for (const Link& link : type.machine.links) {
    if (link.kind != LinkKind::port) continue;
    rates.resize(std::max<std::size_t>(rates.size(), rails[link.a] + 1));
    rates[rails[link.a]] = link.rate;
  }
  return rates;
}

NodePorts survey_ports(const Cluster& cluster) {
  NodePorts ports;
  for (int type = 0; type < cluster.type_count(); ++type) {
    const std::vector<Rate> rates = port_rates(cluster.type(type));
    ports.rails = std::max(ports.rails, static_cast<int>(rates.size()));
    for (const Rate rate : rates) ports.fastest = std::max(ports.fastest, rate);
  }
  return ports;
}

double read_oversubscription(const Value& value) {
  const std::vector<std::string_view> sides = split(value.as_text(), ':');
  const std::optional<double> down = parse_number(sides.front());
  const std::optional<double> up = sides.size() == 2 ? parse_number(sides.back()) : 1;
  if (sides.size() > 2 || !down || !up || *up <= 0 || *down < *up / 1024 || *down > *up * 65536)
    value.expected("the ratio of the rate down to the rate up, as in 2 or 2:1");
  return *down / *up;
}

void check_link_count(double links, const Value& fabric) {
  constexpr int most_links = 1 << 26;
  if (links > most_links)
    fabric.fail(fmt::format("this fabric is past the limit of {} links between switches", most_links));
}

bool FabricDamage::hits(SwitchId a, SwitchId b, int link) const {
  const auto joins = [&](SwitchId one, SwitchId other) {
    return one_end.value_or(one) == one && other_end.value_or(other) == other;
  };
  return link < links && (joins(a, b) || joins(b, a));
}

Fabric::Fabric(const Value& fabric, const Cluster& cluster, Warnings& warnings, FabricInventory inventory)
    : inventory_(std::make_shared<const FabricInventory>(std::move(inventory))),
      routing_(usual_routing(cluster.network.kind)),
      where_(fabric.where()) {
  const bool written_out = fabric.has("switches");
  const Fields fields(fabric, written_out ? switch_graph_keys() : fabric_keys());
  if (const Value* name = fabric.find("topology"))
    name->fail("chooses among the topologies of Slurm's topology.yaml, so it needs `file`");
  for (const char* key : {"hosts", "hcas", "defects"}) {
    if (fields.has(key) && hca_names().empty())
      fields.at(key).fail("this needs a `file` with the output of ibnetdiscover or iblinkinfo");
  }
  defects_are_faults_ = fields.get<bool>("defects");
  if (cluster.loopback) fabric.fail("the loopback interface crosses no switch");
  if (survey_ports(cluster).rails == 0) fabric.fail("the nodes have no NIC; set network.nics_per_node");
  switches_ =
      written_out ? read_switch_graph(fabric, cluster, warnings) : read_fat_tree(fabric, cluster, warnings);

  fields.read("routing", routing_);
  for (const auto& [key, number] : {std::pair("seed", &first_seed_), std::pair("seeds", &seeds_)}) {
    const int stated = fields.get<int>(key);
    if (routing_ == Routing::ecmp) {
      *number = stated;
      draws_are_stated_ = draws_are_stated_ || fields.has(key);
    } else if (fields.has(key)) {
      warnings.add(fields.at(key).where(),
                   fmt::format("has no effect on {} routing; set 'routing: ecmp'", routing_name()));
    }
  }
  links_ = std::make_shared<const LinkTable>(switches_, std::span<const FabricDamage>(), routing_);
}

Fabric Fabric::damaged(const std::vector<FabricDamage>& damage) const {
  Fabric other = *this;
  other.links_ = std::make_shared<const LinkTable>(switches_, damage, routing_);
  // Damage takes a trunk's links from the first, so the last is the last to go.
  const auto is_dead = [&](SwitchId, const Trunk& trunk) {
    return other.links_->health(trunk.first + trunk.links - 1) == 0;
  };
  if (auto rerouted = switches_->rerouted(is_dead)) other.switches_ = std::move(rerouted);
  return other;
}

void Fabric::refuse_unplugged(Endpoint port) const {
  throw CannotRun(where_,
                  fmt::format("NCCL uses port {} of node {}, which is on no switch; add it to a switch's "
                              "rails, or leave it out with NCCL_IB_HCA or NCCL_SOCKET_IFNAME",
                              port.rail, port.node));
}

Time Fabric::cable_latency(int from_node, int to_node) const {
  Time latency;
  if (switches_->longest_latency() == Time()) return latency;
  std::optional<SwitchId> at = switches_->leaf_of({from_node, 0});
  const std::optional<SwitchId> last = switches_->leaf_of({to_node, 0});
  while (at && last && at != last) {
    const std::optional<Egress> way = switches_->drawn_way(*at, *last, 0);
    if (!way) break;
    latency += way->latency;
    at = way->to;
  }
  return latency;
}

std::string Fabric::name(const FabricLink& link) const {
  if (!link.link) return switches_->pool_name(link.from) + " -> " + switches_->pool_name(link.to);
  const std::vector<Trunk> trunks = switches_->trunks(link.from);
  const bool parallel = std::ranges::find(trunks, link.to, &Trunk::to)->links > 1;
  return fmt::format("{} -> {}{}", switches_->name(link.from), switches_->name(link.to),
                     parallel ? fmt::format(" link {}", *link.link) : "");
}

std::string Fabric::summary() const {
  if (routing_ != Routing::ecmp) return fmt::format("{}, {} routing", switches_->summary(), routing_name());
  return switches_->summary() +
         (draws() == 1 ? fmt::format(", ECMP with seed {}", first_seed_)
                       : fmt::format(", ECMP with seeds {} to {}", first_seed_, first_seed_ + draws() - 1));
}

std::string Fabric::ports_summary() const {
  const std::vector<TierPorts> tiers = switches_->ports();
  const std::optional<std::string> oversized = describe_oversized(tiers);
  return describe_ports(tiers) + (oversized ? "; " + *oversized : "");
}

bool outgrows_one_switch(const Cluster& cluster) {
  return cluster.nodes() > usual_switch_ports && cluster.machines > 1 && !cluster.loopback &&
         survey_ports(cluster).rails > 0;
}

std::string Fabric::to_yaml() const {
  std::string text = fmt::format("fabric:\n  routing: {}\n", routing_name());
  if (draws_are_stated_) text += fmt::format("  seed: {}\n  seeds: {}\n", first_seed_, seeds_);
  return text + switches_->to_yaml();
}

}  // namespace collsim::inline hardware
