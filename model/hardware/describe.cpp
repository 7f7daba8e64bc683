#include "model/hardware/describe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/hardware/fabric.hpp"
#include "model/hardware/nvlink_wiring.hpp"
#include "model/hardware/tree.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

struct Row {
  std::string branch;
  int width;  // of the branch on the screen, which is not its size in bytes
  std::string device;
  std::string link;
};

void add_rows(const Machine& machine, const PciTree& tree, DeviceId id, const std::string& indent, int depth,
              std::vector<Row>& rows) {
  const Device& device = machine.devices[id];
  const Link* uplink = tree.uplink(id);
  const bool is_last = uplink == nullptr || tree.children(uplink->b).back() == id;
  Row row{device.name, 3 * depth + static_cast<int>(device.name.size()), describe_device(device)};
  if (uplink != nullptr) {
    row.branch = indent + (is_last ? "└─ " : "├─ ") + device.name;
    row.link = describe_link(*uplink);
  }
  if (const Link* c2c = tree.c2c(id)) row.link += "; " + describe_link(*c2c);
  rows.push_back(std::move(row));
  const std::string deeper = uplink == nullptr ? "" : indent + (is_last ? "   " : "│  ");
  for (const DeviceId child : tree.children(id)) add_rows(machine, tree, child, deeper, depth + 1, rows);
}

/// The nodes of an NVLink domain are alike, so the first stands for them all.
bool is_shown(const Cluster& cluster, DeviceId device) {
  return cluster.nodes_per_machine == 1 || cluster.machine.devices[device].host == 0;
}

