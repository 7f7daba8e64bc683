#include "model/hardware/graph.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/filtered_graph.hpp>
#include <boost/pending/queue.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <tuple>

#include "model/hardware/tree.hpp"

namespace collsim::inline hardware {
namespace {

using Adjacency =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Crossing>;
using Edge = Adjacency::edge_descriptor;
using Vertex = Adjacency::vertex_descriptor;

}  // namespace

struct MachineGraph::Graph {
  enum class Medium { nvlink, host };

  const Machine& machine;
  PciTree tree;
  Adjacency adjacency;
  /// Every machine of a cluster asks for the same few paths. By medium and ends.
  mutable std::map<std::tuple<Medium, DeviceId, DeviceId>, std::optional<Path>> known;
  mutable std::mutex knowing;

  explicit Graph(const Machine& source) : machine(source), tree(source), adjacency(source.devices.size()) {
    for (LinkId id = 0; id < std::ssize(machine.links); ++id) {
      const Link& link = machine.links[id];
      boost::add_edge(link.a, link.b, Crossing{id, true}, adjacency);
      boost::add_edge(link.b, link.a, Crossing{id, false}, adjacency);
    }
  }

  std::optional<Path> find(Medium medium, DeviceId from, DeviceId to,
                           const std::function<bool(const Link&)>& usable) const {
    const std::scoped_lock lock(knowing);
    const auto [entry, is_new] = known.try_emplace({medium, from, to});
    if (is_new) entry->second = search(from, to, usable);
    return entry->second;
  }

  /// From a device up to its NUMA node.
  Path ascent(DeviceId device) const {
    Path path;
    for (const Link* link = tree.uplink(device); link != nullptr; link = tree.uplink(link->b))
      path.push_back({static_cast<LinkId>(link - machine.links.data()), true});
    return path;
  }

  /// Whether ACS turns away a path that PCIe switches alone would carry.
  bool is_redirected(DeviceId from, const Path& path) const {
    const Link* root_port = tree.uplink(tree.root_port_device(from));
    return root_port != nullptr && root_port->acs && !path.empty() &&
           std::ranges::none_of(path, [&](Crossing crossing) {
             return machine.devices[machine.links[crossing.link].b].is<Cpu>();
           });
  }

  /// The path with the fewest hops among those whose every link is usable.
  std::optional<Path> search(DeviceId from, DeviceId to,
                             const std::function<bool(const Link&)>& usable) const {
    const std::function<bool(Edge)> keep = [&](Edge edge) {
      return usable(machine.links[adjacency[edge].link]);
    };
    std::vector<Edge> arrivals(machine.devices.size());
    std::vector<boost::default_color_type> colors(machine.devices.size(), boost::white_color);
    boost::queue<Vertex> queue;
    boost::breadth_first_visit(
        boost::make_filtered_graph(adjacency, keep), static_cast<Vertex>(from), queue,
        boost::make_bfs_visitor(boost::record_edge_predecessors(arrivals.data(), boost::on_tree_edge())),
        colors.data());
    if (colors[to] == boost::white_color) return std::nullopt;

    Path path;
    for (DeviceId at = to; at != from; at = static_cast<DeviceId>(boost::source(arrivals[at], adjacency))) {
      path.push_back(adjacency[arrivals[at]]);
    }
    std::ranges::reverse(path);
    return path;
  }
};

MachineGraph::MachineGraph(const Machine& machine) : graph_(std::make_unique<const Graph>(machine)) {}
MachineGraph::~MachineGraph() = default;

std::optional<Path> MachineGraph::nvlink_path(DeviceId from, DeviceId to) const {
  const auto on_the_way = [&](DeviceId device) {
    return device == from || device == to || graph_->machine.devices[device].is<NvSwitch>();
  };
  return graph_->find(Graph::Medium::nvlink, from, to, [&](const Link& link) {
    return link.kind == LinkKind::nvlink && on_the_way(link.a) && on_the_way(link.b);
  });
}

std::optional<Path> MachineGraph::host_path(DeviceId from, DeviceId to) const {
  const Machine& machine = graph_->machine;
  const PciTree& tree = graph_->tree;
  const bool under_one_switch = tree.root_port_device(from) == tree.root_port_device(to);
  const bool ends_at_cpu = machine.devices[from].is<Cpu>() || machine.devices[to].is<Cpu>();
  std::optional<Path> direct = graph_->find(Graph::Medium::host, from, to, [&](const Link& link) {
    if (link.kind == LinkKind::nvlink) return false;
    if (is_side_link(machine, link)) return !ends_at_cpu;
    // Leaving each GPU only one of its two links also keeps paths from passing through it.
    if (tree.c2c(link.a) != nullptr) return (link.kind == LinkKind::pcie) == under_one_switch;
    return true;
  });
  if (!direct || !graph_->is_redirected(from, *direct)) return direct;

  Path detour = graph_->ascent(from);
  const Path between = host_path(cpu_of(from), cpu_of(to)).value();
  detour.insert(detour.end(), between.begin(), between.end());
  const Path back = graph_->ascent(to);
  for (auto step = back.rbegin(); step != back.rend(); ++step) detour.push_back({step->link, false});
  return detour;
}

DeviceId MachineGraph::cpu_of(DeviceId device) const {
  const Link* root_port = graph_->tree.uplink(graph_->tree.root_port_device(device));
  return root_port == nullptr ? device : root_port->b;
}

}  // namespace collsim::inline hardware
