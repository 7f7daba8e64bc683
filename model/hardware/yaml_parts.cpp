#include "model/hardware/yaml_parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "model/hardware/keys.hpp"
#include "model/hardware/source.hpp"

namespace collsim::inline hardware::yaml_parts {
namespace {

Value as_model_map(const Value& value) { return value.is_scalar() ? map_with("model", value) : value; }

const CpuModel& choose_cpu_model(const Fields& spec, int pcie_generation) {
  if (const Value* model = spec.find("model")) return cpu_models()[model->as_index(spec.type("model").words)];
  if (const auto vendor = spec.stated<CpuVendor>("vendor")) {
    return nearest_cpu_model(*vendor, spec.stated<int>("family_id").value_or(largest_number),
                             spec.stated<int>("model_id").value_or(largest_number));
  }
  const std::string_view typical = pcie_generation <= 3   ? "skylake"
                                   : pcie_generation == 4 ? "ice-lake"
                                                          : "sapphire-rapids";
  return *std::ranges::find(cpu_models(), typical, &CpuModel::name);
}

/// Removes `prefix` and the number after it from the front of the text.
std::optional<int> take_number(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return std::nullopt;
  const std::string_view digits = trim(text.substr(prefix.size()));
  int number = 0;
  const auto [rest, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || number < 0) return std::nullopt;
  text = trim(digits.substr(static_cast<std::size_t>(rest - digits.data())));
  return number;
}

NvLinks read_pair(const Value& entry, const KeyType& pairs, int gpus) {
  std::string_view text = entry.key();
  const std::optional<int> rank = take_number(text, "");
  const std::optional<int> peer = take_number(text, "-");
  if (!rank || text != (peer ? "" : "-switch")) {
    entry.fail(
        fmt::format("found {}, expected two GPU ranks as in 0-1, or a rank and the switch as in 0-switch",
                    quote(entry.key())));
  }
  if (const int highest = std::max(*rank, peer.value_or(0)); highest >= gpus) {
    entry.fail(fmt::format("there is no GPU {}; the ranks are 0 to {}", highest, gpus - 1));
  }
  if (rank == peer) entry.fail("an NVLink cannot join a GPU to itself");
  const int count = read_as<int>(entry, *pairs.named_values());
  return peer ? NvLinks{std::min(*rank, *peer), std::max(*rank, *peer), count} : NvLinks{*rank, {}, count};
}

std::vector<NvLinks> read_wiring(const Fields& nvlink, int gpus) {
  std::vector<NvLinks> wiring;
  if (const auto links = nvlink.stated<int>("switch")) {
    for (int rank = 0; rank < gpus; ++rank) wiring.push_back({rank, {}, *links});
  }
  if (const auto links = nvlink.stated<int>("mesh")) {
    for (int rank = 0; rank < gpus; ++rank) {
      for (int peer = rank + 1; peer < gpus; ++peer) wiring.push_back({rank, peer, *links});
    }
  }
  if (const Value* pairs = nvlink.find("pairs")) {
    std::set<std::pair<int, std::optional<int>>> joined;
    for (const NvLinks& links : wiring) joined.emplace(links.rank, links.peer);
    for (const Value& entry : pairs->entries()) {
      const NvLinks& links = wiring.emplace_back(read_pair(entry, nvlink.type("pairs"), gpus));
      if (!joined.emplace(links.rank, links.peer).second)
        entry.fail("these two are already joined; state each pair once");
    }
  }
  return wiring;
}

}  // namespace

Value refine_model(const Value& general, const Value& particular) {
  if (particular.is_null()) return general;
  if (general.is_null() || !particular.is_map()) return particular;
  Value refined = as_model_map(general);
  if (particular.has("vendor") || particular.has("compute_capability")) refined.erase("model");
  refined.merge(particular);
  return refined;
}

GpuSpec read_gpu(const Value& value) {
  const Value map = as_model_map(value);
  const Fields spec(map, gpu_keys());
  GpuSpec read{};
  const Value* capability = spec.find("compute_capability");
  if (const Value* model = spec.find("model")) {
    if (capability != nullptr) capability->fail("the model sets the compute capability; give one of the two");
    read.model = &gpu_models()[model->as_index(spec.type("model").words)];
    read.gpu = {.model = std::string(read.model->name),
                .compute_capability = read.model->compute_capability,
                .gdr = !read.model->geforce};
  } else if (capability != nullptr) {
    spec.read("compute_capability", read.gpu.compute_capability);
  } else {
    value.fail("the GPU needs a model, as in 'gpu: h100', or a compute_capability, such as 90");
  }
  spec.read("gdr", read.gpu.gdr);
  spec.read("c2c", read.c2c);
  return read;
}

Part read_cpu(const Value& value, int pcie_generation) {
  const Value map = as_model_map(value);
  const Fields spec(map, cpu_keys());
  const CpuModel& model = choose_cpu_model(spec, pcie_generation);
  Cpu cpu = model.numa_node(spec.get<int>("numa_per_socket"));
  spec.read("vendor", cpu.vendor);
  spec.read("family_id", cpu.family);
  spec.read("model_id", cpu.model);
  spec.read("cores", cpu.cores);
  spec.read("memory", cpu.memory);
  return {.what = cpu, .uplink = {LinkKind::cpu_link, spec.stated<Rate>("link").value_or(model.link())}};
}

Wire read_pcie(const Value& value, const Wire& general) {
  const std::string lower = lower_case(value.is_scalar() ? value.as_text() : "");
  std::string_view text = trim(lower);
  const std::optional<int> generation = take_number(text, "gen");
  const std::optional<int> lanes = take_number(text, "x");
  const auto within = [](std::optional<int> number, int most) {
    return !number || (*number >= 1 && *number <= most);
  };
  if (!text.empty() || (!generation && !lanes) || !within(generation, newest_pcie_generation) ||
      !within(lanes, 255)) {
    value.expected(fmt::format("a PCIe link such as 'gen4 x16', from gen1 to gen{}", newest_pcie_generation));
  }
  return Wire::pcie(generation.value_or(general.generation), lanes.value_or(general.lanes));
}

void read_nvlinks(const Value& value, Blueprint& blueprint, Warnings& warnings) {
  if (is_none(value)) return;
  const std::string accepted = "{switch: LINKS}, {mesh: LINKS}, {pairs: {0-1: LINKS, ...}} or none";
  if (!value.is_map()) value.expected(accepted);
  const Fields nvlink(value, nvlink_keys());
  if (value.entries().empty() || is_rate_alone(value)) value.fail("no GPUs are joined; expected " + accepted);
  nvlink.read("rate", blueprint.nvlink_rate);

  const std::vector<Gpu> gpus = blueprint.gpus();
  blueprint.nvlinks = read_wiring(nvlink, static_cast<int>(gpus.size()));
  for (const Gpu& gpu : gpus) {
    const int stated = blueprint.nvlinks_of(gpu.rank);
    const int most = nvlink_generation(gpu.compute_capability).most_links;
    if (stated <= most) continue;
    warnings.add(value.where(),
                 fmt::format("a GPU is modelled with {} NVLinks, as asked, but a real one of compute "
                             "capability {} has at most {}",
                             stated, gpu.compute_capability, most));
  }
}

}  // namespace collsim::inline hardware::yaml_parts
