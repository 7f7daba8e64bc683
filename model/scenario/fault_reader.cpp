// An entry of `faults` names a part with one key and what is wrong with it with another.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/base/ranges.hpp"
#include "model/base/unit_text.hpp"
#include "model/hardware/blueprint.hpp"
#include "model/hardware/tree.hpp"
#include "model/hardware/wording.hpp"
#include "model/hardware/yaml_parts.hpp"
#include "model/scenario/faults.hpp"
#include "model/scenario/keys.hpp"

namespace collsim::inline scenario {
namespace {

/// Less than this would take longer than the clock can count.
constexpr double least_health = 1e-4;

/// The one key among `keys` that an entry has.
const Value& one_of(const Value& entry, const std::vector<std::string_view>& keys, std::string_view purpose) {
  const Value* found = nullptr;
  for (const Value& value : entry.entries()) {
    if (std::ranges::count(keys, value.key()) == 0) continue;
    if (found != nullptr) value.fail(fmt::format("'{}' is set too; make two faults of them", found->key()));
    found = &value;
  }
  if (found == nullptr)
    entry.fail(fmt::format("a key must say {}: one of {}", purpose, fmt::join(keys, ", ")));
  return *found;
}

/// The key that says what is wrong with the part.
const Value& find_effect(const Value& entry, const KeyType& keys) {
  std::vector<std::string_view> effects;
  for (const Key& key : keys.keys) {
    if (effect_keys().find(key.name) != nullptr) effects.emplace_back(key.name);
  }
  return one_of(entry, effects, "what is wrong");
}

/// The share of a link's rate that `speed`, `forwards` or `background` leaves.
double read_health(const Value& effect, Rate nominal) {
  const std::string_view text = effect.as_text();
  std::optional<double> share;
  if (const std::optional<Rate> rate = parse_rate(text)) share = ratio(*rate, nominal);
  if (text.ends_with('%')) share = parse_number(trim(text.substr(0, text.size() - 1))).value_or(-1) / 100;
  const double health = effect.key() == "background" ? 1 - share.value_or(-1) : share.value_or(-1);
  if (health < least_health || health > 1) {
    effect.expected(fmt::format("a part of the link's {} ({}) that leaves it working, as in 50% or {}",
                                to_bit_string(nominal), to_string(nominal), to_bit_string(nominal / 2)));
  }
  return health;
}

/// What smaller RDMA packets leave of a port's rate, which is stated for the largest.
double read_mtu_health(const Value& mtu, NetworkKind kind) {
  constexpr int largest = 4096;
  if (!uses_verbs(kind)) mtu.fail("this is for InfiniBand and RoCE; for TCP, set topology.network.mtu");
  const int payload = mtu.as_int(256, largest / 2);
  if (largest % payload != 0) mtu.expected("256, 512, 1024 or 2048");
  // InfiniBand has LRH 8, BTH 12 and CRCs 6. RoCE v2 has Ethernet 38, IP 20, UDP 8, BTH 12 and ICRC 4.
  const double framing = kind == NetworkKind::roce ? 82 : 26;
  return (1 + framing / largest) / (1 + framing / payload);
}

void require_true(const Value& down) {
  if (!down.as_bool()) down.expected("true; for a part that works, remove the entry");
}

std::string describe_effect(const Value& effect) {
  const std::string& text = effect.as_text();
  if (effect.key() == "down") return "down";
  if (effect.key() == "links_down") return fmt::format("with {} of its links down", text);
  if (effect.key() == "background") return fmt::format("under {} of background load", text);
  return (effect.key() == "width" && parse_number(text) ? "at x" : "at ") + text;
}

std::string join_texts(const Value& list) {
  std::vector<std::string_view> texts;
  for (const Value& item : list.items()) texts.emplace_back(item.as_text());
  return fmt::format("{}", fmt::join(texts, "-"));
}

/// The devices and links of one node.
class NodeParts {
 public:
  NodeParts(const Cluster& cluster, int node)
      : number_(node / cluster.nodes_per_machine),
        type_(cluster.type(cluster.type_of(number_))),
        links_(type_.machine.links),
        tree_(type_.machine),
        place_(node % cluster.nodes_per_machine) {}

