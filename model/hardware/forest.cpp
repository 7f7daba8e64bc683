#include "model/hardware/forest.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/describe.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

/// The trees follow each other, plane by plane and then site by site.
class Forest final : public Switches {
 public:
  Forest(const FatTreeShape& shape, int planes, Sites sites, int nodes_per_site)
      : tree_(shape),
        size_(tree_.count()),
        planes_(planes),
        sites_(std::move(sites)),
        nodes_per_site_(nodes_per_site),
        gateways_(std::min(sites_.links / planes, shape.tops())),
        first_links_{0} {
    for (SwitchId id = 0; id < size_; ++id)
      first_links_.push_back(first_links_.back() + links_in_tree(id) + long_links(id) * (sites_.count - 1));
  }

  int count() const override { return size_ * planes_ * sites_.count; }
  bool is_leaf(SwitchId id) const override { return tree_.is_leaf(id % size_); }

  std::string name(SwitchId id) const override {
    const Place at = place_of(id);
    return (sites_.count > 1 ? fmt::format("site{}-", at.site) : "") +
           (planes_ > 1 ? fmt::format("plane{}-", at.plane) : "") + tree_.name(at.id);
  }

  std::vector<Trunk> trunks(SwitchId id) const override {
    const Place at = place_of(id);
    std::vector<Trunk> found = tree_.trunks(at.id);
    for (Trunk& trunk : found) {
      trunk.to += id - at.id;
      trunk.first += first_link(id) - tree_.first_link(at.id);
    }
    for (int site = 0; site < sites_.count && long_links(at.id) > 0; ++site) {
      if (site == at.site) continue;
      const Egress first = way_to_site(id, site, 0);
      found.push_back({first.to, long_links(at.id), first.rate, first.link, first.latency});
    }
    return found;
  }

  LinkNumber first_link(SwitchId id) const override {
    return id / size_ * first_links_.back() + first_links_[id % size_];
  }

  std::optional<SwitchId> leaf_of(Endpoint port) const override {
    return id_of({port.node / nodes_per_site_, port.rail % planes_, tree_.leaf_of(in_tree(port)).value()});
  }

  int count_ways(SwitchId from, SwitchId leaf) const override {
    const Place at = place_of(from);
    const Place to = place_of(leaf);
    if (at.plane != to.plane) return 0;
    if (at.site == to.site) return tree_.count_ways(at.id, to.id);
    return tree_.place_on_top(at.id) ? long_links(at.id) : tree_.count_ways_up(at.id, gateways_);
  }

  Egress way(SwitchId from, SwitchId leaf, int index) const override {
    const Place at = place_of(from);
    const Place to = place_of(leaf);
    if (at.site != to.site && tree_.place_on_top(at.id)) return way_to_site(from, to.site, index);
    Egress found = at.site == to.site ? tree_.way(at.id, to.id, index) : tree_.way_up(at.id, index);
    found.to += from - at.id;
    found.link += first_link(from) - tree_.first_link(at.id);
    return found;
  }

  std::optional<Egress> drawn_way(SwitchId from, SwitchId leaf, std::uint64_t draw) const override {
    const auto ways = static_cast<std::uint64_t>(count_ways(from, leaf));
    if (ways == 0) return std::nullopt;
    return way(from, leaf, static_cast<int>(draw % ways));
  }

  int destination_of(Endpoint port) const override { return tree_.destination_of(in_tree(port)); }

  int dealt_index(SwitchId from, SwitchId leaf, int destination) const override {
    const Place at = place_of(from);
    const Place to = place_of(leaf);
    if (at.site == to.site) return tree_.dealt_index(at.id, to.id, destination);
    const int rows = std::min(gateways_, tree_.shape().spines_per_pod);
    if (tree_.place_on_top(at.id)) return destination / gateways_ % long_links(at.id);
    const int ways = count_ways(from, leaf);
    const int turn = tree_.is_leaf(at.id) ? destination : destination / rows;
    const int links = tree_.is_leaf(at.id) ? tree_.shape().links_per_spine : tree_.shape().links_per_core;
    return turn % (ways / links) * links + turn / (ways / links) % links;
  }

  std::shared_ptr<const Switches> rerouted(
      const std::function<bool(SwitchId, const Trunk&)>& /*is_dead*/) const override {
    return nullptr;
  }

  SwitchId pool_of(SwitchId id) const override { return id - id % size_ + tree_.pool_of(id % size_); }

  std::string pool_name(SwitchId id) const override {
    const Place at = place_of(id);
    if (tree_.is_leaf(at.id)) return name(id);
    return tree_.pool_name(at.id) + (planes_ > 1 ? fmt::format(" of plane {}", at.plane) : "") +
           (sites_.count > 1 ? fmt::format(" at site {}", at.site) : "");
  }