std::string device_tree(const Cluster& cluster) {
  const PciTree tree(cluster.machine);
  std::vector<Row> rows;
  for (const DeviceId cpu : cluster.machine.all<Cpu>()) {
    if (is_shown(cluster, cpu)) add_rows(cluster.machine, tree, cpu, "", 0, rows);
  }
  int branch_width = 0;
  std::size_t device_width = 0;
  for (const Row& row : rows) {
    branch_width = std::max(branch_width, row.width);
    if (!row.link.empty()) device_width = std::max(device_width, row.device.size());
  }
  std::string text;
  for (const Row& row : rows) {
    const std::string line = fmt::format("{}{:{}}{:{}}  {}", row.branch, "", branch_width - row.width + 2,
                                         row.device, device_width, row.link);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string links_between_branches(const Cluster& cluster) {
  const Machine& machine = cluster.machine;
  std::set<Rate> socket_rates;
  std::string side_links;
  for (const Link& link : machine.links) {
    if (link.kind == LinkKind::cpu_link) socket_rates.insert(link.rate);
    if (is_side_link(machine, link) && is_shown(cluster, link.a)) {
      side_links +=
          fmt::format("Side link: {} to {}\n", machine.devices[link.a].name, machine.devices[link.b].name);
    }
  }
  if (socket_rates.empty()) return side_links;
  const std::string up_to = socket_rates.size() > 1 ? " to " + describe_rate(*socket_rates.rbegin()) : "";
  return fmt::format("Between NUMA nodes: {}{}\n{}", describe_rate(*socket_rates.begin()), up_to, side_links);
}

std::string nvlink_matrix(const NvLinkWiring& wiring) {
  const auto cell = [](const auto& links, const auto& key) {
    return links.contains(key) ? std::to_string(links.at(key)->lanes) : ".";
  };
  const Link& any = wiring.pairs.empty() ? *wiring.to_switch.begin()->second : *wiring.pairs.begin()->second;
  std::string text =
      fmt::format("NVLinks between ranks, {} each:\n    ", describe_rate(any.rate / any.lanes));
  for (int peer = 0; peer < wiring.gpus; ++peer) text += fmt::format("{:>4}", peer);
  text += wiring.to_switch.empty() ? "\n" : "  switch\n";
  for (int rank = 0; rank < wiring.gpus; ++rank) {
    text += fmt::format("{:>4}", rank);
    for (int peer = 0; peer < wiring.gpus; ++peer) {
      text += fmt::format("{:>4}", cell(wiring.pairs, std::pair<int, int>(std::minmax(rank, peer))));
    }
    text += wiring.to_switch.empty() ? "\n" : fmt::format("{:>8}\n", cell(wiring.to_switch, rank));
  }
  return text;
}

std::string nvlink_text(const Cluster& cluster) {
  const NvLinkWiring wiring(cluster.machine, cluster.gpus_per_node());
  if (wiring.pairs.empty() && wiring.to_switch.empty()) return "NVLink: none\n";
  if (const Link* link = wiring.uniform_switch(); link != nullptr && wiring.pairs.empty()) {
    return fmt::format("NVLink: from each GPU to the switch, {}\n", describe_link(*link));
  }
  if (const Link* link = wiring.uniform_mesh(); link != nullptr && wiring.to_switch.empty()) {
    return fmt::format("NVLink: between each pair of GPUs, {}\n", describe_link(*link));
  }
  return nvlink_matrix(wiring);
}

std::string network_text(const Cluster& cluster) {
  if (cluster.machine.all<Port>().empty()) return "Network: no NIC\n";
  const Network& network = cluster.network;
  return fmt::format("Network: {}{}{}{}\n", name_of(network.kind), cluster.loopback ? " over loopback" : "",
                     network.sharp ? ", SHARP" : "",
                     network.fuse_nearby ? ", the NICs beside a GPU fused" : "");
}

std::string heading(const Cluster& type, const IndexRanges& ranges) {
  const TopologySummary summary = summarize(type);
  const int share = type.nodes_per_machine;
  const int nodes = total_size(ranges);
  std::string text = type.name + (type.description.empty() ? "" : ": " + type.description) + "\n";
  text += fmt::format("{}{} of {}, {} and {}", count_of(nodes, "node"),
                      nodes < type.nodes() ? " (" + to_string(ranges) + ")" : "",
                      count_of(summary.gpus / share, "GPU"), count_of(summary.nics / share, "network port"),
                      count_of(summary.numa_nodes / share, "NUMA node"));
  if (summary.hosts > share) text += fmt::format(", on {} hosts", summary.hosts);
  if (share > 1) text += fmt::format(", in {} of {} nodes", count_of(nodes / share, "NVLink domain"), share);
  return text + ".\n";
}

}  // namespace

TopologySummary summarize(const Cluster& cluster) {
  const Machine& machine = cluster.machine;
  std::set<std::pair<int, int>> ports;
  std::set<int> hosts;
  for (const Device& device : machine.devices) {
    hosts.insert(device.host);
    if (device.is<Port>()) ports.emplace(device.host, device.as<Port>().index);
  }
  TopologySummary summary{.gpus = static_cast<int>(machine.all<Gpu>().size()),
                          .nics = static_cast<int>(ports.size()),
                          .numa_nodes = static_cast<int>(machine.all<Cpu>().size()),
                          .hosts = static_cast<int>(hosts.size())};
  std::vector<int> nvlinks(machine.devices.size());
  for (const Link& link : machine.links) {
    if (link.kind != LinkKind::nvlink) continue;
    for (const DeviceId end : {link.a, link.b}) nvlinks[end] += link.lanes;
  }
  std::set<int> link_counts;
  for (const DeviceId gpu : machine.all<Gpu>()) link_counts.insert(nvlinks[gpu]);
  if (link_counts.size() == 1) summary.nvlinks_per_gpu = *link_counts.begin();
  return summary;
}

IndexRanges nodes_of_type(const Cluster& cluster, int type) {
  IndexRanges ranges;
  for (int first = 0, end = 0; first < cluster.machines; first = end) {
    end = cluster.end_of_run(first);
    if (cluster.type_of(first) == type)
      ranges.push_back({first * cluster.nodes_per_machine, end * cluster.nodes_per_machine - 1});
  }
  return ranges;
}

std::string to_tree_text(const Cluster& cluster) {
  std::string text;
  for (int number = 0; number < cluster.type_count(); ++number) {
    const Cluster& type = cluster.type(number);
    const IndexRanges nodes = nodes_of_type(cluster, number);
    if (nodes.empty()) continue;
    text += text.empty()
                ? heading(type, nodes) + "Rates are nominal, and those of links are for each direction.\n"
                : "\n" + heading(type, nodes);
    text += fmt::format("\n{}\n{}{}{}{}", device_tree(type), links_between_branches(type), nvlink_text(type),
                        type.p2p ? "" : "Peer-to-peer: off\n", network_text(type));
  }
  if (!cluster.fabric) return text;
  return text + fmt::format("\nFabric: {}\n{}Switch ports: {}\n", cluster.fabric->summary(),
                            cluster.fabric->switches().details(), cluster.fabric->ports_summary());
}

}  // namespace collsim::inline hardware
