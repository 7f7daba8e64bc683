#include "model/hardware/network.hpp"

#include <algorithm>
#include <utility>

#include "model/hardware/keys.hpp"
#include "model/hardware/nic_placement.hpp"
#include "model/hardware/platform.hpp"
#include "model/hardware/source.hpp"
#include "model/hardware/yaml_parts.hpp"

namespace collsim::inline hardware {
namespace {

/// A port for new cards: like the fastest that the host has, unless `network` gives the speed.
Part model_port(const Host& host, const Value& network, NetworkKind kind) {
  Part model{Port{.gdr = gdr_by_default(kind)}, {}, {LinkKind::port, Rate()}, network.where()};
  for (const PartId id : host.all<Port>()) {
    const Part& part = host.parts[id];
    if (part.uplink.rate <= model.uplink.rate) continue;
    const Port& port = part.as<Port>();
    model.what = Port{.stated_latency = port.stated_latency, .gdr = port.gdr};
    model.uplink = part.uplink;
  }
  if (model.uplink.rate == Rate() && !network.has("speed")) {
    network.fail("the NICs have no speed; set one, as in 'speed: 400Gb/s'");
  }
  return model;
}

/// Returns whether the host got new NICs.
bool place_nics(Host& host, const Fields& network, NetworkKind kind) {
  const auto slot = network.stated<NicSlot>("slot");
  const int fitted = count_ports(host);
  const int count = network.stated<int>("nics_per_node").value_or(fitted);
  const auto on_root_port = [&](PartId card) { return host.parts[card].parent == host.numa_node_of(card); };
  if (count != fitted ||
      (slot == NicSlot::pcie_switch && std::ranges::any_of(host.all<Nic>(), on_root_port))) {
    replace_nics(host, count, model_port(host, network.map(), kind), slot);
    return true;
  }
  if (slot == NicSlot::cpu) move_nics_to_root_ports(host);
  return false;
}

void set_gdr(Host& host, bool gdr) {
  for (const PartId id : host.all<Port>()) host.parts[id].as<Port>().gdr = gdr;
}

void refit_nics(Host& host, const Fields& network) {
  if (const auto gdr = network.stated<bool>("gdr")) set_gdr(host, *gdr);
  if (const auto speed = network.stated<Rate>("speed")) {
    for (const PartId id : host.all<Port>()) host.parts[id].uplink.rate = *speed;
  }
  if (const Value* pcie = network.find("pcie")) {
    for (const PartId id : host.all<Nic>()) {
      Wire& link = host.parts[id].uplink;
      link = yaml_parts::read_pcie(*pcie, link.kind == LinkKind::pcie ? link : Wire::pcie(4, 16));
    }
  }
}

void warn_of_idle_settings(const Blueprint& blueprint, const Value& network, Warnings& warnings) {
  const Value* gdr = network.find("gdr");
  if (gdr != nullptr && gdr->as_bool() && std::ranges::none_of(blueprint.gpus(), &Gpu::gdr)) {
    warnings.add(gdr->where(), "these GPUs have no GPUDirect RDMA, so data still passes through host memory");
  }
  if (count_ports(blueprint.hosts.front()) > 0 || network.has("nics_per_node")) return;
  for (const std::string_view key : {"speed", "gdr", "pcie", "slot"}) {
    if (const Value* setting = network.find(key)) {
      warnings.add(setting->where(), "there is no NIC for this to apply to; set network.nics_per_node");
    }
  }
}

void drop_gdr(Blueprint& blueprint, const Value& network, Warnings& warnings) {
  const Value* stated = network.find("gdr");
  for (Part* port : blueprint.parts<Port>()) {
    if (!std::exchange(port->as<Port>().gdr, false)) continue;
    warnings.add(
        stated != nullptr && stated->as_bool() ? stated->where() : Location{port->where.file, 0, "gdr"},
        "has no effect: NCCL's Socket transport has no GPUDirect; the kinds tcpx and tcpxo do");
  }
}

void read_tcp_path(const Fields& network, TcpPath& path) {
  if (const auto mtu = network.stated<int>("mtu")) path.mtu = Bytes(*mtu);
  network.read("window", path.window);
  if (const Value* cap = network.find("flow_cap")) {
    path.flow_cap = is_none(*cap) ? std::nullopt : std::optional(cap->as_rate());
  }
  network.read("loss", path.loss);
}

void warn_of_idle_tcp_settings(NetworkKind kind, const Value& network, Warnings& warnings) {
  for (const std::string_view key : {"mtu", "window", "flow_cap", "loss"}) {
    const Value* setting = network.find(key);
    if (setting != nullptr && !uses_sockets(kind))
      warnings.add(setting->where(), "applies only if the traffic is tcp or tcpx");
  }
}

void apply_one(Blueprint& blueprint, const Value& map, bool overrides_nics) {
  const Fields network(map, network_keys());
  Network& current = blueprint.network;
  const NetworkKind kind = read_network_kind(map, current.kind);
  for (Host& host : blueprint.hosts) {
    if (overrides_nics && gdr_by_default(kind) != gdr_by_default(current.kind))
      set_gdr(host, gdr_by_default(kind));
    if (place_nics(host, network, kind) || overrides_nics) refit_nics(host, network);
  }
  if (kind != current.kind) current.sharp = false;
  current.kind = kind;
  read_tcp_path(network, current.tcp);
  network.read("rtt", current.round_trip);
  network.read("vendor", current.vendor);
  network.read("sharp", current.sharp);
  if (network.has("sharp") && current.sharp && kind != NetworkKind::infiniband)
    network.at("sharp").fail("SHARP needs 'kind: infiniband'");
}

bool has_several_nics_per_gpu(const Host& host) {
  const std::vector<PartId> gpus = host.all<Gpu>();
  const std::vector<PartId> cards = host.all<Nic>();
  return std::ranges::any_of(host.all<PcieSwitch>(), [&](PartId id) {
    const auto on_it = [&](PartId part) { return host.parts[part].parent == id; };
    const auto own_gpus = std::ranges::count_if(gpus, on_it);
    return own_gpus > 0 && std::ranges::count_if(cards, on_it) >= 2 * own_gpus;
  });
}

/// A plugin that is named beside one kind of network does not carry over to another.
void choose_plugin(Blueprint& blueprint, const Value& own, std::span<const Value> changes,
                   Warnings& warnings) {
  Network& network = blueprint.network;
  const Value* name = nullptr;
  const Value* version = nullptr;
  const auto take = [&](const Value& map) {
    if (read_network_kind(map, network.kind) != network.kind) return;
    if (map.has("plugin")) name = map.find("plugin");
    if (map.has("plugin_version")) version = map.find("plugin_version");
  };
  take(own);
  std::ranges::for_each(changes, take);
  network.plugin = name != nullptr ? read_plugin_name(*name, network.kind) : usual_plugin(blueprint);
  network.plugin_version = version != nullptr ? read_plugin_version(*version, network.plugin, warnings) : "";
}

}  // namespace

NetworkKind read_network_kind(const Value& network, NetworkKind otherwise) {
  return Fields(network, network_keys()).stated<NetworkKind>("kind").value_or(otherwise);
}

void apply_network(Blueprint& blueprint, const Value& own, std::span<const Value> changes,
                   Warnings& warnings) {
  apply_one(blueprint, own, false);
  const Value* fuse = own.find("fuse");
  for (const Value& change : changes) {
    apply_one(blueprint, change, true);
    if (change.has("fuse")) fuse = change.find("fuse");
  }
  const Value& last = changes.empty() ? own : changes.back();
  warn_of_idle_settings(blueprint, last, warnings);
  if (!changes.empty()) warn_of_idle_tcp_settings(blueprint.network.kind, last, warnings);
  if (blueprint.network.kind == NetworkKind::tcp) drop_gdr(blueprint, last, warnings);
  blueprint.network.fuse_nearby = fuse != nullptr ? fuse->as_bool()
                                                  : blueprint.network.kind == NetworkKind::efa &&
                                                        has_several_nics_per_gpu(blueprint.hosts.front());
  choose_plugin(blueprint, own, changes, warnings);
}

}  // namespace collsim::inline hardware
