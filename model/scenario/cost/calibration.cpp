#include "model/scenario/cost/calibration.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/base/yaml.hpp"
#include "model/scenario/cost/migration.hpp"
#include "model/scenario/keys.hpp"

namespace collsim::inline scenario {
namespace {

std::string_view name(NetworkKind kind) { return network_kind_names[static_cast<std::size_t>(kind)]; }

std::string_view name(Executor executor) { return executor_names[static_cast<std::size_t>(executor)]; }

std::string describe(const HardwareKind& kind) {
  std::string text = quote(kind.gpu);
  if (kind.loopback) {
    text = fmt::format("one {} shared over loopback", text);
  } else if (kind.network) {
    text += fmt::format(" with {}", name(*kind.network));
  }
  return kind.executor == Executor::nccl ? "NCCL on " + text
                                         : fmt::format("our own {} on {}", name(kind.executor), text);
}

/// Returns whether there were any.
bool erase_tcp_costs(Value& costs) {
  const Value* network = costs.find("network");
  if (network == nullptr || network->find("tcp") == nullptr) return false;
  costs.put("network", *network).erase("tcp");
  return true;
}

/// Ranks that share a GPU take turns on it, which a fit puts down to the GPU's costs.
bool only_from_shared_gpu(const std::vector<HardwareKind>& fitted) {
  const auto has = [&](bool loopback) {
    return std::ranges::any_of(fitted, [&](const HardwareKind& kind) {
      return kind.executor == Executor::nccl && kind.loopback == loopback;
    });
  };
  return has(true) && !has(false);
}

}  // namespace

HardwareKind hardware_kind(const Cluster& cluster, const Job& job) {
  const Gpu& gpu = cluster.machine.devices[cluster.machine.all<Gpu>().front()].as<Gpu>();
  return {gpu.model.empty() ? std::string(gpu_generation(gpu.compute_capability)) : gpu.model,
          cluster.machines > 1 ? std::optional(cluster.network.kind) : std::nullopt, cluster.loopback,
          job.executor};
}

std::vector<HardwareKind> read_hardware(const Value& list) {
  std::vector<HardwareKind> kinds;
  for (const Value& item : list.items()) {
    const Fields fields(item, profile_keys().find("hardware")->type);
    kinds.push_back({fields.get<std::string>("gpu"), fields.stated<NetworkKind>("network"),
                     fields.get<bool>("loopback"), fields.get<Executor>("executor")});
  }
  if (kinds.empty()) list.fail("the list of hardware is empty");
  return kinds;
}

bool alike(const HardwareKind& a, const HardwareKind& b) {
  return a.gpu == b.gpu && a.loopback == b.loopback && a.executor == b.executor &&
         (!a.network || !b.network || a.network == b.network);
}

std::string to_flow_yaml(const HardwareKind& kind) {
  return fmt::format(
      "{{gpu: {}{}{}{}}}", yaml_scalar(kind.gpu),
      kind.network ? fmt::format(", network: {}", name(*kind.network)) : "",
      kind.loopback ? ", loopback: true" : "",
      kind.executor != Executor::nccl ? fmt::format(", executor: {}", name(kind.executor)) : "");
}

Value usable_costs(const Value& stored, const HardwareKind& here, Warnings& warnings) {
  const Value profile = migrated(stored, warnings);
  CostProfile().apply_file(profile);  // A mistake is an error even in a part that is not used.
  Value costs = profile.at("costs");
  const Value* hardware = profile.find("hardware");
  if (hardware == nullptr) return costs;
  const std::vector<HardwareKind> fitted = read_hardware(*hardware);
  if (std::ranges::any_of(fitted, [&](const HardwareKind& kind) {
        return alike(kind, here) && kind.network == here.network;
      }))
    return costs;

  const Location file{profile.where().file};
  if (std::ranges::none_of(fitted, [&](const HardwareKind& kind) { return alike(kind, here); })) {
    const auto nearest = std::ranges::find(fitted, here.executor, &HardwareKind::executor);
    warnings.add(file,
                 fmt::format("was fitted to {}, and may not hold for {}",
                             describe(nearest != fitted.end() ? *nearest : fitted.front()), describe(here)));
  }
  const bool from_loopback = std::ranges::any_of(fitted, &HardwareKind::loopback);
  if (here.network && from_loopback != here.loopback && erase_tcp_costs(costs)) {
    warnings.add(file, fmt::format("its network.tcp costs are those of {}, so they are not used here",
                                   from_loopback ? "the loopback interface" : "a real network"));
  }
  if (here.executor == Executor::nccl && !here.loopback && only_from_shared_gpu(fitted)) {
    costs.erase("gpu");
    warnings.add(file, "its gpu costs are those of ranks that share a GPU, so they are not used here");
  }
  return costs;
}

}  // namespace collsim::inline scenario
