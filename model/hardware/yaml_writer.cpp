#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/catalog.hpp"
#include "model/hardware/describe.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/nvlink_wiring.hpp"
#include "model/hardware/platform.hpp"
#include "model/hardware/tree.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

constexpr std::size_t widest_line = 100;

using YamlLines = std::vector<std::string>;  // each "key: value", or a bare key

std::string flow_map(const YamlLines& fields) { return fmt::format("{{{}}}", fmt::join(fields, ", ")); }

/// A map in a list, one of whose keys may hold a list of its own.
struct Item {
  YamlLines fields;
  std::string list_key;
  std::vector<Item> list;
  int count = 1;

  bool operator==(const Item&) const = default;

  YamlLines counted_fields() const {
    YamlLines all = fields;
    if (count > 1) all.push_back(fmt::format("count: {}", count));
    return all;
  }
};

std::string flow(const Item& item) {
  YamlLines fields = item.counted_fields();
  if (!item.list.empty()) {
    YamlLines inner;
    for (const Item& child : item.list) inner.push_back(flow(child));
    fields.push_back(fmt::format("{}: [{}]", item.list_key, fmt::join(inner, ", ")));
  }
  const bool is_bare_word = fields.size() == 1 && fields[0].find(':') == std::string::npos;
  return is_bare_word ? fields[0] : flow_map(fields);
}

std::string block(const std::vector<Item>& list, const std::string& indent) {
  std::string text;
  for (const Item& item : list) {
    const std::string line = indent + "- " + flow(item);
    if (item.list.empty() || line.size() <= widest_line) {
      text += line + "\n";
      continue;
    }
    YamlLines lines = item.counted_fields();
    for (std::string& field : lines) field += field.find(':') == std::string::npos ? ":" : "";
    lines.push_back(item.list_key + ":");
    text += fmt::format("{}- {}\n{}", indent, fmt::join(lines, "\n" + indent + "  "),
                        block(item.list, indent + "    "));
  }
  return text;
}

void append_or_count(std::vector<Item>& list, Item item) {
  if (!list.empty()) {
    item.count = list.back().count;
    if (item == list.back()) {
      ++list.back().count;
      return;
    }
  }
  item.count = 1;
  list.push_back(std::move(item));
}

/// The rounded spelling if it reads back as the very same rate.
std::string exact(Rate rate, const std::string& rounded) {
  return parse_rate(rounded) == rate ? rounded : fmt::format("{}B/s", rate.bytes_per_second());
}
std::string exact_bytes(Rate rate) { return exact(rate, to_string(rate)); }

std::string pcie_text(const Link& link) {
  return link.kind == LinkKind::pcie ? fmt::format("gen{} x{}", link.generation, link.lanes) : "none";
}

class Writer {
 public:
  explicit Writer(const Cluster& cluster) : cluster_(cluster), machine_(cluster.machine), tree_(machine_) {
    const std::vector<DeviceId> gpus = machine_.all<Gpu>();
    const std::vector<DeviceId> ports = machine_.all<Port>();
    common_gpu_ = common(gpus, &Writer::gpu_spec);
    common_cpu_ = common(machine_.all<Cpu>(), &Writer::cpu_spec);
    pcie_ = pcie_text(*tree_.uplink(gpus.front()));
    if (!ports.empty()) first_port_ = ports.front();
    for (const Link& link : machine_.links) {
      if (is_side_link(machine_, link)) side_linked_.insert({link.a, link.b});
    }
  }

  std::string whole() && {
    std::string text = "format: 1\n" + names();
    if (cluster_.nodes() > 1) text += fmt::format("nodes: {}\n", cluster_.nodes());
    if (cluster_.loopback) text += "loopback: true\n";
    text += hardware(shared_network_fields());
    if (!cluster_.costs.is_null()) text += fmt::format("costs: {}\n", to_flow_yaml(cluster_.costs));
    return text;
  }

  std::string as_node_type() && { return names() + hardware({}); }

 private:
  using Spec = std::string (Writer::*)(DeviceId) const;

