#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/hardware/fat_tree.hpp"
#include "model/hardware/keys.hpp"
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

void read_ratios(const Value& fabric, FatTreeShape& shape) {
  const Value* ratios = fabric.find("oversubscription");
  if (ratios == nullptr) return;
  if (ratios->items().empty() || std::ssize(ratios->items()) >= shape.tiers)
    ratios->expected("one ratio for the leaves, and with three tiers perhaps a second for the spines");
  std::ranges::transform(ratios->items(), shape.oversubscription.begin(), read_oversubscription);
}

/// Half of a usual leaf's ports lead down, and the nodes of an NVLink domain share their leaves.
int usual_nodes_per_leaf(const Cluster& cluster, int ports_per_node) {
  const int domains = usual_switch_ports / 2 / ports_per_node / cluster.nodes_per_machine;
  return std::max(domains, 1) * cluster.nodes_per_machine;
}

/// Left to the defaults, a tree gets a third tier once a spine could not reach all its leaves. Over leaves of
/// the usual size, spines are of that size too; over others, they may be the largest that are sold.
bool outgrows_two_tiers(const Value& fabric, const FatTreeShape& shape) {
  const int spine_ports = fabric.has("nodes_per_leaf") ? most_ports_of_a_chassis : usual_switch_ports;
  return !fabric.has("tiers") && !fabric.has("spines") &&
         std::int64_t{shape.units} * shape.leaves_per_unit > spine_ports;
}

void read_pods(const Fields& fields, FatTreeShape& shape, Warnings& warnings) {
  const Value& fabric = fields.map();
  if (shape.tiers == 3) {
    const int nodes = fields.get<int>("nodes_per_pod");
    if (nodes % shape.nodes_per_leaf != 0)
      fields.at("nodes_per_pod")
          .expected(fmt::format("a multiple of nodes_per_leaf, which is {}", shape.nodes_per_leaf));
    shape.units_per_pod = nodes / shape.nodes_per_leaf;
  } else if (const Value* pod = fabric.find("nodes_per_pod")) {
    pod->fail("only a tree of three tiers has pods");
  } else if (outgrows_two_tiers(fabric, shape)) {
    const int leaves_per_pod = (fabric.has("nodes_per_leaf") ? 128 : usual_switch_ports) / 2;  // of a spine
    shape.tiers = 3;
    shape.units_per_pod = std::max(1, leaves_per_pod / shape.leaves_per_unit);
  } else {
    shape.units_per_pod = shape.units;
    return;
  }
  const double below = 1.0 * shape.units_per_pod * shape.leaves_per_unit * shape.links_per_spine;
  shape.cores_per_plane = count_uplinks(below, shape.oversubscription[1], "spine", fabric, warnings);
}

}  // namespace

std::shared_ptr<const Switches> read_fat_tree(const Value& fabric, const Cluster& cluster,
                                              Warnings& warnings) {
  const NodePorts ports = survey_ports(cluster);
  const Fields fields(fabric, fabric_keys());
  FatTreeShape shape;
  shape.tiers = fields.stated<int>("tiers").value_or(fields.has("nodes_per_pod") ? 3 : 2);
  shape.cabling = fields.get<Cabling>("wiring");
  shape.nodes_per_leaf =
      fields.stated<int>("nodes_per_leaf")
          .value_or(usual_nodes_per_leaf(cluster, shape.cabling == Cabling::rail ? 1 : ports.rails));
  shape.speed = fields.stated<Rate>("speed").value_or(ports.fastest);
  read_ratios(fabric, shape);
  shape.units = static_cast<int>(ceil_div(cluster.nodes(), shape.nodes_per_leaf));

  Rate from_node = ports.fastest;
  if (shape.cabling == Cabling::rail) {
    shape.leaves_per_unit = ports.rails;
  } else {
    shape.ports_per_node = ports.rails;
    for (int type = 0; type < cluster.type_count(); ++type) {
      const std::vector<Rate> rates = port_rates(cluster.type(type));
      from_node = std::max(from_node, std::accumulate(rates.begin(), rates.end(), Rate()));
    }
  }
  const int uplinks = count_uplinks(ratio(from_node, shape.speed) * shape.nodes_per_leaf,
                                    shape.oversubscription[0], "leaf", fabric, warnings);
  shape.spines_per_pod = fields.stated<int>("spines").value_or(uplinks);
  if (uplinks % shape.spines_per_pod != 0)
    fields.at("spines").expected(
        fmt::format("a number that divides a leaf's {} up", count_of(uplinks, "link")));
  shape.links_per_spine = uplinks / shape.spines_per_pod;
  read_pods(fields, shape, warnings);
  if (shape.spines_per_pod * (ceil_div(shape.units, shape.units_per_pod) + shape.cores_per_plane) >
      most_switches)
    fabric.fail(fmt::format("this tree is past the limit of {} switches", most_switches));
  const auto pods = static_cast<double>(ceil_div(shape.units, shape.units_per_pod));
  check_link_count(1.0 * shape.units * shape.leaves_per_unit * uplinks +
                       pods * shape.spines_per_pod * shape.cores_per_plane,
                   fabric);
  auto tree = make_fat_tree(shape);
  if (const std::optional<std::string> oversized = describe_oversized(tree->ports())) {
    warnings.add(
        fabric.where(),
        *oversized + ". The times are for such switches; nodes_per_leaf and nodes_per_pod make them smaller");
  }
  return tree;
}

}  // namespace collsim::inline hardware
