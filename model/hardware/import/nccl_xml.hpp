#pragma once

#include <map>
#include <set>
#include <span>
#include <string_view>

#include "model/hardware/catalog.hpp"
#include "model/hardware/import/sketch.hpp"
#include "model/hardware/import/xml.hpp"

namespace collsim::inline hardware {

/// Reads what NCCL writes to NCCL_TOPO_DUMP_FILE, or a hint for NCCL_TOPO_FILE, whose <gpu> is missing or
/// bare. The comments in the file's `text` may name the cloud instance that it is for.
Sketch read_nccl_xml(const XmlElement& system, std::string_view text);

/// What single elements of that XML mean, after NCCL 2.30's src/graph/xml.cc and topo.cc.
namespace nccl_xml {

inline constexpr int largest_attribute = 1 << 24;

std::optional<int> read_physical_cores(const XmlElement& cpu);
/// `numa_nodes` is how many the host seems to have, and `cores` the physical ones of each.
Part read_cpu(const XmlElement& cpu, int numa_nodes, std::optional<int> cores);
Wire read_pcie_link(const XmlElement& pci);
/// Null if the device id is unknown, or belongs to another generation than the file states.
const GpuModel* identify_gpu(const XmlElement& pci, std::optional<int> compute_capability);
/// Of a model that also comes on a board with NVLink.
bool is_pcie_card(const XmlElement& pci);
bool is_amd_gpu(const XmlElement& pci);
Part read_net(const XmlElement& net, PartId card);
NetworkKind guess_network_kind(const XmlElement& net);
/// For a NIC of a hint file, which says at most its port's name.
NetworkKind guess_network_of_card(const XmlElement& pci, std::string_view port_name);
NicVendor read_nic_vendor(const XmlElement& pci);
/// Whether two nested switches are the two levels of one Broadcom chip, which NCCL merges.
bool are_one_switch(const XmlElement& upper, const XmlElement& lower);

/// A GPU that is in the blueprint already.
struct FoundGpu {
  std::size_t host;
  PartId id;
  std::string bus;
  const XmlElement* element;
};

/// Adds the <nvlink> children of GPUs, which are in rank order.
void read_nvlinks(std::span<const FoundGpu> gpus, Sketch& sketch);

/// Adds NICs to the last host of a sketch, and guesses from them the kind of its network.
class NicReader {
 public:
  NicReader(Sketch& sketch, bool is_hint) : sketch_(sketch), is_hint_(is_hint) {}

  /// `holder` is the <pci> or <cpu> that the NIC is in. In a hint, `nic` may be bare, or that <pci> itself.
  void add(const XmlElement& nic, const XmlElement& holder, PartId parent);
  void finish_host();
  void state_network();

 private:
  struct SeenOnHost {
    std::map<std::pair<PartId, std::string>, PartId> cards;  // by parent, and bus id without the function
    std::set<std::string> port_names;
    int ports_end = 0;                     // one more than the highest index
    std::vector<PartId> unnumbered_ports;  // which come after those
  };

  Host& host() { return sketch_.blueprint.hosts.back(); }
  PartId find_or_add_card(const XmlElement& holder, PartId parent);
  void add_port(const XmlElement& net, const XmlElement& holder, PartId card);
  void weigh_port(const Part& port, const XmlElement& net, const XmlElement& holder);

  Sketch& sketch_;
  bool is_hint_;
  SeenOnHost seen_;
  Rate fastest_port_;
  Rate widest_slot_;
};

}  // namespace nccl_xml
}  // namespace collsim::inline hardware
