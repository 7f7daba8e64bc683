#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/hardware/cable_length.hpp"
#include "model/hardware/forest.hpp"
#include "model/hardware/smallest_tree.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

constexpr int most_switches = 1 << 22;

/// The whole number of links up from a switch that has `below` links' worth under it. Mends `ratio` to match.
int count_uplinks(double below, double& ratio, std::string_view tier, const Value& fabric,
                  Warnings& warnings) {
  const double wanted = below / ratio;
  if (wanted > most_parallel_links)
    fabric.fail(fmt::format("a {} would have {:.0f} links up, past the limit of {}", tier, wanted,
                            most_parallel_links));
  const int links = std::max(1, static_cast<int>(std::lround(wanted)));
  if (std::abs(links - wanted) > 1e-6) {
    warnings.add(fabric.where(),
                 fmt::format("{:.3g}:1 would give a {} {:.3g} links up; it gets {}, which is {:.3g}:1", ratio,
                             tier, wanted, links, below / links));
    ratio = below / links;
  }
  return links;
}

std::array<double, 2> read_ratios(const Value& fabric, int tiers) {
  std::array<double, 2> found{1, 1};
  const Value* ratios = fabric.find("oversubscription");
  if (ratios == nullptr) return found;
  if (ratios->items().empty() || std::ssize(ratios->items()) >= tiers)
    ratios->expected("one ratio for the leaves, and with three tiers perhaps a second for the spines");
  std::ranges::transform(ratios->items(), found.begin(), read_oversubscription);
  return found;
}

/// The most that any node sends into one plane.
Rate rate_into_plane(const Cluster& cluster, int planes) {
  Rate most;
  for (int type = 0; type < cluster.type_count(); ++type) {
    std::vector<Rate> sums(planes);
    const std::vector<Rate> rates = port_rates(cluster.type(type));
    for (std::size_t rail = 0; rail < rates.size(); ++rail)
      sums[rail % planes] = sums[rail % planes] + rates[rail];
    most = std::max(most, std::ranges::max(sums));
  }
  return most;
}

Sites read_sites(const Value& value, const Cluster& cluster, const TreeDemand& demand) {
  const Fields fields(value, site_keys());
  Sites sites{.count = fields.get<int>("count"),
              .speed = fields.stated<Rate>("speed").value_or(demand.wanted.speed)};
  sites.latency = read_cable_length(fields.at("distance"), /*or_time=*/true);
  sites.distance = trim(fields.at("distance").as_text());
  if (const int grain = sites.count * cluster.nodes_per_machine; cluster.nodes() % grain != 0) {
    value.fail(fmt::format("{} do not make {} equal sites{}; the nearest number that does is {}",
                           count_of(cluster.nodes(), "node"), sites.count,
                           cluster.nodes_per_machine > 1 ? " of whole NVLink domains" : "",
                           std::max((cluster.nodes() + grain / 2) / grain, 1) * grain));
  }
  const auto [at_leaves, at_spines] = demand.wanted.oversubscription;
  const double unblocked = ratio(rate_into_plane(cluster, demand.planes), sites.speed) * cluster.nodes() /
                           sites.count / (at_leaves * at_spines);
  sites.links = fields.stated<int>("links").value_or(
      static_cast<int>(std::clamp<double>(std::ceil(unblocked - 1e-9), 1, most_gpus)) * demand.planes);
  if (sites.links % demand.planes != 0)
    fields.at("links").expected(
        fmt::format("a multiple of the {} planes, each of which needs links of its own", demand.planes));
  return sites.count > 1 ? sites : Sites();
}

