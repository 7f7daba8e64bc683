// An entry of `faults` names a part with one key and what is wrong with it with another.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/base/ranges.hpp"
#include "model/base/unit_text.hpp"
#include "model/hardware/blueprint.hpp"
#include "model/hardware/tree.hpp"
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

/// The share of a link's rate that `speed` or `background` leaves.
double read_health(const Value& effect, Rate nominal) {
  const std::string_view text = effect.as_text();
  std::optional<double> share;
  if (const std::optional<Rate> rate = parse_rate(text)) share = ratio(*rate, nominal);
  if (text.ends_with('%')) share = parse_number(trim(text.substr(0, text.size() - 1))).value_or(-1) / 100;
  const double health = effect.key() == "speed" ? share.value_or(-1) : 1 - share.value_or(-1);
  if (health < least_health || health > 1) {
    effect.expected(fmt::format("a part of the link's {} ({}) that leaves it working, as in 50% or {}",
                                to_bit_string(nominal), to_string(nominal), to_bit_string(nominal / 2)));
  }
  return health;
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
        place_(node % cluster.nodes_per_machine) {}

  std::vector<LinkDamage> damage(const Value& part, const Value& effect) const {
    if (part.key() == "gdr") return lose_gdr(part);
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
    return static_cast<LinkId>(PciTree(type_.machine).uplink(device) - links_.data());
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

  int number_;  // of its machine
  const Cluster& type_;
  const std::vector<Link>& links_;
  int place_;  // in its machine
};

void read_node_fault(const Value& entry, const Value& part, const Value& effect, const Cluster& cluster,
                     Fault& fault) {
  if (cluster.loopback) entry.fail("the nodes of a loopback topology are all one GPU");
  const bool is_gdr = part.key() == "gdr";
  const IndexRanges nodes = cluster.nodes() == 1 && entry.find("node") == nullptr
                                ? IndexRanges{{0, 0}}
                                : read_nodes(entry.at("node"), cluster);
  for (const int node : expand(nodes)) {
    for (const LinkDamage& damage : NodeParts(cluster, node).damage(part, effect))
      fault.links.push_back(damage);
  }
  const std::string place = (total_size(nodes) > 1 ? "nodes " : "node ") + to_string(nodes);
  const std::string_view noun = part.key() == "nic"     ? "NIC"
                                : part.key() == "cable" ? "the cable of"
                                : part.key() == "pcie"  ? "the PCIe link of"
                                                        : "the NVLink of";
  fault.name = is_gdr ? "GPUDirect off on " + place
                      : fmt::format("{} {} on {} {}", noun, join_texts(part), place, describe_effect(effect));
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
      read_node_fault(entry, part, effect, scenario.cluster, fault);
    }
    list.push_back(std::move(fault));
  }
  return list;
}

}  // namespace collsim::inline scenario