  std::vector<LinkDamage> damage(const Value& part, const Value& effect) const {
    LinkDamage damage = intact(part.key() == "pcie"     ? find_pcie(part)
                               : part.key() == "nvlink" ? find_nvlink(part)
                                                        : uplink_of(find_device<Port>(part)));
    Link& link = damage.after;
    if (effect.key() == "down") {
      require_true(effect);
      link = {link.kind, link.a, link.b, Rate(), 0};
    } else if (effect.key() == "links_down") {
      const int left = link.lanes - effect.as_int(1, link.lanes);
      link = {link.kind, link.a, link.b, link.rate / link.lanes * left, left};
    } else if (effect.key() == "width") {
      narrow(link, effect);
    } else if (part.key() == "nic" && effect.key() == "speed") {
      link.rate = link.rate * read_health(effect, link.rate);
    } else {
      link.health = read_health(effect, link.rate);
    }
    return {damage};
  }

  /// For a fault whose `effect` names no part.
  std::vector<LinkDamage> damage_all(const Fields& entry, const Value& effect, NetworkKind network) const {
    if (effect.key() == "gdr") return lose_gdr(effect);
    if (effect.key() == "acs") return redirect(entry);
    std::vector<LinkDamage> damage;
    if (effect.key() == "cores") {
      const SharedCores cores{entry.get<int>("cores"), entry.stated<Time>("turn")};
      for (const DeviceId gpu : devices<Gpu>())
        damage.emplace_back(intact(uplink_of(gpu))).shared_cores = cores;
      return damage;
    }
    for (const DeviceId port : devices<Port>())
      damage.emplace_back(intact(uplink_of(port))).after.health = read_mtu_health(effect, network);
    if (damage.empty()) effect.fail("the node has no NIC");
    return damage;
  }

 private:
  LinkDamage intact(LinkId link) const { return {number_, link, links_[link]}; }

  template <class... Parts>
  std::vector<DeviceId> devices() const {
    std::vector<DeviceId> found;
    for (DeviceId id = 0; id < std::ssize(type_.machine.devices); ++id) {
      if ((type_.machine.devices[id].is<Parts>() || ...) && type_.node_in_machine(id) == place_)
        found.push_back(id);
    }
    return found;
  }

  template <class... Parts>
  DeviceId find_device(const Value& name) const {
    const std::vector<DeviceId> ids = devices<Parts...>();
    if (ids.empty()) name.fail("the node has none");
    std::vector<std::string_view> names;
    names.reserve(ids.size());
    const std::size_t prefix = type_.nodes_per_machine > 1 ? host_prefix(place_).size() : 0;
    for (const DeviceId id : ids)
      names.push_back(std::string_view(type_.machine.devices[id].name).substr(prefix));
    return ids[name.as_index(names)];
  }

  LinkId uplink_of(DeviceId device) const {
    return static_cast<LinkId>(tree_.uplink(device) - links_.data());
  }

  LinkId find_pcie(const Value& name) const {
    LinkId link = uplink_of(find_device<Gpu, Port, Nic, PcieSwitch>(name));
    if (links_[link].kind == LinkKind::port) link = uplink_of(links_[link].b);
    if (links_[link].kind != LinkKind::pcie) name.fail("this device has no PCIe link");
    return link;
  }

  LinkId find_nvlink(const Value& ends) const {
    const std::span<const Value> names = ends.items();
    if (names.empty() || names.size() > 2) ends.expected("a GPU on the NVLink switch, or two GPUs");
    const DeviceId gpu = find_device<Gpu>(names[0]);
    const std::vector<DeviceId> others =
        names.size() == 2 ? std::vector{find_device<Gpu>(names[1])} : type_.machine.all<NvSwitch>();
    const auto link = std::ranges::find_if(links_, [&](const Link& one) {
      return one.kind == LinkKind::nvlink && !others.empty() &&
             std::minmax(one.a, one.b) == std::minmax(gpu, others[0]);
    });
    if (link == links_.end()) {
      ends.fail(names.size() == 2
                    ? "no NVLink joins these two directly; for a link to the switch, name one GPU"
                    : "this GPU is not on an NVLink switch; name both ends, as in [gpu0, gpu1]");
    }
    return static_cast<LinkId>(link - links_.begin());
  }

  /// `8`, `x8`, `gen3` or `gen3 x8`.
  static void narrow(Link& link, const Value& width) {
    const std::string& text = width.as_text();
    const Wire wire =
        yaml_parts::read_pcie({Value::Kind::scalar, width.where(), parse_number(text) ? "x" + text : text},
                              Wire::pcie(link.generation, link.lanes));
    if (wire.lanes > link.lanes || wire.generation > link.generation)
      width.expected(fmt::format("no more than the link's gen{} x{}", link.generation, link.lanes));
    link = {link.kind, link.a, link.b, wire.rate, wire.lanes, wire.generation};
  }

