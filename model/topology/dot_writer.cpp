#include <fmt/core.h>

#include <array>

#include "model/topology/describe.hpp"
#include "model/topology/wording.hpp"

namespace collsim {
namespace {

std::string dot_string(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    switch (letter) {
      case '"': result += "\\\""; break;
      case '\\': result += "\\\\"; break;
      case '\n': result += "\\n"; break;
      case '&': result += "&amp;"; break;  // Graphviz expands entities in labels
      default: result += letter;
    }
  }
  return result + '"';
}

/// A label reads better narrow.
std::string stacked(std::string text) {
  for (std::size_t at = text.find(", "); at != std::string::npos; at = text.find(", ", at))
    text.replace(at, 2, "\n");
  return text;
}

std::string node_line(const Device& device, DeviceId id) {
  // In the order of Device::part.
  static constexpr std::array colors{"#c9e7a6", "#bcd7f2", "#e8e8e8", "#8fcb5a", "#fbd9a5", "#fdeed6"};
  return fmt::format("  d{} [label={}, fillcolor=\"{}\"];\n", id,
                     dot_string(device.name + "\n" + stacked(describe_device(device))),
                     colors.at(device.part.index()));
}

std::string edge_line(const Machine& machine, const Link& link) {
  const bool joins_gpus = machine.devices[link.b].is<Gpu>();  // a mesh has no room for more than a rate
  const std::string label = dot_string(joins_gpus ? describe_rate(link.rate) : stacked(describe_link(link)));
  // Graphviz draws the first end above the second, and the NVLink switch belongs at the bottom.
  if (link.kind == LinkKind::nvlink) {
    return fmt::format("  d{} -- d{} [label={}, color=\"#4c8c1e\", fontcolor=\"#4c8c1e\", constraint={}];\n",
                       link.a, link.b, label, !joins_gpus);
  }
  const bool joins_equals = link.kind == LinkKind::cpu_link;
  return fmt::format("  d{} -- d{} [label={}{}];\n", link.b, link.a, label,
                     joins_equals ? ", constraint=false" : "");
}

}  // namespace

std::string to_dot(const Cluster& cluster) {
  const Machine& machine = cluster.machine;
  std::string text = fmt::format(
      "graph topology {{\n"
      "  graph [label={}, labelloc=t, fontname=Helvetica];\n"
      "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11];\n"
      "  edge [fontname=Helvetica, fontsize=9];\n",
      dot_string(cluster.name));
  for (DeviceId id = 0; id < std::ssize(machine.devices); ++id) text += node_line(machine.devices[id], id);
  for (const Link& link : machine.links) text += edge_line(machine, link);
  return text + "}\n";
}

}  // namespace collsim
