// Any graph of switches, written out.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "model/base/ranges.hpp"
#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/describe.hpp"
#include "model/hardware/keys.hpp"
#include "model/hardware/switches.hpp"

namespace collsim::inline hardware {
namespace {

constexpr int unreached = most_graph_switches;

struct ListedSwitch {
  std::string name;
  IndexRanges nodes;
  IndexRanges rails;         // empty for all
  std::vector<Trunk> below;  // to the switches that it lists
};

/// The leaf of each port.
struct Patching {
  int rails;
  std::vector<std::optional<SwitchId>> leaves;

  std::size_t index(Endpoint port) const { return static_cast<std::size_t>(port.node) * rails + port.rail; }
};

class SwitchGraph final : public Switches {
 public:
  SwitchGraph(std::vector<ListedSwitch> listed, Patching patching)
      : listed_(std::move(listed)), patching_(std::move(patching)), trunks_(listed_.size()) {
    for (SwitchId id = 0; id < std::ssize(listed_); ++id) {
      for (const Trunk& trunk : listed_[id].below) {
        trunks_[id].push_back(trunk);
        trunks_[trunk.to].push_back({id, trunk.links, trunk.rate});
      }
    }
    LinkNumber next = 0;
    for (std::vector<Trunk>& trunks : trunks_) {
      first_links_.push_back(next);
      for (Trunk& trunk : trunks) trunk.first = std::exchange(next, next + trunk.links);
    }
    first_links_.push_back(next);
    find_pools();
    measure([](SwitchId, const Trunk&) { return false; });
  }

  int count() const override { return static_cast<int>(listed_.size()); }
  std::string name(SwitchId id) const override { return listed_[id].name; }
  bool is_leaf(SwitchId id) const override { return !listed_[id].nodes.empty(); }
  std::vector<Trunk> trunks(SwitchId id) const override { return trunks_[id]; }
  LinkNumber first_link(SwitchId id) const override { return first_links_[id]; }
  std::optional<SwitchId> leaf_of(Endpoint port) const override {
    return patching_.leaves[patching_.index(port)];
  }

  int count_ways(SwitchId from, SwitchId leaf) const override {
    int ways = 0;
    for (const Trunk& trunk : trunks_[from]) ways += links_towards(leaf, from, trunk);
    return ways;
  }

  Egress way(SwitchId from, SwitchId leaf, int index) const override {
    auto trunk = trunks_[from].begin();
    for (; index >= links_towards(leaf, from, *trunk); ++trunk) index -= links_towards(leaf, from, *trunk);
    return {trunk->to, trunk->first + index, trunk->rate};
  }

  std::optional<Egress> drawn_way(SwitchId from, SwitchId leaf, std::uint64_t draw) const override {
    const auto ways = static_cast<std::uint64_t>(count_ways(from, leaf));
    if (ways == 0) return std::nullopt;
    return way(from, leaf, static_cast<int>(draw % ways));
  }

  std::shared_ptr<const Switches> rerouted(
      const std::function<bool(SwitchId, const Trunk&)>& is_dead) const override {
    auto other = std::make_shared<SwitchGraph>(*this);
    other->measure(is_dead);
    return other;
  }

  SwitchId pool_of(SwitchId id) const override { return pools_[id]; }

  std::string pool_name(SwitchId id) const override {
    const auto others = std::ranges::count(pools_, pools_[id]) - 1;
    return others == 0 ? name(id) : fmt::format("{} and {} more", name(pools_[id]), others);
  }

  std::pair<int, int> scatter_key(int node) const override {
    std::optional<SwitchId> leaf;
    for (int rail = 0; !leaf; ++rail) leaf = leaf_of({node, rail});
    int before = 0;
    for (const IndexRange& range : listed_[*leaf].nodes)
      before += std::clamp(node - range.first, 0, range.size());
    return {before, *leaf};
  }

  std::vector<Tier> tiers() const override { return {}; }

