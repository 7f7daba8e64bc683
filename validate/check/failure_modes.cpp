#include "validate/check/failure_modes.hpp"

#include <fmt/core.h>

#include <cmath>

namespace collsim::check {

std::vector<FailureMode> failure_modes_of(const System& system) {
  ModeList modes(system);
  if (system.layout().machines > 1) add_network_failures(modes);
  add_node_failures(modes);
  return std::move(modes).take();
}

std::string fault_name_of(const System& system, DeviceId device) {
  const std::string& full = system.cluster().machine_at(system.plan().machine_of(0)).devices[device].name;
  return system.cluster().nodes_per_machine > 1 ? full.substr(full.find('/') + 1) : full;
}

bool ring_uses(const Plan& plan, Transport transport) {
  const std::vector<int> ring = plan.layout().ring(0);
  for (int i = 1; i < plan.layout().ranks_per_machine(); ++i) {
    if (plan.hop(Algorithm::ring, 0, ring[i - 1], ring[i]).transport == transport) return true;
  }
  return false;
}

int ModeList::node_of(DeviceId device) const {
  const Cluster& cluster = system_.cluster();
  return system_.plan().machine_of(0) * cluster.nodes_per_machine + cluster.node_in_machine(device);
}

Edit ModeList::fault_of(std::string_view part, DeviceId device, const Edit& effect) const {
  return {"faults",
          map_of({{"node", node_of(device)}, {std::string(part), fault_name_of(system_, device)}, effect})};
}

std::vector<Severity>& ModeList::start(Suspect suspect, double share, Reach reach) {
  return modes_.emplace_back(FailureMode{suspect, {}, share, reach}).severities;
}

void ModeList::add_dwindling(FailureMode mode, int halvings, const std::function<Severity(double)>& at) {
  constexpr int per_halving = 6;

  for (int step = 1; step <= halvings * per_halving; ++step) {
    const double cut = std::exp2(static_cast<double>(step) / per_halving);
    mode.severities.emplace_back(at(100 / cut)).cut = cut;
  }
  modes_.push_back(std::move(mode));
}

void ModeList::add_slow_link(std::string_view what, double share, DeviceId device, const Edit& part) {
  add_dwindling({suspects::slow_link, {}, share, Reach::one_place}, 6, [&](double percent) {
    return Severity{
        fmt::format("{} at {:.2g}% of its rate", what, percent),
        {{"faults", map_of({{"node", node_of(device)}, part, {"speed", fmt::format("{:.3f}%", percent)}})}}};
  });
}

std::vector<FailureMode> ModeList::take() && {
  std::erase_if(modes_, [](const FailureMode& mode) { return mode.severities.empty(); });
  return std::move(modes_);
}

}  // namespace collsim::check