  std::string names() const {
    std::string text = fmt::format("name: {}\n", yaml_scalar(cluster_.name));
    if (cluster_.description.empty()) return text;
    return text + fmt::format("description: {}\n", yaml_scalar(cluster_.description));
  }

  std::string hardware(const YamlLines& shared_network) {
    std::string text;
    if (cluster_.nodes_per_domain > 1)
      text += fmt::format("nodes_per_domain: {}\n", cluster_.nodes_per_domain);
    if (common_gpu_) text += fmt::format("gpu: {}\n", *common_gpu_);
    text += fmt::format("p2p: {}\nnvlink: {}\n", cluster_.p2p, nvlink_spec());
    if (common_cpu_) text += fmt::format("cpu: {}\n", *common_cpu_);
    return text + fmt::format("pcie: {}\n{}network: {}\n", pcie_, hosts_text(), network_spec(shared_network));
  }

  std::optional<std::string> common(const std::vector<DeviceId>& devices, Spec spec) const {
    std::set<std::string> specs;
    for (const DeviceId device : devices) specs.insert((this->*spec)(device));
    return specs.size() == 1 ? std::optional(*specs.begin()) : std::nullopt;
  }

  std::string gpu_spec(DeviceId id) const {
    const Gpu& gpu = machine_.devices[id].as<Gpu>();
    const GpuModel* model = find_gpu_model(gpu.model);
    YamlLines fields{model != nullptr ? "model: " + gpu.model
                                      : fmt::format("compute_capability: {}", gpu.compute_capability)};
    if (gpu.gdr != (model == nullptr || !model->geforce)) fields.push_back(fmt::format("gdr: {}", gpu.gdr));
    if (const Link* c2c = tree_.c2c(id)) fields.push_back("c2c: " + exact_bytes(c2c->rate));
    return model != nullptr && fields.size() == 1 ? gpu.model : flow_map(fields);
  }

  std::string cpu_spec(DeviceId id) const {
    const Cpu& cpu = machine_.devices[id].as<Cpu>();
    const CpuModel& model = nearest_cpu_model(cpu.vendor, cpu.family, cpu.model);
    YamlLines fields{fmt::format("model: {}", model.name)};
    if (cpu.family != model.family) fields.push_back(fmt::format("family_id: {}", cpu.family));
    if (cpu.model != model.model) fields.push_back(fmt::format("model_id: {}", cpu.model));
    const Cpu usual = model.numa_node(cpu.per_socket);
    if (cpu.per_socket > 1) fields.push_back(fmt::format("numa_per_socket: {}", cpu.per_socket));
    if (cpu.cores != usual.cores) fields.push_back(fmt::format("cores: {}", cpu.cores));
    if (cpu.memory != usual.memory) fields.push_back("memory: " + exact_bytes(cpu.memory));
    Rate fastest;
    for (const Link& link : machine_.links) {
      if (link.kind == LinkKind::cpu_link && (link.a == id || link.b == id))
        fastest = std::max(fastest, link.rate);
    }
    if (fastest != Rate() && fastest != model.link()) fields.push_back("link: " + exact_bytes(fastest));
    return fields.size() == 1 ? std::string(model.name) : flow_map(fields);
  }

  std::string nvlink_spec() const {
    const NvLinkWiring wiring(machine_, cluster_.gpus_per_node());
    YamlLines fields;
    YamlLines pairs;
    if (const Link* link = wiring.uniform_switch()) {
      fields.push_back(fmt::format("switch: {}", link->lanes));
    } else {
      for (const auto& [rank, own] : wiring.to_switch)
        pairs.push_back(fmt::format("{}-switch: {}", rank, own->lanes));
    }
    if (const Link* link = wiring.uniform_mesh()) {
      fields.push_back(fmt::format("mesh: {}", link->lanes));
    } else {
      for (const auto& [ranks, own] : wiring.pairs) {
        pairs.push_back(fmt::format("{}-{}: {}", ranks.first, ranks.second, own->lanes));
      }
    }
    if (!pairs.empty()) fields.push_back("pairs: " + flow_map(pairs));
    const auto unusual = std::ranges::find_if(machine_.links, [&](const Link& link) {
      return link.kind == LinkKind::nvlink &&
             link.rate != default_nvlink_rate(machine_, link.a, link.b) * link.lanes;
    });
    if (unusual != machine_.links.end())
      fields.push_back("rate: " + exact_bytes(unusual->rate / unusual->lanes));
    return fields.empty() ? "none" : flow_map(fields);
  }