  /// A switch with no nodes is a spine if it has a link to a leaf, and otherwise a core.
  std::vector<TierPorts> ports() const override {
    std::vector<int> used(listed_.size());
    for (const std::optional<SwitchId>& leaf : patching_.leaves) {
      if (leaf) ++used[*leaf];
    }
    std::vector<TierPorts> found{{"leaf", 0}, {"spine", 0}, {"core", 0}};
    for (SwitchId id = 0; id < count(); ++id) {
      for (const Trunk& trunk : trunks_[id]) used[id] += trunk.links;
      const bool meets_leaf =
          std::ranges::any_of(trunks_[id], [&](const Trunk& trunk) { return is_leaf(trunk.to); });
      int& most = found[is_leaf(id) ? 0 : meets_leaf ? 1 : 2].ports;
      most = std::max(most, used[id]);
    }
    std::erase_if(found, [](const TierPorts& tier) { return tier.ports == 0; });
    return found;
  }

  std::string summary() const override {
    return fmt::format("{} switch{}", count(), count() == 1 ? "" : "es");
  }

  std::string details() const override {
    std::string text;
    for (const ListedSwitch& one : listed_) {
      std::vector<std::string> parts;
      if (!one.nodes.empty()) {
        parts.push_back((one.rails.empty() ? "" : "ports " + to_string(one.rails) + " of ") + "nodes " +
                        to_string(one.nodes));
      }
      for (const Trunk& trunk : one.below)
        parts.push_back(fmt::format("{} x {} to {}", trunk.links, to_bit_string(trunk.rate), name(trunk.to)));
      text += fmt::format("  {}: {}\n", one.name, fmt::join(parts, "; "));
    }
    return text;
  }

  std::string to_yaml() const override {
    std::string text = "  switches:\n";
    for (const ListedSwitch& one : listed_) {
      std::vector<std::string> fields;
      std::vector<std::string> below;
      if (!one.nodes.empty()) fields.push_back(fmt::format("nodes: [{}]", to_string(one.nodes)));
      if (!one.rails.empty()) fields.push_back(fmt::format("rails: [{}]", to_string(one.rails)));
      for (const Trunk& trunk : one.below)
        below.push_back(fmt::format("{}: {}", yaml_scalar(name(trunk.to)), trunk.links));
      if (!below.empty()) {
        fields.push_back(fmt::format("switches: {{{}}}, speed: {}", fmt::join(below, ", "),
                                     exact_bits(one.below[0].rate)));
      }
      text += fmt::format("    {}: {{{}}}\n", yaml_scalar(one.name), fmt::join(fields, ", "));
    }
    return text;
  }

 private:
  int links_towards(SwitchId leaf, SwitchId from, const Trunk& trunk) const {
    return distances_[leaf][trunk.to] + 1 == distances_[leaf][from] ? trunk.links : 0;
  }

  /// Switches with no nodes and the same trunks are one pool.
  void find_pools() {
    std::map<std::vector<std::tuple<SwitchId, int, Rate>>, SwitchId> firsts;
    for (SwitchId id = 0; id < std::ssize(listed_); ++id) {
      std::vector<std::tuple<SwitchId, int, Rate>> key;
      for (const Trunk& trunk : trunks_[id]) key.emplace_back(trunk.to, trunk.links, trunk.rate);
      std::ranges::sort(key);
      pools_.push_back(listed_[id].nodes.empty() ? firsts.try_emplace(key, id).first->second : id);
    }
  }

  void measure(const std::function<bool(SwitchId, const Trunk&)>& is_dead) {
    std::vector<std::vector<SwitchId>> neighbours(listed_.size());
    for (SwitchId id = 0; id < std::ssize(listed_); ++id) {
      for (const Trunk& trunk : trunks_[id]) {
        if (!is_dead(id, trunk)) neighbours[id].push_back(trunk.to);
      }
    }
    distances_.assign(listed_.size(), {});
    for (SwitchId leaf = 0; leaf < std::ssize(listed_); ++leaf) {
      if (listed_[leaf].nodes.empty()) continue;
      std::vector<int>& distance = distances_[leaf];
      distance.assign(listed_.size(), unreached);
      distance[leaf] = 0;
      std::vector<SwitchId> queue{leaf};
      for (std::size_t next = 0; next < queue.size(); ++next) {
        for (const SwitchId neighbour : neighbours[queue[next]]) {
          if (distance[neighbour] != unreached) continue;
          distance[neighbour] = distance[queue[next]] + 1;
          queue.push_back(neighbour);
        }
      }
    }
  }