  std::pair<int, int> scatter_key(int node) const override {
    const auto [on_leaf, leaf] = tree_.scatter_key(node % nodes_per_site_);
    return {on_leaf, leaf * sites_.count + node / nodes_per_site_};
  }

  /// The nodes at the edges of a site are not like the rest.
  std::vector<Tier> tiers() const override { return sites_.count > 1 ? std::vector<Tier>() : tree_.tiers(); }

  std::vector<TierPorts> ports() const override {
    std::vector<TierPorts> found =
        tree_.shape().tier_ports(ports_to_other_sites(tree_.shape(), planes_, sites_));
    for (TierPorts& tier : found) {
      tier.switches *= planes_ * sites_.count;
      tier.links_up *= planes_ * sites_.count;
    }
    return found;
  }

  int planes() const override { return planes_; }
  Sites sites() const override { return sites_; }
  Time longest_latency() const override { return std::max(tree_.longest_latency(), sites_.latency); }

  std::string summary() const override {
    std::string text = tree_.summary();
    if (planes_ > 1) text += fmt::format(", on each of {} planes", planes_);
    if (sites_.count == 1) return text;
    return text + fmt::format(", at each of {} sites that are {} apart and joined by {}", sites_.count,
                              sites_.distance, count_of(sites_.links, "link"));
  }

  std::string details() const override {
    std::string text = fmt::format("  There are {} trees like this one, whose switches have names like {}.\n",
                                   planes_ * sites_.count, name(count() - size_));
    if (planes_ > 1) text += fmt::format("  Port i of a node is port i / {0} on plane i mod {0}.\n", planes_);
    if (sites_.count > 1) {
      text += fmt::format(
          "  Node i is node i mod {0} at site i / {0}.\n  {1} of {2} join each two sites, and add {3} each "
          "way.\n"
          "  Each leads from a top switch to its twin, as from {4} to {5}.\n",
          nodes_per_site_, count_of(sites_.links, "link"), to_bit_string(sites_.speed),
          to_string(sites_.latency), name(first_gateway()), name(id_of({1, 0, first_gateway()})));
    }
    return text + tree_.details();
  }

  std::string to_yaml() const override {
    std::string text = tree_.to_yaml();
    if (planes_ > 1) text += fmt::format("  planes: {}\n", planes_);
    if (sites_.count == 1) return text;
    return text + fmt::format("  sites: {{count: {}, distance: {}, links: {}, speed: {}}}\n", sites_.count,
                              yaml_scalar(sites_.distance), sites_.links, exact_bits(sites_.speed));
  }

 private:
  struct Place {
    int site;
    int plane;
    SwitchId id;  // in its tree
  };

  Place place_of(SwitchId id) const { return {id / size_ / planes_, id / size_ % planes_, id % size_}; }
  SwitchId id_of(const Place& at) const { return (at.site * planes_ + at.plane) * size_ + at.id; }
  Endpoint in_tree(Endpoint port) const { return {port.node % nodes_per_site_, port.rail / planes_}; }
  int links_in_tree(SwitchId id) const { return tree_.first_link(id + 1) - tree_.first_link(id); }

  SwitchId first_gateway() const { return size_ - tree_.shape().tops(); }

  /// From a switch of a tree to its twin at each other site.
  int long_links(SwitchId id) const {
    const std::optional<int> place = tree_.place_on_top(id);
    if (!place || *place >= gateways_) return 0;
    const int of_plane = sites_.links / planes_;
    return of_plane / gateways_ + (*place < of_plane % gateways_ ? 1 : 0);
  }

  Egress way_to_site(SwitchId from, int site, int index) const {
    const Place at = place_of(from);
    const int trunk = site > at.site ? site - 1 : site;
    return {id_of({site, at.plane, at.id}),
            first_link(from) + links_in_tree(at.id) + trunk * long_links(at.id) + index, sites_.speed,
            sites_.latency};
  }

  FatTree tree_;
  int size_;  // of one tree, in switches
  int planes_;
  Sites sites_;
  int nodes_per_site_;
  int gateways_;                         // the top switches that have links to other sites
  std::vector<LinkNumber> first_links_;  // in the first tree
};

}  // namespace

std::shared_ptr<const Switches> make_forest(const FatTreeShape& shape, int planes, const Sites& sites,
                                            int nodes_per_site) {
  if (planes == 1 && sites.count == 1) return std::make_shared<const FatTree>(shape);
  return std::make_shared<const Forest>(shape, planes, sites, nodes_per_site);
}

int ports_to_other_sites(const FatTreeShape& shape, int planes, const Sites& sites) {
  return static_cast<int>(ceil_div(sites.links / planes, shape.tops())) * (sites.count - 1);
}

}  // namespace collsim::inline hardware
