// Any graph of switches, written out.

#include "model/hardware/switch_graph.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/describe.hpp"

namespace collsim::inline hardware {
namespace {

constexpr int unreached = most_graph_switches;

class SwitchGraph final : public Switches {
 public:
  SwitchGraph(std::vector<ListedSwitch> listed, Patching patching)
      : listed_(std::move(listed)), patching_(std::move(patching)), trunks_(listed_.size()) {
    for (SwitchId id = 0; id < std::ssize(listed_); ++id) {
      for (const Trunk& trunk : listed_[id].below) {
        trunks_[id].push_back(trunk);
        trunks_[trunk.to].push_back({id, trunk.links, trunk.rate, 0, trunk.latency});
        longest_latency_ = std::max(longest_latency_, trunk.latency);
      }
    }
    LinkNumber next = 0;
    for (std::vector<Trunk>& trunks : trunks_) {
      first_links_.push_back(next);
      for (Trunk& trunk : trunks) trunk.first = std::exchange(next, next + trunk.links);
    }
    first_links_.push_back(next);
    find_pools();
    number_destinations();
    find_strides();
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
    return {trunk->to, trunk->first + index, trunk->rate, trunk->latency};
  }

  std::optional<Egress> drawn_way(SwitchId from, SwitchId leaf, std::uint64_t draw) const override {
    const auto ways = static_cast<std::uint64_t>(count_ways(from, leaf));
    if (ways == 0) return std::nullopt;
    return way(from, leaf, static_cast<int>(draw % ways));
  }

  int destination_of(Endpoint port) const override { return destinations_[patching_.index(port)]; }

  int dealt_index(SwitchId from, SwitchId leaf, int destination) const override {
    int turn = destination / strides_[from] % count_ways(from, leaf);
    for (int link = 0;; ++link) {
      int before = 0;
      for (const Trunk& trunk : trunks_[from]) {
        const int links = links_towards(leaf, from, trunk);
        if (link < links && turn-- == 0) return before + link;
        before += links;
      }
    }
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
    std::vector<std::size_t> heights(listed_.size());
    for (SwitchId id = 0; id < count(); ++id) {
      const bool meets_leaf =
          std::ranges::any_of(trunks_[id], [&](const Trunk& trunk) { return is_leaf(trunk.to); });
      heights[id] = is_leaf(id) ? 0 : meets_leaf ? 1 : 2;
    }
    std::vector<TierPorts> found{{"leaf", 0}, {"spine", 0}, {"core", 0}};
    for (SwitchId id = 0; id < count(); ++id) {
      TierPorts& tier = found[heights[id]];
      for (const Trunk& trunk : trunks_[id]) {
        used[id] += trunk.links;
        if (heights[trunk.to] > heights[id]) tier.links_up += trunk.links;
      }
      tier.ports = std::max(tier.ports, used[id]);
      ++tier.switches;
    }
    std::erase_if(found, [](const TierPorts& tier) { return tier.ports == 0; });
    return found;
  }

  Time longest_latency() const override { return longest_latency_; }

  std::string summary() const override {
    return fmt::format("{} switch{}", count(), count() == 1 ? "" : "es");
  }

  std::string details() const override {
    std::string text;
    for (const ListedSwitch& one : listed_) {
      std::vector<std::string> parts;
      for (const auto& [rail, nodes] : one.nodes_by_rail)
        parts.push_back(fmt::format("port {} of nodes {}", rail, to_string(nodes)));
      if (!one.nodes.empty() && one.nodes_by_rail.empty()) {
        parts.push_back((one.rails.empty() ? "" : "ports " + to_string(one.rails) + " of ") + "nodes " +
                        to_string(one.nodes));
      }
      for (const Trunk& trunk : one.below)
        parts.push_back(fmt::format("{} x {} to {}{}", trunk.links, to_bit_string(trunk.rate), name(trunk.to),
                                    trunk.latency > Time() ? ", " + to_string(trunk.latency) + " away" : ""));
      text += fmt::format("  {}: {}\n", one.name, fmt::join(parts, "; "));
    }
    return text;
  }

