#pragma once

#include "model/hardware/blueprint.hpp"
#include "model/hardware/catalog.hpp"
#include "model/hardware/import/xml.hpp"

/// What single elements of NCCL's topology XML mean, after NCCL 2.30's src/graph/xml.cc and topo.cc.
namespace collsim::inline hardware::nccl_xml {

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

}  // namespace collsim::inline hardware::nccl_xml
