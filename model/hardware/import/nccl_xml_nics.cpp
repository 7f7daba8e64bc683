// The NICs of NCCL's topology XML.

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "model/base/unit_text.hpp"
#include "model/hardware/import/nccl_xml.hpp"

namespace collsim::inline hardware::nccl_xml {

void NicReader::add(const XmlElement& nic, const XmlElement& holder, PartId parent) {
  if (is_hint_ && nic.child("net") == nullptr)
    add_port({"net", Value(Value::Kind::map, holder.where())}, holder, find_or_add_card(holder, parent));
  std::optional<PartId> card;
  for (const XmlElement& net : nic.children) {
    if (net.name != "net" || (net.text("dev").empty() && !is_hint_) || net.number("net", 1, 0, 1) == 0)
      continue;
    if (!card) card = find_or_add_card(holder, parent);
    add_port(net, holder, *card);
  }
}

void NicReader::finish_host() {
  for (const PartId id : seen_.unnumbered_ports) host().parts[id].as<Port>().index = seen_.ports_end++;
  seen_ = {};
}

void NicReader::state_network() {
  sketch_.guess_network(sketch_.blueprint.network.kind,
                        fastest_port_ > Rate() ? fmt::format("from the names of its interfaces, of up to {}",
                                                             to_bit_string(fastest_port_))
                                               : "from the PCI class and vendor of its NICs");
}

/// The PCI functions of one card share its link.
PartId NicReader::find_or_add_card(const XmlElement& holder, PartId parent) {
  if (holder.name == "cpu") return host().add({Nic{}, parent, Wire{}, holder.where()});
  const std::string bus = lower_case(holder.text("busid"));
  const std::pair key(parent, bus.substr(0, bus.find('.')));
  if (!bus.empty() && seen_.cards.contains(key)) return seen_.cards.at(key);
  return seen_.cards[key] = host().add({Nic{}, parent, read_pcie_link(holder), holder.where()});
}

void NicReader::add_port(const XmlElement& net, const XmlElement& holder, PartId card) {
  Part port = read_net(net, card);
  if (is_hint_ && net.number("speed", 0, -largest_attribute, largest_attribute) <= 0)
    port.uplink.rate = Rate();
  if (is_hint_ && net.text("port").empty()) port.as<Port>().number = Port().number;
  if (!net.text("gdr").empty()) sketch_.states_gdr = true;
  weigh_port(port, net, holder);
  if (!port.name.empty() && !seen_.port_names.insert(port.name).second)
    port.name += fmt::format("@cpu{}", host().parts[host().numa_node_of(card)].as<Cpu>().numa_id);
  const int index = port.as<Port>().index;
  const PartId id = host().add(std::move(port));
  if (net.text("dev").empty()) {
    seen_.unnumbered_ports.push_back(id);
  } else {
    seen_.ports_end = std::max(seen_.ports_end, index + 1);
  }
}

/// The fastest port stands for the network or, until one states its speed, that in the widest slot.
void NicReader::weigh_port(const Part& port, const XmlElement& net, const XmlElement& holder) {
  const Rate slot = read_pcie_link(holder).rate;
  if (port.uplink.rate <= fastest_port_ && (fastest_port_ > Rate() || slot < widest_slot_)) return;
  fastest_port_ = port.uplink.rate;
  widest_slot_ = slot;
  const bool is_bare = is_hint_ && net.text("port").empty() && net.text("gdr").empty();
  const NetworkKind kind = is_bare ? guess_network_of_card(holder, port.name) : guess_network_kind(net);
  const bool sharp = kind == NetworkKind::infiniband && net.number("coll", 0, 0, 1) == 1;
  sketch_.blueprint.network = {kind, read_nic_vendor(holder), sharp};
}

}  // namespace collsim::inline hardware::nccl_xml
