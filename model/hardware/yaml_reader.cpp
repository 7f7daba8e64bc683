#include "model/hardware/yaml_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/hardware/network.hpp"
#include "model/hardware/source.hpp"
#include "model/hardware/yaml_parts.hpp"

namespace collsim::inline hardware {
namespace {

using namespace yaml_parts;

constexpr std::array<std::string_view, 3> device_kinds{"gpu", "nic", "switch"};
constexpr int most_copies = 256;

Value optional_value(const Value& map, std::string_view key) {
  const Value* value = map.find(key);
  return value != nullptr ? *value : Value(Value::Kind::null, map.where());
}

int optional_int(const Value& map, std::string_view key, int otherwise, int least = 0,
                 int most = largest_number) {
  const Value* value = map.find(key);
  return value != nullptr ? value->as_int(least, most) : otherwise;
}

int count_of(const Value& item) { return optional_int(item, "count", 1, 1, most_copies); }

std::string name_of(const Value& item) {
  const Value* name = item.find("name");
  return name != nullptr ? name->as_text() : "";
}

/// The bare word `gpu` is short for `{gpu}`.
Value as_device_map(const Value& item) {
  if (item.is_map()) return item;
  Value map(Value::Kind::map, item.where());
  map.put(std::string(device_kinds.at(item.as_index(device_kinds))), Value(Value::Kind::null, item.where()));
  return map;
}

class Reader {
 public:
  Reader(const Value& topology, const Value& network, Warnings& warnings)
      : topology_(topology), network_(network), warnings_(warnings), pcie_(read_default_pcie()) {
    // A slip is an error even if no node uses it.
    read_cpu(optional_value(topology_, "cpu"), pcie_.generation);
  }