  std::string network_spec(const YamlLines& shared) const {
    const Network& network = cluster_.network;
    YamlLines fields{fmt::format("kind: {}", name_of(network.kind))};
    if (first_port_) {
      fields.push_back("speed: " + exact_bits(tree_.uplink(*first_port_)->rate));
      fields.push_back(fmt::format("gdr: {}", machine_.devices[*first_port_].as<Port>().gdr));
    }
    fields.insert(fields.end(), shared.begin(), shared.end());
    if (network.fuse_nearby || network.kind == NetworkKind::efa) {
      fields.push_back(fmt::format("fuse: {}", network.fuse_nearby));
    }
    return flow_map(fields);
  }

  /// What holds for the nodes of every type.
  YamlLines shared_network_fields() const {
    const Network& network = cluster_.network;
    YamlLines fields;
    if (network.vendor != NicVendor::other) {
      fields.push_back(
          fmt::format("vendor: {}", nic_vendor_names.at(static_cast<std::size_t>(network.vendor))));
    }
    if (has_plugins(network.kind))
      fields.push_back("plugin: " + (network.plugin.empty() ? "none" : network.plugin));
    if (!network.plugin_version.empty())
      fields.push_back(fmt::format("plugin_version: \"{}\"", network.plugin_version));
    const TcpPath& tcp = network.tcp;
    if (tcp.mtu != TcpPath().mtu) fields.push_back(fmt::format("mtu: {}", tcp.mtu.count()));
    if (tcp.window != TcpPath().window) fields.push_back("window: " + to_string(tcp.window));
    if (network.round_trip) fields.push_back(fmt::format("rtt: {}us", network.round_trip->us()));
    if (tcp.flow_cap) fields.push_back("flow_cap: " + exact_bits(*tcp.flow_cap));
    if (tcp.loss > 0) fields.push_back(fmt::format("loss: {}", tcp.loss));
    if (network.sharp) fields.emplace_back("sharp: true");
    return fields;
  }

  std::string hosts_text() {
    const int hosts = summarize(cluster_).hosts / cluster_.nodes_per_machine;
    if (hosts == 1) return host_text(0, "");
    std::string text = "hosts:\n";
    for (int host = 0; host < hosts; ++host) text += "  - " + host_text(host, "    ");
    return text;
  }

  /// Every line but the first starts with `indent`.
  std::string host_text(int host, const std::string& indent) {
    first_rank_ += next_.gpu;
    next_ = {};
    std::vector<Item> nodes;
    for (const DeviceId cpu : machine_.all<Cpu>()) {
      if (machine_.devices[cpu].host == host) append_or_count(nodes, item_of(cpu));
    }
    YamlLines side_links;
    for (const Link& link : machine_.links) {
      if (!is_side_link(machine_, link) || machine_.devices[link.a].host != host) continue;
      side_links.push_back(
          fmt::format("[{}, {}]", yaml_scalar(local_name(link.a)), yaml_scalar(local_name(link.b))));
    }
    std::string text = "numa_nodes:\n" + block(nodes, indent + "  ");
    if (!side_links.empty()) text += fmt::format("{}side_links: [{}]\n", indent, fmt::join(side_links, ", "));
    return text;
  }

  std::string local_name(DeviceId id) const {
    const Device& device = machine_.devices[id];
    const bool is_prefixed = machine_.devices[machine_.all<Cpu>().back()].host > 0;
    return is_prefixed ? device.name.substr(host_prefix(device.host).size()) : device.name;
  }

