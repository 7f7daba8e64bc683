#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <array>
#include <cctype>
#include <map>
#include <tuple>

#include "model/base/unit_text.hpp"
#include "model/hardware/describe.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

std::string dot_string(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    switch (letter) {
      case '"': result += "\\\""; break;
      case '\\': result += "\\\\"; break;
      case '\n': result += "\\n"; break;
      // Graphviz expands entities in labels.
      case '&': result += "&amp;"; break;
      // Graphviz copies control characters into SVG, which forbids them.
      default: result += std::iscntrl(static_cast<unsigned char>(letter)) != 0 ? ' ' : letter;
    }
  }
  return result + '"';
}

/// A label reads better narrow.
std::string stacked(const std::string& text) { return boost::replace_all_copy(text, ", ", "\n"); }

std::string node_line(const Device& device, int id) {
  // In the order of Device::part.
  static constexpr std::array colors{"#c9e7a6", "#bcd7f2", "#e8e8e8", "#8fcb5a", "#fbd9a5", "#fdeed6"};
  return fmt::format("  d{} [label={}, fillcolor=\"{}\"];\n", id,
                     dot_string(device.name + "\n" + stacked(describe_device(device))),
                     colors.at(device.part.index()));
}

std::string edge_line(const Machine& machine, const Link& link, int first_id) {
  const bool joins_gpus = machine.devices[link.b].is<Gpu>();  // a mesh has no room for more than a rate
  const std::string label = dot_string(joins_gpus ? describe_rate(link.rate) : stacked(describe_link(link)));
  // Graphviz draws the first end above the second, and the NVLink switch belongs at the bottom.
  if (link.kind == LinkKind::nvlink) {
    return fmt::format("  d{} -- d{} [label={}, color=\"#4c8c1e\", fontcolor=\"#4c8c1e\", constraint={}];\n",
                       first_id + link.a, first_id + link.b, label, !joins_gpus);
  }
  const bool joins_equals = link.kind == LinkKind::cpu_link;
  return fmt::format("  d{} -- d{} [label={}{}];\n", first_id + link.b, first_id + link.a, label,
                     joins_equals ? ", constraint=false" : "");
}

std::string machine_lines(const Machine& machine, int first_id) {
  std::string text;
  for (DeviceId id = 0; id < std::ssize(machine.devices); ++id)
    text += node_line(machine.devices[id], first_id + id);
  for (const Link& link : machine.links) text += edge_line(machine, link, first_id);
  return text;
}

std::string boxed(std::string_view id, const std::string& label, const std::string& lines) {
  return fmt::format("  subgraph cluster_{} {{\n  label={};\n{}  }}\n", id, dot_string(label), lines);
}

std::map<SwitchId, IndexRanges> nodes_by_leaf(const Cluster& cluster) {
  const int rails = survey_ports(cluster).rails;
  std::map<SwitchId, IndexRanges> found;
  for (int node = 0; node < cluster.nodes(); ++node) {
    for (int rail = 0; rail < rails; ++rail) {
      const std::optional<SwitchId> leaf = cluster.fabric->switches().leaf_of({node, rail});
      if (!leaf) continue;
      IndexRanges& ranges = found[*leaf];
      if (ranges.empty() || ranges.back().last < node - 1) ranges.push_back({node, node});
      ranges.back().last = node;
    }
  }
  return found;
}

/// A large fabric shows each pool as one box.
std::string fabric_lines(const Cluster& cluster) {
  constexpr int most_drawn = 32;
  const Switches& switches = cluster.fabric->switches();
  const bool pooled = switches.count() > most_drawn;
  const auto box_of = [&](SwitchId id) { return pooled ? switches.pool_of(id) : id; };
  const std::map<SwitchId, IndexRanges> nodes = nodes_by_leaf(cluster);
  std::string text;
  std::map<std::tuple<SwitchId, SwitchId, Rate>, int> links;
  for (SwitchId id = 0; id < switches.count(); ++id) {
    for (const Trunk& trunk : switches.trunks(id)) {
      if (trunk.to < id) links[{box_of(id), box_of(trunk.to), trunk.rate}] += trunk.links;
    }
    if (box_of(id) != id) continue;
    const std::string label = (pooled ? switches.pool_name(id) : switches.name(id)) +
                              (nodes.contains(id) ? "\nnodes " + to_string(nodes.at(id)) : "");
    text += fmt::format("  s{} [label={}, fillcolor=\"#e3d3f0\"];\n", id, dot_string(label));
  }
  for (const auto& [ends, count] : links) {
    const auto& [upper, lower, rate] = ends;
    text += fmt::format("  s{} -- s{} [label=\"{} x {}\"];\n", upper, lower, count, to_bit_string(rate));
  }
  return text;
}

}  // namespace

std::string to_dot(const Cluster& cluster) {
  std::string text = fmt::format(
      "graph topology {{\n"
      "  graph [label={}, labelloc=t, fontname=Helvetica];\n"
      "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11];\n"
      "  edge [fontname=Helvetica, fontsize=9];\n",
      dot_string(cluster.name));
  if (cluster.type_count() == 1 && !cluster.fabric) return text + machine_lines(cluster.machine, 0) + "}\n";
  int first_id = 0;
  for (int number = 0; number < cluster.type_count(); ++number) {
    const Cluster& type = cluster.type(number);
    const IndexRanges nodes = nodes_of_type(cluster, number);
    if (nodes.empty()) continue;
    text += boxed(std::to_string(number), type.name + ", nodes " + to_string(nodes),
                  machine_lines(type.machine, first_id));
    first_id += static_cast<int>(type.machine.devices.size());
  }
  if (cluster.fabric) text += boxed("fabric", cluster.fabric->summary(), fabric_lines(cluster));
  return text + "}\n";
}

}  // namespace collsim::inline hardware
