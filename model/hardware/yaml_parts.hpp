#pragma once

#include "model/hardware/blueprint.hpp"
#include "model/hardware/catalog.hpp"

/// What the small values of a YAML topology mean.
namespace collsim::inline hardware::yaml_parts {

inline constexpr int largest_number = 1 << 24;
inline constexpr int most_cpu_threads = 4096;

/// Lays one `gpu` or `cpu` value over another. A bare word replaces it; a map changes the keys that it has.
Value refine_model(const Value& general, const Value& particular);

struct GpuSpec {
  Gpu gpu;
  const GpuModel* model = nullptr;  // null if only the compute capability is given
  std::optional<Rate> c2c;
};

GpuSpec read_gpu(const Value& value);
/// With no value, the CPU is a typical one for that PCIe generation.
Part read_cpu(const Value& value, int pcie_generation);
/// "gen5 x16". Either word may be left out, and then stays as in `general`.
Wire read_pcie(const Value& value, const Wire& general);
/// GPUs must have their ranks.
void read_nvlinks(const Value& value, Blueprint& blueprint, Warnings& warnings);

}  // namespace collsim::inline hardware::yaml_parts