  std::vector<LinkDamage> lose_gdr(const Value& gdr) const {
    if (gdr.as_bool()) gdr.expected("false; for a node that works, remove the entry");
    std::vector<LinkDamage> damage;
    for (const DeviceId port : devices<Port>()) {
      if (type_.machine.devices[port].as<Port>().gdr)
        damage.emplace_back(intact(uplink_of(port))).gdr_off = true;
    }
    if (damage.empty()) gdr.fail("no NIC of this node has GPUDirect to lose");
    return damage;
  }

  std::vector<LinkDamage> redirect(const Fields& entry) const {
    require_true(entry.at("acs"));
    std::vector<LinkDamage> damage;
    for (const DeviceId device : devices<Gpu, Nic, PcieSwitch>()) {
      const Link& link = *tree_.uplink(device);
      if (link.kind != LinkKind::pcie || tree_.root_port_device(device) != device) continue;
      Redirection& acs = damage.emplace_back(intact(uplink_of(device))).after.acs.emplace();
      if (const Value* most = entry.find("forwards")) {
        // Root ports differ in width, and a narrow one may be under the limit already.
        const bool is_narrower = parse_rate(most->as_text()).value_or(Rate()) > link.rate;
        acs.forwarding = is_narrower ? 1 : read_health(*most, link.rate);
      }
    }
    if (damage.empty()) entry.at("acs").fail("the node has no PCIe root port");
    return damage;
  }

