#pragma once

#include <array>
#include <string_view>

namespace collsim::inline nccl {

/// How NCCL ranks the ways between two devices, best first. A path has the type of its worst part.
enum class PathType {
  loc,  // the device itself
  nvl,  // NVLink, directly or through the switch
  nvb,  // NVLink through one other GPU
  c2c,  // a GPU's coherent link to its CPU
  pix,  // one PCIe switch
  pxb,  // several PCIe switches
  p2c,  // C2C, then the CPU's PCIe
  pxn,  // NVLink to another GPU, then that GPU's NIC
  phb,  // through a CPU
  sys,  // through a link between CPUs
  net,  // only over the network
  dis,  // no way at all
};
inline constexpr std::array<std::string_view, 12> path_type_names{"LOC", "NVL", "NVB", "C2C", "PIX", "PXB",
                                                                  "P2C", "PXN", "PHB", "SYS", "NET", "DIS"};

constexpr std::string_view name(PathType value) { return path_type_names[static_cast<std::size_t>(value)]; }

}  // namespace collsim::inline nccl