  Item item_of(DeviceId id) {
    const Device& device = machine_.devices[id];
    Item item;
    if (device.is<Gpu>()) item.fields.push_back(common_gpu_ ? "gpu" : "gpu: " + gpu_spec(id));
    if (device.is<Nic>()) item.fields.emplace_back("nic");
    if (device.is<Cpu>() && !common_cpu_) item.fields.push_back("cpu: " + cpu_spec(id));
    if (const std::string name = local_name(id);
        name != next_.names.next(device) || side_linked_.contains(id)) {
      item.fields.push_back("name: " + yaml_scalar(name));
    }
    if (!device.is<Cpu>() && !device.is<Port>() && pcie_text(*tree_.uplink(id)) != pcie_) {
      item.fields.push_back("pcie: " + pcie_text(*tree_.uplink(id)));
    }
    add_numbers(id, item.fields);

    item.list_key = device.is<Cpu>() ? "devices" : device.is<Nic>() ? "ports" : "switch";
    for (const DeviceId child : tree_.children(id)) {
      Item below = item_of(child);
      if (!device.is<Nic>()) {
        append_or_count(item.list, std::move(below));
      } else if (tree_.children(id).size() > 1) {
        item.list.push_back(std::move(below));
      } else {
        item.fields.insert(item.fields.end(), below.fields.begin(), below.fields.end());
      }
    }
    return item;
  }

  /// Writes only what differs from the reader's defaults.
  void add_numbers(DeviceId id, YamlLines& fields) {
    const auto add = [&](std::string_view key, const auto& value, const auto& by_default) {
      if (value != by_default) fields.push_back(fmt::format("{}: {}", key, value));
    };
    const auto& part = machine_.devices[id].part;
    if (const auto* cpu = std::get_if<Cpu>(&part)) {
      add("id", cpu->numa_id, next_.numa_node++);
    } else if (const auto* gpu = std::get_if<Gpu>(&part)) {
      add("index", gpu->index, next_.gpu++);
      add("rank", gpu->rank, first_rank_ + gpu->index);
    } else if (const auto* port = std::get_if<Port>(&part)) {
      const std::vector<DeviceId>& on_card = tree_.children(tree_.uplink(id)->b);
      add("speed", exact_bits(tree_.uplink(id)->rate), exact_bits(tree_.uplink(first_port_.value())->rate));
      add("gdr", port->gdr, machine_.devices[first_port_.value()].as<Port>().gdr);
      add("index", port->index, next_.port++);
      add("port", port->number, std::ranges::find(on_card, id) - on_card.begin() + 1);
      add("guid", yaml_scalar(port->guid), yaml_scalar(""));
      add("latency", fmt::format("{}us", port->stated_latency.us()), fmt::format("{}us", 0.0));
    }
  }

  struct Counters {
    DefaultNames names;
    int numa_node = 0;
    int gpu = 0;
    int port = 0;
  };

  const Cluster& cluster_;
  const Machine& machine_;
  PciTree tree_;
  std::optional<std::string> common_gpu_;
  std::optional<std::string> common_cpu_;
  std::string pcie_;
  std::optional<DeviceId> first_port_;  // sets the network's speed and gdr
  std::set<DeviceId> side_linked_;
  Counters next_;       // on the current host
  int first_rank_ = 0;  // of the current host
};

}  // namespace

std::string exact_bits(Rate rate) { return exact(rate, to_bit_string(rate)); }

std::string to_yaml(const Cluster& cluster) {
  std::string text = Writer(cluster).whole();
  std::string types;
  for (int type = 1; type < cluster.type_count(); ++type) {
    const IndexRanges nodes = nodes_of_type(cluster, type);
    if (nodes.empty()) continue;
    types += fmt::format("  - at: [{}]\n", to_string(nodes));
    std::istringstream lines(Writer(cluster.type(type)).as_node_type());
    for (std::string line; std::getline(lines, line);) types += "    " + line + "\n";
  }
  if (!types.empty()) text += "node_types:\n" + types;
  if (cluster.fabric) return text + cluster.fabric->to_yaml();
  return outgrows_one_switch(cluster) ? text + "fabric: none\n" : text;
}

}  // namespace collsim::inline hardware