  int number_;  // of its machine
  const Cluster& type_;
  const std::vector<Link>& links_;
  PciTree tree_;
  int place_;  // in its machine
};

IndexRanges read_faulty_nodes(const Fields& entry, const Cluster& cluster) {
  const Value* named = entry.find("node");
  const bool all = named == nullptr ? cluster.nodes() == 1 : named->is_scalar() && named->as_text() == "all";
  return all ? IndexRanges{{0, cluster.nodes() - 1}} : read_nodes(entry.at("node"), cluster);
}

std::string name_node_fault(const Fields& entry, const Value& part, const Value& effect,
                            const std::string& place) {
  const auto with = [&](std::string_view key, std::string_view words) {
    const Value* value = entry.find(key);
    return value != nullptr ? fmt::format(", {} {}", words, value->as_text()) : "";
  };
  if (part.key() == "gdr") return "GPUDirect off on " + place;
  if (part.key() == "acs") return "ACS on " + place + with("forwards", "forwarding");
  if (part.key() == "mtu") return fmt::format("an MTU of {} on {}", part.as_text(), place);
  if (part.key() == "cores") {
    return fmt::format("all ranks bound to {} on {}{}", count_of(entry.get<int>("cores"), "core"), place,
                       with("turn", "in turns of"));
  }
  const std::string_view noun = part.key() == "nic"     ? "NIC"
                                : part.key() == "cable" ? "the cable of"
                                : part.key() == "pcie"  ? "the PCIe link of"
                                                        : "the NVLink of";
  return fmt::format("{} {} on {} {}", noun, join_texts(part), place, describe_effect(effect));
}

void read_node_fault(const Fields& entry, const Value& part, const Value& effect, const Cluster& cluster,
                     Fault& fault) {
  if (cluster.loopback) part.fail("the nodes of a loopback topology are all one GPU");
  fault.of_whole_nodes = part.key() == effect.key();
  const IndexRanges nodes = read_faulty_nodes(entry, cluster);
  for (const int node : expand(nodes)) {
    const NodeParts parts(cluster, node);
    const std::vector<LinkDamage> damage = fault.of_whole_nodes
                                               ? parts.damage_all(entry, effect, cluster.network.kind)
                                               : parts.damage(part, effect);
    fault.links.insert(fault.links.end(), damage.begin(), damage.end());
  }
  fault.name =
      name_node_fault(entry, part, effect, (total_size(nodes) > 1 ? "nodes " : "node ") + to_string(nodes));
}

SwitchId find_switch(const Value& name, const Switches& switches) {
  for (SwitchId id = 0; id < switches.count(); ++id) {
    if (switches.name(id) == name.as_text()) return id;
  }
  name.expected(fmt::format("a switch of the fabric, which has {} to {}; 'sim topo' lists them",
                            quote(switches.name(0)), quote(switches.name(switches.count() - 1))));
}

/// Returns the rate of one of the links.
Rate find_trunk(const Fields& entry, const Switches& switches, FabricDamage& damage) {
  const Value& ends = entry.at("link");
  if (ends.items().size() != 2) ends.expected("the names of two switches, as in [leaf0, spine1]");
  const SwitchId first = find_switch(ends.items()[0], switches);
  const SwitchId second = find_switch(ends.items()[1], switches);
  const std::vector<Trunk> trunks = switches.trunks(first);
  const auto trunk = std::ranges::find(trunks, second, &Trunk::to);
  if (trunk == trunks.end()) ends.fail("no link joins these two switches");
  damage = {first, second, entry.get<int>("count", trunk->links)};
  return trunk->rate;
}

/// Returns the rate of its links.
Rate find_whole_switch(const Value& name, const Value& effect, const Switches& switches,
                       FabricDamage& damage) {
  if (name.as_text() != "all") damage.one_end = find_switch(name, switches);
  if (effect.key() == "down" && (!damage.one_end || switches.is_leaf(*damage.one_end)))
    effect.fail("a switch that has nodes on it takes their NICs down with it; list those, with 'nic'");
  std::optional<Rate> rate;
  for (SwitchId id = damage.one_end.value_or(0); id <= damage.one_end.value_or(switches.count() - 1); ++id) {
    for (const Trunk& trunk : switches.trunks(id)) {
      if (rate && rate != trunk.rate && parse_rate(effect.as_text()))
        effect.expected("a percentage, since these links differ in speed");
      rate = trunk.rate;
    }
  }
  if (!rate) name.fail("no link leads from there to another switch");
  return *rate;
}

void read_fabric_fault(const Fields& entry, const Value& part, const Value& effect, const Cluster& cluster,
                       Fault& fault) {
  if (!cluster.fabric) part.fail("the topology has no fabric; for the link to a NIC, use 'node' and 'cable'");
  const Switches& switches = cluster.fabric->switches();
  const bool is_link = part.key() == "link";
  FabricDamage& damage = fault.fabric.emplace();
  const Rate rate =
      is_link ? find_trunk(entry, switches, damage) : find_whole_switch(part, effect, switches, damage);
  if (effect.key() == "down") require_true(effect);
  damage.health = effect.key() == "down" ? 0 : read_health(effect, rate);
  const std::string what = !damage.one_end    ? "the fabric"
                           : !is_link         ? "switch " + part.as_text()
                           : damage.links > 1 ? fmt::format("{} links {}", damage.links, join_texts(part))
                                              : "link " + join_texts(part);
  fault.name = what + " " + describe_effect(effect);
}

void read_late_ranks(const Fields& entry, int ranks, Fault& fault) {
  const auto delay = entry.get<Time>("late");
  const IndexRanges ranges = read_ranges(entry.at("rank"), ranks, "rank");
  for (const int rank : expand(ranges)) fault.late_starts.push_back({rank, delay});
  fault.name = fmt::format("rank{} {} starting {} late", total_size(ranges) > 1 ? "s" : "", to_string(ranges),
                           entry.at("late").as_text());
}

}  // namespace

std::vector<Fault> read_faults(const Value& faults, const Scenario& scenario) {
  const std::vector<KeyType>& kinds = fault_keys().parts;
  std::vector<std::string_view> parts;
  parts.reserve(kinds.size());
  for (const KeyType& kind : kinds) parts.emplace_back(kind.keys.front().name);
  std::vector<Fault> list;
  if (faults.is_null()) return list;
  for (const Value& entry : faults.items()) {
    Fault fault{static_cast<int>(list.size()), entry.where()};
    const Value& part = one_of(entry, parts, "which part is at fault");
    const KeyType& keys = kinds[std::ranges::find(parts, part.key()) - parts.begin()];
    const Fields fields(entry, keys);
    const Value& effect = find_effect(entry, keys);
    if (part.key() == "rank") {
      read_late_ranks(fields, scenario.ranks(), fault);
    } else if (part.key() == "link" || part.key() == "switch") {
      read_fabric_fault(fields, part, effect, scenario.cluster, fault);
    } else {
      read_node_fault(fields, part, effect, scenario.cluster, fault);
    }
    list.push_back(std::move(fault));
  }
  return list;
}

}  // namespace collsim::inline scenario
