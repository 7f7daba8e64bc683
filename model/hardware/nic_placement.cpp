#include "model/hardware/nic_placement.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace collsim::inline hardware {
namespace {

/// Puts new cards beside GPUs, and remembers what it needs of the cards that it takes out.
class Placer {
 public:
  Placer(Host& host, std::optional<NicSlot> slot) : host_(host), slot_(slot) {
    for (const PartId id : host.all<Nic>()) {
      Part& card = host.parts[id];
      if (card.uplink.kind == LinkKind::pcie && (!old_link_ || card.uplink.rate > old_link_->rate)) {
        old_link_ = card.uplink;
      }
      old_parents_.insert(parent_of(id));
      card.parent.reset();
    }
  }

  /// Gives the GPUs a switch in common, if they are on one NUMA node and their cards belong on switches.
  void gather(std::span<const PartId> gpus) {
    const PartId first = gpus.front();
    const auto can_join = [&](PartId gpu) {
      return host_.numa_node_of(gpu) == host_.numa_node_of(first) && wants_switch(gpu);
    };
    if (!std::ranges::all_of(gpus, can_join)) gpus = gpus.first(1);
    if (!wants_switch(first)) return;
    if (host_.parts[parent_of(first)].is<Cpu>()) insert_switch_above(first);
    for (const PartId gpu : gpus) host_.parts[gpu].parent = parent_of(first);
  }

  PartId add_card_beside(PartId gpu, const Location& where) {
    const Wire& gpu_link = host_.parts[gpu].uplink;
    const Wire link = old_link_ && old_link_->rate > gpu_link.rate ? *old_link_ : gpu_link;
    return host_.add({Nic{}, wants_switch(gpu) ? parent_of(gpu) : host_.numa_node_of(gpu), link, where});
  }

 private:
  PartId parent_of(PartId part) const { return host_.parts[part].parent.value(); }

  bool wants_switch(PartId gpu) const {
    if (slot_) return *slot_ == NicSlot::pcie_switch;
    // A GPU with a C2C link often hangs from a narrow bridge that carries no data.
    const bool mere_bridge = host_.parts[gpu].c2c && !old_parents_.contains(parent_of(gpu));
    return host_.parts[parent_of(gpu)].is<PcieSwitch>() && !mere_bridge;
  }

  void insert_switch_above(PartId gpu) {
    const Part& part = host_.parts[gpu];
    const PartId added = host_.add({PcieSwitch{}, part.parent, part.uplink, part.where});
    host_.parts[gpu].parent = added;
  }

  Host& host_;
  std::optional<NicSlot> slot_;
  std::optional<Wire> old_link_;  // the fastest
  std::set<PartId> old_parents_;
};

}  // namespace

int count_ports(const Host& host) {
  std::set<int> indexes;
  for (const PartId id : host.all<Port>()) indexes.insert(host.parts[id].as<Port>().index);
  return static_cast<int>(indexes.size());
}

void replace_nics(Host& host, int count, const Part& port, std::optional<NicSlot> slot) {
  const std::vector<PartId> gpus = host.all<Gpu>();
  const auto gpu_count = static_cast<int>(gpus.size());
  Placer placer(host, slot);
  for (int index = 0; index < count && gpu_count > 0; ++index) {
    const int first = index * gpu_count / count;
    const int sharing = gpu_count % count == 0 ? gpu_count / count : 1;
    placer.gather(std::span(gpus).subspan(first, sharing));
    Part copy = port;
    copy.parent = placer.add_card_beside(gpus[first], port.where);
    copy.as<Port>().index = index;
    host.add(std::move(copy));
  }
}

void move_nics_to_root_ports(Host& host) {
  for (const PartId card : host.all<Nic>()) host.parts[card].parent = host.numa_node_of(card);
}

}  // namespace collsim::inline hardware
