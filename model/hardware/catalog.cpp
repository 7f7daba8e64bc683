#include "model/hardware/catalog.hpp"

#include <algorithm>
#include <utility>

namespace collsim::inline hardware {
namespace {

constexpr auto gpu_catalog = std::to_array<GpuModel>({
    {"p100", 60, 56, 3, 16_GiB, {0x15f8, 0x15f9}},
    {"v100", 70, 80, 3, 32_GiB, {0x1db1, 0x1db4, 0x1db5, 0x1db8}},
    {"t4", 75, 40, 3, 16_GiB, {0x1eb8}},
    {"a100", 80, 108, 4, 80_GiB, {0x20b0, 0x20b2, 0x20b5, 0x20f1}},
    {"a800", 80, 108, 4, 80_GiB, {0x20f3, 0x20f5}},
    {"a10", 86, 72, 4, 24_GiB, {0x2236}},
    {"a10g", 86, 80, 4, 24_GiB, {0x2237}},
    {"a40", 86, 84, 4, 48_GiB, {0x2235}},
    {"rtx-a6000", 86, 84, 4, 48_GiB, {0x2230}},
    {"rtx-3090", 86, 82, 4, 24_GiB, {0x2204}, true},
    {"l4", 89, 58, 4, 24_GiB, {0x27b8}},
    {"l20", 89, 92, 4, 48_GiB, {0x26ba}},
    {"l40", 89, 142, 4, 48_GiB, {0x26b5}},
    {"l40s", 89, 142, 4, 48_GiB, {0x26b9}},
    {"rtx-6000-ada", 89, 142, 4, 48_GiB, {0x26b1}},
    {"rtx-4090", 89, 128, 4, 24_GiB, {0x2684}, true},
    {"h100", 90, 132, 5, 94_GiB, {0x2330, 0x2331, 0x2321}},
    {"h20", 90, 78, 5, 141_GiB, {0x2329}},
    {"h200", 90, 132, 5, 141_GiB, {0x2335}},
    {"h800", 90, 132, 5, 94_GiB, {0x2324}},
    {"gh200", 90, 132, 5, 144_GiB, {0x2342}},
    {"b200", 100, 148, 5, 192_GiB, {0x2901}},
    {"gb200", 100, 152, 5, 192_GiB, {0x2941}},
    {"b300", 103, 148, 6, 288_GiB, {0x3182}},
    {"gb300", 103, 152, 6, 288_GiB, {0x31c2}},
    {"rtx-5090", 120, 170, 5, 32_GiB, {0x2b85}, true},
    {"rtx-pro-6000", 120, 188, 5, 96_GiB, {0x2bb1, 0x2bb5}},
    {"gb10", 121, 48, 5, 128_GiB, {0x2e12}, true},
});

// Each vendor's rows are in the order of their ids. Rates are nominal: memory is channels x MT/s x 8 bytes,
// and the socket link is links x GT/s x 2 bytes. A thread's speed is a model-labelled estimate, from the
// usual clocks and the gain in instructions a cycle that the vendor states for each generation.
constexpr auto cpu_catalog = std::to_array<CpuModel>({
    {"broadwell", CpuVendor::intel, 6, 79, 40, 76.8, 38.4, 0.6},          // 4 x 2400; 2 QPI x 9.6
    {"skylake", CpuVendor::intel, 6, 85, 48, 128, 41.6, 0.7},             // 6 x 2666; 2 UPI x 10.4
    {"ice-lake", CpuVendor::intel, 6, 106, 64, 204.8, 67.2, 0.85},        // 8 x 3200; 3 UPI x 11.2
    {"sapphire-rapids", CpuVendor::intel, 6, 143, 112, 307.2, 128, 1},    // 8 x 4800; 4 UPI x 16
    {"granite-rapids", CpuVendor::intel, 6, 173, 128, 409.6, 192, 1.15},  // 8 x 6400; 4 UPI x 24
    {"emerald-rapids", CpuVendor::intel, 6, 207, 112, 358.4, 160, 1.05},  // 8 x 5600; 4 UPI x 20
    {"rome", CpuVendor::amd, 143, 49, 128, 204.8, 128, 0.9},              // 8 x 3200; 4 xGMI x 16
    {"milan", CpuVendor::amd, 175, 1, 128, 204.8, 128, 1.05},             // 8 x 3200; 4 xGMI x 16
    {"genoa", CpuVendor::amd, 175, 17, 192, 460.8, 192, 1.2},             // 12 x 4800; 3 xGMI x 32
    {"turin", CpuVendor::amd, 191, 2, 192, 576, 192, 1.4},                // 12 x 6000; 3 xGMI x 32
    {"grace", CpuVendor::arm, 0, 0, 72, 512, 150, 1},                     // LPDDR5X; the link is an estimate
    {"power9", CpuVendor::power, 0, 0, 88, 170, 64, 0.6},                 // 8 x 2666; X-Bus
    {"kh-40000", CpuVendor::zhaoxin, 7, 91, 32, 204.8, 32, 0.4},          // 8 x 3200; the link is an estimate
});

}  // namespace

std::span<const GpuModel> gpu_models() { return gpu_catalog; }

const GpuModel* find_gpu_model(std::string_view name) {
  const auto* model = std::ranges::find(gpu_catalog, name, &GpuModel::name);
  return model == gpu_catalog.end() ? nullptr : model;
}

NvLinkGeneration nvlink_generation(int compute_capability) {
  // Rows hold from their compute capability up to the next row's.
  static constexpr auto generations = std::to_array<std::pair<int, NvLinkGeneration>>({
      {60, {4, 20_GBps}},
      {70, {6, 25_GBps}},
      {75, {2, 25_GBps}},
      {80, {12, 25_GBps}},
      {86, {4, Rate::from_gigabytes(14.0625)}},
      {89, {0, 25_GBps}},
      {90, {18, 25_GBps}},
      {100, {18, 50_GBps}},
      {120, {0, 50_GBps}},
  });
  NvLinkGeneration found{0, 20_GBps};
  for (const auto& [since, generation] : generations) {
    if (compute_capability >= since) found = generation;
  }
  return found;
}

Cpu CpuModel::numa_node(int nodes_per_socket) const {
  return {.vendor = vendor,
          .family = family,
          .model = model,
          .cores = std::max(1, cores / nodes_per_socket),
          .memory = Rate::from_gigabytes(memory_gigabytes / nodes_per_socket),
          .per_socket = nodes_per_socket};
}

std::span<const CpuModel> cpu_models() { return cpu_catalog; }

const CpuModel& nearest_cpu_model(CpuVendor vendor, int family, int model) {
  const CpuModel* nearest = std::ranges::find(cpu_catalog, vendor, &CpuModel::vendor);
  for (const CpuModel& cpu : cpu_catalog) {
    if (cpu.vendor == vendor && std::pair(cpu.family, cpu.model) <= std::pair(family, model)) nearest = &cpu;
  }
  return *nearest;
}

int usual_numa_per_socket(CpuVendor vendor, int numa_nodes, bool fits_one_socket) {
  if (vendor == CpuVendor::amd && numa_nodes > 2 && fits_one_socket) return 4;
  return vendor == CpuVendor::intel || vendor == CpuVendor::amd ? std::clamp((numa_nodes + 1) / 2, 1, 4) : 1;
}

bool fits_in_quarter(const CpuModel& model, int cores) {
  constexpr int threads_of_a_core = 2;
  return 4 * cores * threads_of_a_core <= model.cores;
}

std::optional<int> count_physical_cores(std::span<const int> threads) {
  if (threads.empty()) return std::nullopt;
  const auto count = static_cast<int>(threads.size());
  // Linux numbers the first thread of every core before any second one.
  const bool has_second_threads = threads.back() - threads.front() >= count;
  return has_second_threads ? count / 2 : count;
}

Rate pcie_rate(int generation, int lanes) {
  // Gb/s of one lane: 8b/10b coding, then 128b/130b, then 242 data bytes in a flit of 256.
  static constexpr std::array<double, newest_pcie_generation> lane{
      2, 4, 8 * 128. / 130, 16 * 128. / 130, 32 * 128. / 130, 64 * 242. / 256};
  return Rate::from_gigabits(lane.at(generation - 1) * lanes);
}

}  // namespace collsim::inline hardware
