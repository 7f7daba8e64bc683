#include "model/cost/calibration.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/input/yaml.hpp"

namespace collsim {
namespace {

std::string_view name(NetworkKind kind) { return network_kind_names[static_cast<std::size_t>(kind)]; }

std::vector<HardwareKind> read_hardware(const Value& list) {
  std::vector<HardwareKind> kinds;
  for (const Value& item : list.items()) {
    item.allow_keys({"gpu", "network", "loopback"});
    HardwareKind& kind = kinds.emplace_back(HardwareKind{item.at("gpu").as_text()});
    if (const Value* network = item.find("network"))
      kind.network = network->as_enum<NetworkKind>(network_kind_names);
    if (const Value* loopback = item.find("loopback")) kind.loopback = loopback->as_bool();
  }
  if (kinds.empty()) list.fail("the list of hardware is empty");
  return kinds;
}

std::string describe(const HardwareKind& kind) {
  if (kind.loopback) return fmt::format("one {} shared over loopback", quote(kind.gpu));
  return kind.network ? fmt::format("{} with {}", quote(kind.gpu), name(*kind.network)) : quote(kind.gpu);
}

/// Returns whether the profile had any.
bool erase_tcp_costs(Value& profile) {
  const Value* network = profile.at("costs").find("network");
  if (network == nullptr || network->find("tcp") == nullptr) return false;
  Value others = *network;
  others.erase("tcp");
  profile.set("costs.network", std::move(others));
  return true;
}

}  // namespace

HardwareKind hardware_kind(const Cluster& cluster) {
  const Gpu& gpu = cluster.machine.devices[cluster.machine.all<Gpu>().front()].as<Gpu>();
  return {gpu.model.empty() ? std::string(gpu_generation(gpu.compute_capability)) : gpu.model,
          cluster.machines > 1 ? std::optional(cluster.network.kind) : std::nullopt, cluster.loopback};
}

bool alike(const HardwareKind& a, const HardwareKind& b) {
  return a.gpu == b.gpu && a.loopback == b.loopback && (!a.network || !b.network || a.network == b.network);
}

std::string to_flow_yaml(const HardwareKind& kind) {
  return fmt::format("{{gpu: {}{}{}}}", yaml_scalar(kind.gpu),
                     kind.network ? fmt::format(", network: {}", name(*kind.network)) : "",
                     kind.loopback ? ", loopback: true" : "");
}

Value usable_costs(const Value& profile, const HardwareKind& here, Warnings& warnings) {
  CostProfile().apply_file(profile);  // A mistake is an error even in a part that is not used.
  Value usable = profile;
  if (const Value* hardware = profile.find("hardware")) {
    const std::vector<HardwareKind> fitted = read_hardware(*hardware);
    const Location file{profile.where().file};
    if (std::ranges::none_of(fitted, [&](const HardwareKind& kind) { return alike(kind, here); })) {
      warnings.add(file, fmt::format("was fitted on {}, and may not hold for {}", describe(fitted.front()),
                                     describe(here)));
    }
    const bool from_loopback = std::ranges::any_of(fitted, &HardwareKind::loopback);
    if (here.network && from_loopback != here.loopback && erase_tcp_costs(usable)) {
      warnings.add(file, fmt::format("its network.tcp costs are those of {}, so they are not used here",
                                     from_loopback ? "the loopback interface" : "a real network"));
    }
  }
  return usable.at("costs");
}

}  // namespace collsim
