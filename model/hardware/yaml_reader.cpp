#include <fmt/core.h>

#include "model/hardware/blueprint.hpp"
#include "model/hardware/keys.hpp"
#include "model/hardware/network.hpp"
#include "model/hardware/source.hpp"
#include "model/hardware/yaml_parts.hpp"

namespace collsim::inline hardware {
namespace {

using namespace yaml_parts;

constexpr std::array<std::string_view, 3> device_kinds{"gpu", "nic", "switch"};

Value optional_value(const Value& map, std::string_view key) {
  const Value* value = map.find(key);
  return value != nullptr ? *value : Value(Value::Kind::null, map.where());
}

std::string name_of(const Fields& item) { return item.stated<std::string>("name").value_or(""); }

/// The bare word `gpu` is short for `{gpu}`.
Value as_device_map(const Value& item) {
  if (item.is_map()) return item;
  return map_with(std::string(device_kinds.at(item.as_index(device_kinds))),
                  {Value::Kind::null, item.where()});
}

const KeyType& keys_of_device(const Value& item) {
  if (item.has("switch")) return switch_device_keys();
  if (item.has("gpu")) return gpu_device_keys();
  if (item.has("nic")) return nic_device_keys(item.has("ports"));
  const std::string first_key = item.entries().empty() ? "" : item.entries().front().key();
  item.fail("a device needs a key that says what it is: " + list_accepted(first_key, device_kinds));
}

class Reader {
 public:
  Reader(const Value& topology, const Value& network, Warnings& warnings)
      : topology_(topology, topology_keys()),
        network_(network),
        warnings_(warnings),
        pcie_(read_default_pcie()) {
    // A slip is an error even if no node uses it.
    read_cpu(optional_value(topology_.map(), "cpu"), pcie_.generation);
  }

  Blueprint run() && {
    check_one_layout();
    if (const Value* gpus = topology_.find("gpus")) {
      add_plain_host(gpus->where());
    } else if (const Value* hosts = topology_.find("hosts")) {
      for (const Value& item : read_items(*hosts, topology_.type("hosts"), "hosts"))
        add_host({item, host_keys()});
    } else {
      add_host(topology_);
    }
    if (const Value* nvlink = topology_.find("nvlink")) read_nvlinks(*nvlink, blueprint_, warnings_);
    return std::move(blueprint_);
  }

 private:
  Wire read_default_pcie() const {
    const Value* gpu = topology_.find("gpu");
    const GpuModel* model = gpu != nullptr ? read_gpu(*gpu).model : nullptr;
    const Value* generation = topology_.find("pcie_gen");
    Wire wire = pcie_of(topology_.map(), Wire::pcie(model != nullptr ? model->pcie_generation : 4, 16));
    if (generation == nullptr) return wire;
    wire = Wire::pcie(topology_.get<int>("pcie_gen"), wire.lanes);
    if (model != nullptr && wire.generation > model->pcie_generation) {
      warnings_.add(generation->where(),
                    fmt::format("gen{} is modelled, as asked, but a real {} stops at gen{}", wire.generation,
                                model->name, model->pcie_generation));
    }
    return wire;
  }

  void check_one_layout() const {
    const bool has_tree = topology_.has("numa_nodes") || topology_.has("hosts");
    if (!has_tree && !topology_.has("gpus"))
      topology_.map().fail("no GPUs are described; expected 'preset', 'file', 'gpus' or 'numa_nodes'");
    const auto refuse = [&](std::string_view key, bool is_misplaced, const std::string& why) {
      if (is_misplaced && topology_.has(key)) topology_.at(key).fail(why);
    };
    refuse("gpus", has_tree,
           "this topology places each of its GPUs under numa_nodes; to use fewer, set job.gpus_per_node");
    refuse("numa_nodes", topology_.has("hosts"), "with 'hosts', each host has its own numa_nodes");
    refuse("sockets", has_tree, "this goes with 'gpus'; here numa_nodes lists the sockets");
    refuse("side_links", !topology_.has("numa_nodes"),
           "this goes beside the numa_nodes that holds its switches");
  }

  Host& host() { return blueprint_.hosts.back(); }

  void start_host() {
    first_rank_ += next_.gpu;
    next_ = {};
    blueprint_.hosts.emplace_back();
  }

  /// Every GPU on a root port of its own.
  void add_plain_host(const Location& where) {
    start_host();
    const int gpus = topology_.get<int>("gpus");
    const int sockets = topology_.stated<int>("sockets", gpus).value_or(gpus >= 4 ? 2 : 1);
    const Value defaults(Value::Kind::map, where);
    for (int socket = 0; socket < sockets; ++socket) {
      const PartId cpu = add_cpu({defaults, numa_node_keys()});
      while (next_.gpu * sockets < (socket + 1) * gpus) add_gpu({defaults, gpu_device_keys()}, cpu);
    }
  }

