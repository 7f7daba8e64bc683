#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/cable_length.hpp"
#include "model/hardware/keys.hpp"
#include "model/hardware/switch_graph.hpp"

namespace collsim::inline hardware {
namespace {

class GraphReader {
 public:
  GraphReader(const Value& fabric, const Cluster& cluster, Warnings& warnings)
      : fabric_(fabric), cluster_(cluster), warnings_(warnings), entries_(fabric.at("switches").entries()) {
    const NodePorts ports = survey_ports(cluster);
    speed_ = fabric.has("speed") ? fabric.at("speed").as_rate() : ports.fastest;
    latency_ = read_link_latency(fabric).value_or(Time());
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
    return make_switch_graph(std::move(listed_), std::move(patching_));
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
    for (const char* key : {"links", "speed", "length", "latency"}) goes_with(key, "switches");
    if (const Value* rails = entry.find("rails"))
      listed_[id].rails = read_ranges(*rails, patching_.rails, "rail");
    if (const Value* nodes = entry.find("nodes")) {
      listed_[id].nodes = plug_in(
          id, *nodes, listed_[id].rails.empty() ? IndexRanges{{0, patching_.rails - 1}} : listed_[id].rails);
    }
    if (const Value* by_rail = entry.find("nodes_by_rail")) plug_in_by_rail(id, *by_rail);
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

  void plug_in_by_rail(SwitchId id, const Value& by_rail) {
    ListedSwitch& leaf = listed_[id];
    if (!leaf.nodes.empty()) by_rail.fail("'nodes' is set too; keep one of the two");
    std::set<int> all;
    for (const Value& nodes : by_rail.entries()) {
      const int rail = Value(Value::Kind::scalar, nodes.where(), nodes.key()).as_int(0, patching_.rails - 1);
      leaf.nodes_by_rail[rail] = plug_in(id, nodes, {{rail, rail}});
      for (const int node : expand(leaf.nodes_by_rail[rail])) all.insert(node);
    }
    for (const int node : all) leaf.nodes.push_back({node, node});
  }

  IndexRanges plug_in(SwitchId id, const Value& nodes, const IndexRanges& on_rails) {
    IndexRanges ranges = read_ranges(nodes, cluster_.nodes(), "node");
    const std::vector<int> rails = expand(on_rails);
    for (const int node : expand(ranges)) {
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
    return ranges;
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
                                 entry.stated<Rate>("speed").value_or(speed_), 0,
                                 read_link_latency(entries_[id]).value_or(latency_)});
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
  Time latency_;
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