  std::string to_yaml() const override {
    std::string text = "  switches:\n";
    for (const ListedSwitch& one : listed_) {
      std::vector<std::string> fields;
      std::vector<std::string> below;
      std::vector<std::string> by_rail;
      for (const auto& [rail, nodes] : one.nodes_by_rail)
        by_rail.push_back(fmt::format("{}: [{}]", rail, to_string(nodes)));
      if (!by_rail.empty()) fields.push_back(fmt::format("nodes_by_rail: {{{}}}", fmt::join(by_rail, ", ")));
      if (!one.nodes.empty() && by_rail.empty())
        fields.push_back(fmt::format("nodes: [{}]", to_string(one.nodes)));
      if (!one.rails.empty()) fields.push_back(fmt::format("rails: [{}]", to_string(one.rails)));
      for (const Trunk& trunk : one.below)
        below.push_back(fmt::format("{}: {}", yaml_scalar(name(trunk.to)), trunk.links));
      if (!below.empty()) {
        fields.push_back(fmt::format("switches: {{{}}}, speed: {}", fmt::join(below, ", "),
                                     exact_bits(one.below[0].rate)));
        if (one.below[0].latency > Time()) fields.push_back("latency: " + to_string(one.below[0].latency));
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
    std::map<std::vector<std::tuple<SwitchId, int, Rate, Time>>, SwitchId> firsts;
    for (SwitchId id = 0; id < std::ssize(listed_); ++id) {
      std::vector<std::tuple<SwitchId, int, Rate, Time>> key;
      for (const Trunk& trunk : trunks_[id])
        key.emplace_back(trunk.to, trunk.links, trunk.rate, trunk.latency);
      std::ranges::sort(key);
      pools_.push_back(listed_[id].nodes.empty() ? firsts.try_emplace(key, id).first->second : id);
    }
  }

  void number_destinations() {
    std::vector<int> next(listed_.size());
    for (const std::optional<SwitchId>& leaf : patching_.leaves) {
      if (leaf) ++next[*leaf];
    }
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
    for (const std::optional<SwitchId>& leaf : patching_.leaves)
      destinations_.push_back(leaf ? next[*leaf]++ : 0);
  }

  /// A switch with n neighbours above it hands each of them every n-th of its destinations.
  void find_strides() {
    std::vector<int> heights(listed_.size(), unreached);
    std::vector<SwitchId> queue;
    for (SwitchId id = 0; id < std::ssize(listed_); ++id) {
      if (listed_[id].nodes.empty()) continue;
      heights[id] = 0;
      queue.push_back(id);
    }
    strides_.assign(listed_.size(), 1);
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const SwitchId id = queue[next];
      const auto leads_up = [&](const Trunk& trunk) { return heights[trunk.to] > heights[id]; };
      const std::int64_t stride = strides_[id] * std::ranges::count_if(trunks_[id], leads_up);
      for (const Trunk& trunk : trunks_[id]) {
        if (!leads_up(trunk) || heights[trunk.to] != unreached) continue;
        heights[trunk.to] = heights[id] + 1;
        strides_[trunk.to] = static_cast<int>(std::min<std::int64_t>(stride, std::ssize(destinations_)));
        queue.push_back(trunk.to);
      }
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
  std::vector<int> destinations_;  // by port
  std::vector<int> strides_;       // between the destinations that static routing sends through a switch
  std::vector<SwitchId> pools_;
  Time longest_latency_;
  std::vector<std::vector<int>> distances_;  // by leaf and switch
};

}  // namespace

std::shared_ptr<const Switches> make_switch_graph(std::vector<ListedSwitch> listed, Patching patching) {
  return std::make_shared<const SwitchGraph>(std::move(listed), std::move(patching));
}

}  // namespace collsim::inline hardware
