#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/base/value.hpp"
#include "model/hardware/catalog.hpp"
#include "model/hardware/cluster.hpp"

namespace collsim::inline hardware {

/// The model in a product's name, as "NVIDIA A100-SXM4-40GB"; null if the catalog lacks it.
const GpuModel* recognise_gpu(std::string_view product);

inline constexpr std::string_view only_nvidia =
    "these are AMD GPUs, which run RCCL; collsim models NCCL on NVIDIA GPUs only";

/// The network that an RDMA device's name suggests, if any.
std::optional<NetworkKind> rdma_kind_of(std::string_view device);

/// What is known of one host.
struct HostClues {
  std::string gpu;  // a product's or a model's name
  int gpus = 8;     // in use, which may be fewer than it has
  std::optional<NetworkKind> network;
  std::optional<bool> nvswitch;  // if unknown, exactly four GPUs are taken for a board without one
  std::string platform;          // a cloud's instance type, or its network plugin
};

/// The topology that comes nearest, as a scenario writes it: `preset`, and `gpu`, `gpus` or `nvlink` where
/// the preset's differ. The network stays the preset's. Empty if the GPU is unknown. Errors will name
/// `where`.
std::optional<Value> nearest_preset(const HostClues& clues, const Location& where);

}  // namespace collsim::inline hardware
