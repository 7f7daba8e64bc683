#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "model/base/unit_text.hpp"
#include "model/hardware/import/nccl_xml.hpp"
#include "model/hardware/import/nearest_preset.hpp"
#include "model/hardware/import/sketch.hpp"
#include "model/hardware/yaml_parts.hpp"

namespace collsim::inline hardware::nccl_xml {
namespace {

/// Zero if the text is not a number.
unsigned parse_hex(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  unsigned number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, 16);
  return number;
}

CpuVendor read_cpu_vendor(const XmlElement& cpu) {
  static constexpr std::array<std::string_view, 4> architectures{"x86_64", "arm64", "aarch64", "ppc64"};
  const std::string_view architecture = architectures.at(cpu.attributes.at("arch").as_index(architectures));
  if (architecture == "ppc64") return CpuVendor::power;
  if (architecture != "x86_64") return CpuVendor::arm;

  static constexpr std::array<std::string_view, 5> names{"GenuineIntel", "AuthenticAMD", "HygonGenuine",
                                                         "CentaurHauls", "Shanghai"};
  static constexpr std::array vendors{CpuVendor::intel, CpuVendor::amd, CpuVendor::amd, CpuVendor::zhaoxin,
                                      CpuVendor::zhaoxin};
  return vendors.at(cpu.attributes.at("vendor").as_index(names));
}

/// The bits of a mask such as "0000ffff,00000000".
std::vector<int> threads_in_mask(const XmlElement& cpu) {
  std::string mask = cpu.text("affinity");
  std::erase(mask, ',');
  std::vector<int> threads;
  for (unsigned bit = 0; bit < 4 * mask.size() && std::ssize(threads) < yaml_parts::most_cpu_threads; ++bit) {
    if ((parse_hex({&mask[mask.size() - 1 - bit / 4], 1}) >> (bit % 4) & 1U) != 0)
      threads.push_back(static_cast<int>(bit));
  }
  return threads;
}

}  // namespace

std::optional<int> read_physical_cores(const XmlElement& cpu) {
  return count_physical_cores(threads_in_mask(cpu));
}

Part read_cpu(const XmlElement& cpu, int numa_nodes, std::optional<int> cores) {
  const int numa_id = cpu.number("numaid", 0, -1, largest_attribute);  // Linux says -1 when it does not know
  const auto threads = static_cast<int>(threads_in_mask(cpu).size());
  if (cpu.text("arch").empty())
    return {.what = Cpu{.numa_id = numa_id, .cores = threads}, .where = cpu.where()};
  const CpuVendor vendor = read_cpu_vendor(cpu);
  const int family = cpu.number("familyid", 0, 0, largest_attribute);
  const int model_id = cpu.number("modelid", 0, 0, largest_attribute);
  const CpuModel& model = nearest_cpu_model(vendor, family, model_id);
  Cpu node =
      model.numa_node(usual_numa_per_socket(vendor, numa_nodes, cores && fits_in_quarter(model, *cores)));
  node.family = family;
  node.model = model_id;
  node.numa_id = numa_id;
  if (threads > 0) node.cores = threads;
  return {.what = node, .uplink = {LinkKind::cpu_link, model.link()}, .where = cpu.where()};
}

Wire read_pcie_link(const XmlElement& pci) {
  static constexpr std::array<double, newest_pcie_generation> gigatransfers{2.5, 5, 8, 16, 32, 64};
  const int width = pci.number("link_width", 0, 0, 255);
  const int lanes = width == 0 ? 16 : width;
  const std::string speed = pci.text("link_speed");
  const auto* known =
      std::ranges::find(gigatransfers, parse_number(speed.substr(0, speed.find('G'))).value_or(0));
  if (known != gigatransfers.end())
    return Wire::pcie(static_cast<int>(known - gigatransfers.begin()) + 1, lanes);
  Wire unknown = unknown_pcie;
  unknown.lanes = lanes;
  return unknown;
}

const GpuModel* identify_gpu(const XmlElement& pci, std::optional<int> compute_capability) {
  const auto device = static_cast<int>(parse_hex(pci.text("device")));
  for (const GpuModel& model : gpu_models()) {
    const bool listed = device != 0 && std::ranges::count(model.pci_devices, device) > 0;
    if (listed && compute_capability.value_or(model.compute_capability) == model.compute_capability)
      return &model;
  }
  return nullptr;
}