TreeDemand read_demand(const Fields& fields, const Cluster& cluster) {
  const NodePorts ports = survey_ports(cluster);
  TreeDemand demand{.planes = fields.get<int>("planes"),
                    .tiers = fields.stated<int>("tiers"),
                    .nodes_per_leaf = fields.stated<int>("nodes_per_leaf"),
                    .spines = fields.stated<int>("spines"),
                    .nodes_per_pod = fields.stated<int>("nodes_per_pod")};
  if (ports.rails % demand.planes != 0)
    fields.at("planes").expected(
        fmt::format("a number that divides a node's {}", count_of(ports.rails, "port")));
  if (demand.nodes_per_pod && demand.tiers == 2)
    fields.at("nodes_per_pod").fail("only a tree of three tiers has pods");
  if (demand.nodes_per_pod.value_or(0) % demand.nodes_per_leaf.value_or(1) != 0)
    fields.at("nodes_per_pod")
        .expected(fmt::format("a multiple of nodes_per_leaf, which is {}", demand.nodes_per_leaf.value()));
  demand.rails = ports.rails / demand.planes;

  FatTreeShape& shape = demand.wanted;
  shape.cabling = fields.get<Cabling>("wiring");
  shape.speed = fields.stated<Rate>("speed").value_or(ports.fastest);
  shape.latency = read_link_latency(fields.map()).value_or(Time());
  const bool is_derived = fields.has("ports") || !demand.nodes_per_leaf;
  shape.oversubscription =
      read_ratios(fields.map(), demand.tiers.value_or(demand.nodes_per_pod || is_derived ? 3 : 2));
  (shape.cabling == Cabling::rail ? shape.leaves_per_unit : shape.ports_per_node) = demand.rails;
  demand.links_a_node = ratio(
      shape.cabling == Cabling::rail ? ports.fastest : rate_into_plane(cluster, demand.planes), shape.speed);
  if (fields.has("sites")) demand.sites = read_sites(fields.at("sites"), cluster, demand);
  demand.nodes = cluster.nodes() / demand.sites.count;
  return demand;
}

/// With `nodes_per_leaf` and no `ports`, switches have as many ports as they need. The tree gets a third tier
/// unasked once the largest spine that is sold could not reach all leaves.
FatTreeShape stated_tree(const Fields& fields, const TreeDemand& demand, Warnings& warnings) {
  constexpr int leaves_of_a_usual_pod = 64;
  const Value& fabric = fields.map();
  FatTreeShape shape = demand.wanted;
  shape.nodes_per_leaf = demand.nodes_per_leaf.value();
  shape.units = shape.units_per_pod = static_cast<int>(ceil_div(demand.nodes, shape.nodes_per_leaf));
  const int uplinks = count_uplinks(demand.links_a_node * shape.nodes_per_leaf, shape.oversubscription[0],
                                    "leaf", fabric, warnings);
  shape.spines_per_pod = demand.spines.value_or(uplinks);
  if (uplinks % shape.spines_per_pod != 0)
    fields.at("spines").expected(
        fmt::format("a number that divides a leaf's {} up", count_of(uplinks, "link")));
  shape.links_per_spine = uplinks / shape.spines_per_pod;
  if (demand.tiers == 3 || demand.nodes_per_pod) {
    shape.units_per_pod = fields.get<int>("nodes_per_pod") / shape.nodes_per_leaf;
  } else if (!demand.tiers && !demand.spines && shape.leaves() > most_ports_of_a_chassis) {
    shape.units_per_pod = std::max(1, leaves_of_a_usual_pod / shape.leaves_per_unit);
  } else {
    return shape;
  }
  shape.tiers = 3;
  const double below = 1.0 * shape.units_per_pod * shape.leaves_per_unit * shape.links_per_spine;
  shape.cores_per_row = count_uplinks(below, shape.oversubscription[1], "spine", fabric, warnings);
  return shape;
}

[[noreturn]] void refuse(const Value& fabric, const TreeDemand& demand) {
  const std::vector<std::string> nearest = nearest_trees(demand);
  fabric.fail(fmt::format("no fat tree of {}-port switches joins {} as stated{}", demand.upper_ports,
                          count_of(demand.nodes * demand.sites.count, "node"),
                          nearest.empty() ? ""
                                          : fmt::format("; the nearest that can be built has `{}`",
                                                        fmt::join(nearest, "`, or `"))));
}