  Blueprint run() && {
    check_one_layout();
    if (const Value* gpus = topology_.find("gpus")) {
      add_plain_host(*gpus);
    } else if (const Value* hosts = topology_.find("hosts")) {
      if (std::ssize(hosts->items()) > Blueprint::most_hosts) {
        hosts->fail(fmt::format("the list is past the limit of {} hosts", Blueprint::most_hosts));
      }
      for (const Value& item : hosts->items()) {
        item.allow_keys({"numa_nodes", "side_links"});
        add_host(item);
      }
      if (hosts->items().empty()) hosts->fail("the list is empty");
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
    const Value* stated = topology_.find("pcie");
    const Value* generation = topology_.find("pcie_gen");
    Wire wire = Wire::pcie(model != nullptr ? model->pcie_generation : 4, 16);
    if (stated != nullptr) wire = read_pcie(*stated, wire);
    if (generation == nullptr) return wire;
    wire = Wire::pcie(generation->as_int(1, newest_pcie_generation), wire.lanes);
    if (model != nullptr && wire.generation > model->pcie_generation) {
      warnings_.add(generation->where(),
                    fmt::format("gen{} is modelled, as asked, but a real {} stops at gen{}", wire.generation,
                                model->name, model->pcie_generation));
    }
    return wire;
  }

  void check_one_layout() const {
    const Value* gpus = topology_.find("gpus");
    const Value* tree = topology_.find("numa_nodes");
    const Value* hosts = topology_.find("hosts");
    if (gpus == nullptr && tree == nullptr && hosts == nullptr) {
      topology_.fail("no GPUs are described; expected 'preset', 'file', 'gpus' or 'numa_nodes'");
    }
    if (gpus != nullptr && (tree != nullptr || hosts != nullptr)) {
      gpus->fail(
          "this topology places each of its GPUs under numa_nodes; to use fewer, set job.gpus_per_node");
    }
    if (tree != nullptr && hosts != nullptr) tree->fail("with 'hosts', each host has its own numa_nodes");
    if (const Value* sockets = topology_.find("sockets"); sockets != nullptr && gpus == nullptr) {
      sockets->fail("this goes with 'gpus'; here numa_nodes lists the sockets");
    }
    if (const Value* links = topology_.find("side_links"); links != nullptr && tree == nullptr) {
      links->fail("this goes beside the numa_nodes that holds its switches");
    }
  }

  Host& host() { return blueprint_.hosts.back(); }

  void start_host() {
    first_rank_ += next_.gpu;
    next_ = {};
    blueprint_.hosts.emplace_back();
  }

  /// Every GPU on a root port of its own.
  void add_plain_host(const Value& count) {
    start_host();
    const int gpus = count.as_int(1, 64);
    const int sockets = optional_int(topology_, "sockets", gpus >= 4 ? 2 : 1, 1, gpus);
    const Value defaults(Value::Kind::map, count.where());
    for (int socket = 0; socket < sockets; ++socket) {
      const PartId cpu = add_cpu(defaults);
      while (next_.gpu * sockets < (socket + 1) * gpus) add_gpu(defaults, cpu);
    }
  }

  void add_host(const Value& value) {
    start_host();
    const Value& nodes = value.at("numa_nodes");
    for (const Value& node : nodes.items()) {
      node.allow_keys({"count", "devices", "cpu", "id", "name"});
      for (int copy = 0; copy < count_of(node); ++copy) {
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

  PartId add_cpu(const Value& item) {
    Part part = read_cpu(refine_model(optional_value(topology_, "cpu"), optional_value(item, "cpu")),
                         pcie_.generation);
    std::get<Cpu>(part.what).numa_id = optional_int(item, "id", next_.numa_node++, -1);
    part.where = item.where();
    part.name = name_of(item);
    return host().add(std::move(part));
  }

  void add_devices(const Value& list, PartId parent) {
    if (list.is_null()) list.expected("a list of devices, such as [gpu, nic]");
    for (const Value& listed : list.items()) {
      const Value item = as_device_map(listed);
      for (int copy = 0; copy < count_of(item); ++copy) add_device(item, parent);
    }
  }

  void add_device(const Value& item, PartId parent) {
    if (const Value* below = item.find("switch")) {
      item.allow_keys({"switch", "count", "name", "pcie"});
      add_devices(*below,
                  host().add({PcieSwitch{}, parent, pcie_of(item, pcie_), item.where(), name_of(item)}));
    } else if (item.find("gpu") != nullptr) {
      item.allow_keys({"gpu", "count", "name", "pcie", "index", "rank"});
      add_gpu(item, parent);
    } else if (item.find("nic") != nullptr) {
      add_nic(item, parent);
    } else {
      const std::string first_key = item.entries().empty() ? "" : item.entries().front().key();
      item.fail("a device needs a key that says what it is: " + list_accepted(first_key, device_kinds));
    }
  }

  static Wire pcie_of(const Value& item, const Wire& general) {
    const Value* pcie = item.find("pcie");
    return pcie != nullptr ? read_pcie(*pcie, general) : general;
  }

  void add_gpu(const Value& item, PartId parent) {
    GpuSpec spec = read_gpu(refine_model(optional_value(topology_, "gpu"), optional_value(item, "gpu")));
    spec.gpu.index = optional_int(item, "index", next_.gpu++);
    spec.gpu.rank = optional_int(item, "rank", first_rank_ + spec.gpu.index);
    blueprint_.geforce = blueprint_.geforce || (spec.model != nullptr && spec.model->geforce);
    host().add({spec.gpu, parent, pcie_of(item, pcie_), item.where(), name_of(item), spec.c2c});
  }

  void add_nic(const Value& item, PartId parent) {
    const Value* ports = item.find("ports");
    if (ports != nullptr) {
      item.allow_keys({"nic", "count", "pcie", "ports"});
      if (ports->items().empty()) ports->fail("the list is empty");
    } else {
      item.allow_keys(
          {"nic", "count", "pcie", "ports", "name", "speed", "gdr", "index", "port", "guid", "latency"});
    }
    if (!item.at("nic").is_null()) {
      item.at("nic").expected("no value here, as in {nic, count: 2, speed: 400Gb/s}");
    }
    const Value* pcie = item.find("pcie");
    const bool is_virtual = pcie != nullptr && is_none(*pcie);
    if (is_virtual && !host().parts[parent].is<Cpu>()) pcie->fail("a NIC on a switch needs a PCIe link");
    const Wire uplink = is_virtual ? Wire{} : pcie_of(item, pcie_of(network_, pcie_));
    const PartId card = host().add({Nic{}, parent, uplink, item.where()});
    if (ports == nullptr) return add_port(item, card, 1);
    int number = 0;
    for (const Value& port : ports->items()) {
      port.allow_keys({"name", "speed", "gdr", "index", "port", "guid", "latency"});
      add_port(port, card, ++number);
    }
  }

  void add_port(const Value& item, PartId card, int number) {
    const auto setting = [&](std::string_view key) {
      return item.find(key) != nullptr ? item.find(key) : network_.find(key);
    };
    const Value* speed = setting("speed");
    if (speed == nullptr)
      item.fail("this NIC has no speed; give it one, or set network.speed, as in 400Gb/s");
    const Value* gdr = setting("gdr");
    Port port{
        .index = optional_int(item, "index", next_.port++),
        .number = optional_int(item, "port", number),
        .gdr = gdr != nullptr ? gdr->as_bool() : gdr_by_default(read_network_kind(network_, Network().kind))};
    if (const Value* guid = item.find("guid")) port.guid = guid->as_text();
    if (const Value* latency = item.find("latency")) port.stated_latency = latency->as_time();
    host().add({port, card, {LinkKind::port, speed->as_rate()}, item.where(), name_of(item)});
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

  const Value& topology_;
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