  std::vector<ListedSwitch> listed_;
  Patching patching_;
  std::vector<std::vector<Trunk>> trunks_;
  std::vector<LinkNumber> first_links_;
  std::vector<SwitchId> pools_;
  std::vector<std::vector<int>> distances_;  // by leaf and switch
};

class GraphReader {
 public:
  GraphReader(const Value& fabric, const Cluster& cluster, Warnings& warnings)
      : fabric_(fabric), cluster_(cluster), warnings_(warnings), entries_(fabric.at("switches").entries()) {
    const NodePorts ports = survey_ports(cluster);
    speed_ = fabric.has("speed") ? fabric.at("speed").as_rate() : ports.fastest;
    patching_.rails = ports.rails;
    patching_.leaves.resize(patching_.index({cluster.nodes(), 0}));
    for (int type = 0; type < cluster.type_count(); ++type)
      port_rates_.push_back(port_rates(cluster.type(type)));
  }

  std::shared_ptr<const Switches> run() && {
    if (entries_.size() > most_graph_switches) {
      fabric_.at("switches")
          .fail(fmt::format("the list is past the limit of {} switches; describe a fat tree by "
                            "its nodes_per_leaf instead",
                            most_graph_switches));
    }
    for (const Value& entry : entries_) names_.emplace_back(entry.key());
    listed_.resize(entries_.size());
    sizing_.resize(entries_.size());
    for (SwitchId id = 0; id < std::ssize(entries_); ++id) read_switch(id);
    for (SwitchId id = 0; id < std::ssize(entries_); ++id) size_trunks(id);
    if (const Value* ratio = fabric_.find("oversubscription"); ratio != nullptr && !used_ratio_)
      warnings_.add(ratio->where(),
                    "has no effect: it sets the links up from leaves that do not state theirs");
    check_every_node();
    double links = 0;
    for (const ListedSwitch& one : listed_) {
      for (const Trunk& trunk : one.below) links += trunk.links;
    }
    check_link_count(links, fabric_);
    return std::make_shared<const SwitchGraph>(std::move(listed_), std::move(patching_));
  }

 private:
  /// What the default number of a switch's links up follows from.
  struct Sizing {
    Rate from_nodes;
    int parents = 0;
    bool started = false;
  };

  void read_switch(SwitchId id) {
    const Value& entry = entries_[id];
    check_keys(entry, listed_switch_keys());
    if (entry.key() == "all" ||
        std::ranges::any_of(entry.key(), [](unsigned char letter) { return letter < ' '; }))
      entry.fail("a switch needs a name on one line, other than 'all'");
    listed_[id].name = entry.key();
    const auto goes_with = [&](std::string_view key, std::string_view other) {
      if (entry.has(key) && !entry.has(other)) entry.at(key).fail(fmt::format("this goes with '{}'", other));
    };
    goes_with("rails", "nodes");
    goes_with("links", "switches");
    goes_with("speed", "switches");
    if (const Value* rails = entry.find("rails"))
      listed_[id].rails = read_ranges(*rails, patching_.rails, "rail");
    if (const Value* nodes = entry.find("nodes")) plug_in(id, *nodes);
    if (const Value* below = entry.find("switches")) {
      const Value* links = entry.find("links");
      if (!below->is_map()) {
        for (const Value& item : below->items()) join(id, item, links);
      } else if (links != nullptr) {
        links->fail("'switches' gives the links to each already");
      } else {
        for (const Value& item : below->entries())
          join(id, Value(Value::Kind::scalar, item.where(), item.key()), &item);
      }
    }
  }