FatTreeShape tree_of_ports(const Value& fabric, TreeDemand demand, int ports) {
  demand.upper_ports = demand.leaf_ports = ports;
  const std::optional<FatTreeShape> shape = smallest_tree(demand);
  if (!shape) refuse(fabric, demand);
  return *shape;
}

/// As most are built, and alike for any number of nodes: half of a usual switch's ports lead down, and the
/// nodes of an NVLink domain share their leaves. Switches that do not suffice are larger.
FatTreeShape usual_tree(const Value& fabric, TreeDemand demand, int domain) {
  constexpr int ports_down = usual_switch_ports / 2;
  if (const auto smallest = smallest_tree(demand); smallest && smallest->tiers == 1) return *smallest;
  const int domains = std::max(ports_down / demand.wanted.ports_per_node / domain, 1);
  const int on_leaf = std::min(domains * domain, demand.nodes);
  demand.nodes_per_leaf = std::gcd(on_leaf, demand.nodes_per_pod.value_or(on_leaf));
  demand.leaf_ports = most_ports_of_a_chassis;
  TreeDemand in_two = demand;
  in_two.tiers = 2;
  if (!demand.nodes_per_pod && demand.tiers.value_or(demand.spines || smallest_tree(in_two) ? 2 : 3) == 3)
    demand.nodes_per_pod = on_leaf * std::max(ports_down / demand.wanted.leaves_per_unit, 1);
  if (!demand.nodes_per_pod) demand.tiers = 2;
  for (;; demand.upper_ports = std::min(2 * demand.upper_ports, most_ports_of_a_chassis)) {
    if (const std::optional<FatTreeShape> shape = smallest_tree(demand)) return *shape;
    if (demand.upper_ports == most_ports_of_a_chassis) refuse(fabric, demand);
  }
}

void warn_of_idle_keys(const Value& fabric, const FatTreeShape& shape, Warnings& warnings) {
  const Value* ratios = fabric.find("oversubscription");
  if (shape.tiers == 2 && ratios != nullptr && ratios->items().size() > 1)
    warnings.add(ratios->where(),
                 "the second ratio has no effect, as two tiers suffice; `tiers: 3` asks for a third");
  for (const char* key : {"oversubscription", "wiring", "length", "latency"}) {
    if (shape.tiers == 1 && fabric.has(key))
      warnings.add(fabric.at(key).where(),
                   "has no effect, as one switch has room for all the ports; nodes_per_leaf makes a tree");
  }
}

}  // namespace

std::shared_ptr<const Switches> read_fat_tree(const Value& fabric, const Cluster& cluster,
                                              Warnings& warnings) {
  const Fields fields(fabric, fabric_keys());
  const TreeDemand demand = read_demand(fields, cluster);
  const FatTreeShape shape = fields.has("ports")     ? tree_of_ports(fabric, demand, fields.get<int>("ports"))
                             : demand.nodes_per_leaf ? stated_tree(fields, demand, warnings)
                                                     : usual_tree(fabric, demand, cluster.nodes_per_machine);
  const int trees = demand.planes * demand.sites.count;
  if (shape.switches() * trees > most_switches)
    fabric.fail(fmt::format("this tree is past the limit of {} switches", most_switches));
  const double pairs_of_sites = demand.sites.count * (demand.sites.count - 1) / 2.0;
  check_link_count(static_cast<double>(shape.links()) * trees + pairs_of_sites * demand.sites.links, fabric);
  warn_of_idle_keys(fabric, shape, warnings);
  auto switches = make_forest(shape, demand.planes, demand.sites, demand.nodes);
  if (const std::optional<std::string> oversized = describe_oversized(switches->ports());
      oversized && !fields.has("ports"))
    warnings.add(fabric.where(),
                 *oversized + ". The times are for such switches; `ports` derives a tree of smaller ones");
  return switches;
}

}  // namespace collsim::inline hardware
