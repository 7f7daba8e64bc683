#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "model/hardware/machine.hpp"

namespace collsim::inline hardware {

struct GpuModel {
  std::string_view name;
  int compute_capability;
  int sms;  // of its largest variant
  int pcie_generation;
  Bytes memory;                    // of its largest variant, as it is sold; a little less can be used
  std::array<int, 4> pci_devices;  // the ids under NVIDIA's PCI vendor, padded with zeros
  bool geforce = false;            // the driver offers neither peer-to-peer over PCIe nor GPUDirect RDMA
};

std::span<const GpuModel> gpu_models();
const GpuModel* find_gpu_model(std::string_view name);

struct NvLinkGeneration {
  int most_links;  // on one GPU
  Rate rate;       // of one link, each way
};

NvLinkGeneration nvlink_generation(int compute_capability);

inline constexpr std::array<std::string_view, 5> cpu_vendor_names{"intel", "amd", "arm", "power", "zhaoxin"};

/// One socket of a typical part of its generation, with every memory channel filled.
struct CpuModel {
  std::string_view name;
  CpuVendor vendor;
  int family;  // as NCCL reports it
  int model;
  int cores;  // hardware threads
  double memory_gigabytes;
  double link_gigabytes;  // to one other socket, each way
  double thread_speed;    // of one thread, where Sapphire Rapids has 1

  Cpu numa_node(int nodes_per_socket) const;
  Rate link() const { return Rate::from_gigabytes(link_gigabytes); }
};

std::span<const CpuModel> cpu_models();
/// The vendor's model with these ids, or else the closest one below them.
const CpuModel& nearest_cpu_model(CpuVendor vendor, int family, int model);

/// Files do not say which NUMA nodes share a socket. An x86 server seldom has more than two sockets, and an
/// EPYC is more often split in four than in two.
int usual_numa_per_socket(CpuVendor vendor, int numa_nodes, bool fits_one_socket);
/// Whether one socket can hold four NUMA nodes of so many physical cores.
bool fits_in_quarter(const CpuModel& model, int cores);
/// The physical cores among a NUMA node's hardware threads, which are in rising order.
std::optional<int> count_physical_cores(std::span<const int> threads);

inline constexpr int newest_pcie_generation = 6;
/// After line coding, before packet headers.
Rate pcie_rate(int generation, int lanes);

}  // namespace collsim::inline hardware
