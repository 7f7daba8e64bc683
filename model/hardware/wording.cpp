#include "model/hardware/wording.hpp"

#include <fmt/core.h>

#include "model/hardware/catalog.hpp"

namespace collsim::inline hardware {

std::string describe_device(const Device& device) {
  if (const auto* gpu = std::get_if<Gpu>(&device.part)) {
    const std::string model = gpu->model.empty() ? fmt::format("sm_{}", gpu->compute_capability) : gpu->model;
    return fmt::format("{}, rank {}{}", model, gpu->rank, gpu->gdr ? "" : ", no GDR");
  }
  if (const auto* cpu = std::get_if<Cpu>(&device.part)) {
    const CpuModel& model = nearest_cpu_model(cpu->vendor, cpu->family, cpu->model);
    const bool is_exact = model.family == cpu->family && model.model == cpu->model;
    return fmt::format("{}{}, {}, memory {}", is_exact ? "" : "like ", model.name,
                       count_of(cpu->cores, "thread"), describe_rate(cpu->memory));
  }
  if (device.is<Port>()) return device.as<Port>().gdr ? "port" : "port, no GDR";
  if (device.is<Nic>()) return "NIC";
  return device.is<PcieSwitch>() ? "PCIe switch" : "NVLink switch";
}

std::string describe_link(const Link& link) {
  switch (link.kind) {
    case LinkKind::nvlink:
      return fmt::format("{}, {}", count_of(link.lanes, "NVLink"), describe_rate(link.rate));
    case LinkKind::pcie:
      return fmt::format("PCIe gen{} x{}, {}", link.generation, link.lanes, describe_rate(link.rate));
    case LinkKind::c2c: return "C2C, " + describe_rate(link.rate);
    case LinkKind::cpu_link: return describe_rate(link.rate);
    case LinkKind::port: return fmt::format("{:g} Gb/s", link.rate.gigabits());
    case LinkKind::internal: break;
  }
  return "no limit";
}

std::string describe_size(Bytes size) {
  double amount = size.real();
  for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
    if (amount < 1023.5) return fmt::format("{:.{}g}{}", amount, amount < 999.5 ? 3 : 4, unit);
    amount /= 1024;
  }
  return fmt::format("{:.3g}TiB", amount);
}

std::string describe_rate(Rate rate) {
  return rate < 100_GBps ? fmt::format("{:.3g} GB/s", rate.gigabytes())
                         : fmt::format("{:.0f} GB/s", rate.gigabytes());
}

std::string count_of(int count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string_view name_of(NetworkKind kind) { return network_kind_names.at(static_cast<std::size_t>(kind)); }

}  // namespace collsim::inline hardware