  void plug_in(SwitchId id, const Value& nodes) {
    ListedSwitch& leaf = listed_[id];
    leaf.nodes = read_ranges(nodes, cluster_.nodes(), "node");
    const std::vector<int> rails =
        expand(leaf.rails.empty() ? IndexRanges{{0, patching_.rails - 1}} : leaf.rails);
    for (const int node : expand(leaf.nodes)) {
      const std::vector<Rate>& rates = port_rates_[cluster_.type_of(node / cluster_.nodes_per_machine)];
      for (const int rail : rails) {
        std::optional<SwitchId>& socket = patching_.leaves[patching_.index({node, rail})];
        if (socket) {
          nodes.fail(
              fmt::format("port {} of node {} is on {} already; 'rails' says which ports a switch takes",
                          rail, node, quote(names_[*socket])));
        }
        socket = id;
        if (rail < std::ssize(rates)) sizing_[id].from_nodes = sizing_[id].from_nodes + rates[rail];
      }
    }
  }

  void join(SwitchId id, const Value& name, const Value* links) {
    const auto found = std::ranges::find(names_, name.as_text());
    if (found == names_.end())
      name.expected("the name of a switch: " + list_accepted(name.as_text(), names_));
    const auto other = static_cast<SwitchId>(found - names_.begin());
    if (other == id) name.fail("a link cannot join a switch to itself");
    if (std::ranges::count(listed_[id].below, other, &Trunk::to) > 0 ||
        std::ranges::count(listed_[other].below, id, &Trunk::to) > 0)
      name.fail("these two switches are joined already; list each pair once, and set 'links'");
    const Fields entry(entries_[id], listed_switch_keys());
    listed_[id].below.push_back({other, links != nullptr ? read_as<int>(*links, entry.type("links")) : 0,
                                 entry.stated<Rate>("speed").value_or(speed_)});
    ++sizing_[other].parents;
  }

  /// Gives each trunk of unstated width its part of all that lies under the lower switch.
  void size_trunks(SwitchId id) {
    if (std::exchange(sizing_[id].started, true)) return;
    for (Trunk& trunk : listed_[id].below) {
      if (trunk.links > 0) continue;
      size_trunks(trunk.to);
      Rate below = sizing_[trunk.to].from_nodes;
      for (const Trunk& lower : listed_[trunk.to].below) {
        if (lower.links == 0)
          entries_[id].fail("these switches list one another in a loop, so each needs 'links'");
        below = below + lower.rate * lower.links;
      }
      if (const Value* stated = fabric_.find("oversubscription");
          stated != nullptr && !listed_[trunk.to].nodes.empty()) {
        below = below / read_oversubscription(*stated);
        used_ratio_ = true;
      }
      const double wanted = ratio(below, trunk.rate) / sizing_[trunk.to].parents;
      trunk.links = static_cast<int>(std::clamp<double>(std::ceil(wanted - 1e-6), 1, most_parallel_links));
    }
  }

  void check_every_node() const {
    for (int node = 0; node < cluster_.nodes(); ++node) {
      const auto ports = std::span(patching_.leaves).subspan(patching_.index({node, 0}), patching_.rails);
      if (std::ranges::none_of(ports, [](const auto& leaf) { return leaf.has_value(); }))
        fabric_.at("switches").fail(fmt::format("node {} is on no switch", node));
    }
  }

  const Value& fabric_;
  const Cluster& cluster_;
  Warnings& warnings_;
  std::span<const Value> entries_;
  Rate speed_;
  std::vector<std::vector<Rate>> port_rates_;  // by type and rail
  std::vector<std::string_view> names_;
  std::vector<ListedSwitch> listed_;
  std::vector<Sizing> sizing_;
  Patching patching_{};
  bool used_ratio_ = false;
};

}  // namespace

std::shared_ptr<const Switches> read_switch_graph(const Value& fabric, const Cluster& cluster,
                                                  Warnings& warnings) {
  return GraphReader(fabric, cluster, warnings).run();
}

}  // namespace collsim::inline hardware