bool is_pcie_card(const XmlElement& pci) {
  // V100, A100 of 40 and 80 GB, A800, H100 and H100 NVL
  static constexpr std::array<unsigned, 6> devices{0x1db4, 0x20f1, 0x20b5, 0x20f5, 0x2331, 0x2321};
  return std::ranges::count(devices, parse_hex(pci.text("device"))) > 0;
}

bool is_amd_gpu(const XmlElement& pci) {
  const XmlElement* gpu = pci.child("gpu");
  return parse_hex(pci.text("vendor")) == 0x1002 ||
         (gpu != nullptr && (!gpu->text("gcn").empty() || gpu->child("xgmi") != nullptr));
}

Part read_net(const XmlElement& net, PartId card) {
  Port port{.index = net.number("dev", 0, 0, largest_attribute),
            .number = net.number("port", 0, 0, largest_attribute),
            .guid = net.text("guid"),
            .gdr = net.number("gdr", 0, 0, 1) == 1};
  if (port.guid.empty() && !net.text("dev").empty()) port.guid = fmt::format("{:#x}", port.index);
  if (!net.text("latency").empty()) {
    port.stated_latency = Time::from_us(net.attributes.at("latency").as_number(0, 1e6));
  }
  const int megabits = net.number("speed", 0, -largest_attribute, largest_attribute);
  const Rate speed = Rate::from_bytes_per_second((megabits > 0 ? megabits : 10'000) * 1e6 / 8);
  return {port, card, {LinkKind::port, speed}, net.where(), net.text("name")};
}

NetworkKind guess_network_kind(const XmlElement& net) {
  // Verbs devices number their ports from 1. NCCL's Socket transport always says 0, and has no GPUDirect.
  const bool is_numbered = net.number("port", 0, 0, largest_attribute) > 0;
  const bool has_gdr = net.number("gdr", 0, 0, 1) == 1;
  const std::optional<NetworkKind> named = rdma_kind_of(net.text("name"));
  // Only InfiniBand's names are also those of interfaces that sockets use, as ib0 is.
  if (named && (named != NetworkKind::infiniband || is_numbered || has_gdr)) return *named;
  if (!has_gdr) return NetworkKind::tcp;
  return is_numbered ? NetworkKind::roce : NetworkKind::tcpx;
}

NetworkKind guess_network_of_card(const XmlElement& pci, std::string_view port_name) {
  // InfiniBand's names are those of RoCE too, and there the class tells.
  if (const auto named = rdma_kind_of(port_name); named && named != NetworkKind::infiniband) return *named;
  if (read_nic_vendor(pci) == NicVendor::amazon) return NetworkKind::efa;
  if (read_nic_vendor(pci) == NicVendor::google) return NetworkKind::tcpx;
  if (!rdma_kind_of(port_name)) return NetworkKind::tcp;
  return pci.text("class").starts_with("0x0207") ? NetworkKind::infiniband : NetworkKind::roce;
}

NicVendor read_nic_vendor(const XmlElement& pci) {
  switch (parse_hex(pci.text("vendor"))) {
    case 0x1d0f: return NicVendor::amazon;
    case 0x1ae0: return NicVendor::google;
    default: return NicVendor::other;
  }
}

bool are_one_switch(const XmlElement& upper, const XmlElement& lower) {
  const auto is = [](const XmlElement& pci, unsigned device, unsigned subsystem_group) {
    constexpr unsigned broadcom = 0x1000;
    return parse_hex(pci.text("vendor")) == broadcom && parse_hex(pci.text("device")) == device &&
           parse_hex(pci.text("subsystem_vendor")) == broadcom &&
           parse_hex(pci.text("subsystem_device")) >> 12U == subsystem_group;
  };
  constexpr unsigned gen4 = 0xc010;
  constexpr unsigned gen5 = 0xc030;
  return (is(upper, gen4, 0xa) && is(lower, gen4, 0xa)) || (is(upper, gen5, 0) && is(lower, gen5, 1));
}

}  // namespace collsim::inline hardware::nccl_xml