  void add_host(const Fields& value) {
    start_host();
    const Value& nodes = value.at("numa_nodes");
    for (const Value& item : nodes.items()) {
      const Fields node(item, numa_node_keys());
      for (int copy = 0; copy < node.get<int>("count"); ++copy) {
        const PartId cpu = add_cpu(node);
        if (const Value* devices = node.find("devices")) add_devices(*devices, cpu);
      }
    }
    if (next_.gpu == 0)
      nodes.fail("there is no GPU; list one under a node's devices, as in 'devices: [gpu]'");
    if (const Value* links = value.find("side_links")) {
      for (const Value& ends : links->items()) add_side_link(ends);
    }
  }

  PartId add_cpu(const Fields& item) {
    Part part =
        read_cpu(refine_model(optional_value(topology_.map(), "cpu"), optional_value(item.map(), "cpu")),
                 pcie_.generation);
    part.as<Cpu>().numa_id = item.stated<int>("id").value_or(next_.numa_node++);
    part.where = item.map().where();
    part.name = name_of(item);
    return host().add(std::move(part));
  }

  void add_devices(const Value& list, PartId parent) {
    if (list.is_null()) list.expected("a list of devices, such as [gpu, nic]");
    for (const Value& listed : list.items()) {
      const Value map = as_device_map(listed);
      const Fields item(map, keys_of_device(map));
      for (int copy = 0; copy < item.get<int>("count"); ++copy) add_device(item, parent);
    }
  }

  void add_device(const Fields& item, PartId parent) {
    if (item.has("gpu")) return add_gpu(item, parent);
    if (item.has("nic")) return add_nic(item, parent);
    add_devices(item.at("switch"), host().add({PcieSwitch{}, parent, pcie_of(item.map(), pcie_),
                                               item.map().where(), name_of(item)}));
  }

  static Wire pcie_of(const Value& item, const Wire& general) {
    const Value* pcie = item.find("pcie");
    return pcie != nullptr ? read_pcie(*pcie, general) : general;
  }

  void add_gpu(const Fields& item, PartId parent) {
    GpuSpec spec =
        read_gpu(refine_model(optional_value(topology_.map(), "gpu"), optional_value(item.map(), "gpu")));
    spec.gpu.index = item.stated<int>("index").value_or(next_.gpu++);
    spec.gpu.rank = item.stated<int>("rank").value_or(first_rank_ + spec.gpu.index);
    blueprint_.geforce = blueprint_.geforce || (spec.model != nullptr && spec.model->geforce);
    host().add({spec.gpu, parent, pcie_of(item.map(), pcie_), item.map().where(), name_of(item), spec.c2c});
  }

  void add_nic(const Fields& item, PartId parent) {
    const Value* ports = item.find("ports");
    if (!item.at("nic").is_null()) {
      item.at("nic").expected("no value here, as in {nic, count: 2, speed: 400Gb/s}");
    }
    const Value* pcie = item.find("pcie");
    const bool is_virtual = pcie != nullptr && is_none(*pcie);
    if (is_virtual && !host().parts[parent].is<Cpu>()) pcie->fail("a NIC on a switch needs a PCIe link");
    const Wire uplink = is_virtual ? Wire{} : pcie_of(item.map(), pcie_of(network_, pcie_));
    const PartId card = host().add({Nic{}, parent, uplink, item.map().where()});
    if (ports == nullptr) return add_port(item, card, 1);
    int number = 0;
    for (const Value& port : read_items(*ports, item.type("ports"), "ports"))
      add_port({port, port_keys()}, card, ++number);
  }

  void add_port(const Fields& item, PartId card, int number) {
    const auto setting = [&](std::string_view key) {
      return item.has(key) ? item.find(key) : network_.find(key);
    };
    const Value* speed = setting("speed");
    if (speed == nullptr)
      item.map().fail("this NIC has no speed; give it one, or set network.speed, as in 400Gb/s");
    const Value* gdr = setting("gdr");
    Port port{
        .index = item.stated<int>("index").value_or(next_.port++),
        .number = item.stated<int>("port").value_or(number),
        .gdr = gdr != nullptr ? gdr->as_bool() : gdr_by_default(read_network_kind(network_, Network().kind))};
    item.read("guid", port.guid);
    item.read("latency", port.stated_latency);
    host().add({port, card, {LinkKind::port, speed->as_rate()}, item.map().where(), name_of(item)});
  }

  void add_side_link(const Value& ends) {
    if (ends.items().size() != 2) ends.expected("the names of two switches, as in [left, right]");
    const auto find_switch = [&](const Value& name) {
      for (const PartId id : host().all<PcieSwitch>()) {
        if (host().parts[id].name == name.as_text()) return id;
      }
      name.expected("the name given to a switch of this host");
    };
    const std::pair link(find_switch(ends.items()[0]), find_switch(ends.items()[1]));
    if (link.first == link.second) ends.fail("a side link cannot join a switch to itself");
    host().side_links.push_back(link);
  }

  struct Counters {
    int numa_node = 0;
    int gpu = 0;
    int port = 0;
  };

  Fields topology_;
  const Value& network_;
  Warnings& warnings_;
  Wire pcie_;
  Blueprint blueprint_;
  Counters next_;       // on the current host
  int first_rank_ = 0;  // of the current host
};

}  // namespace

Blueprint read_yaml_hardware(const Value& topology, const Value& network, Warnings& warnings) {
  return Reader(topology, network, warnings).run();
}

}  // namespace collsim::inline hardware
