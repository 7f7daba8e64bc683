#include "sim/reduce/exchange/windows.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>

#include "model/hardware/link_table.hpp"
#include "model/scenario/faults.hpp"

namespace collsim::inline reduce {
namespace {

/// One of a communicator's machines.
struct JobMachine {
  int number;                // the cluster's
  std::pair<int, int> kind;  // its type, and the layout's shape
};

std::vector<JobMachine> list_machines(const System& system, MachineWindow window) {
  const Layout& layout = system.layout();
  std::vector<JobMachine> machines;
  for (int machine = window.first; machine < window.first + window.count; ++machine) {
    const MachineRun run = layout.run_at(&MachineRun::first_machine, machine);
    const int number =
        system.plan().machine_of(run.first_rank + (machine - run.first_machine) * run.ranks_each);
    machines.push_back({number, {system.cluster().type_of(number), run.first_shape}});
  }
  return machines;
}

std::vector<JobMachine> list_machines(const System& system) {
  return list_machines(system, {0, system.layout().machines});
}

/// The machines in a row that share no link with others. None unless the job is packed into such rows.
std::optional<int> machines_apart(const System& system, const std::vector<JobMachine>& machines) {
  const Cluster& cluster = system.cluster();
  if (!has_windows(system)) return std::nullopt;
  if (!cluster.fabric) return 1;
  const std::vector<Tier> tiers = cluster.fabric->switches().tiers();
  if (tiers.empty()) return std::nullopt;
  const int first = machines.front().number;
  int apart = 0;
  for (const Tier& tier : tiers) {
    const int whole = std::lcm(tier.nodes, cluster.nodes_per_machine) / cluster.nodes_per_machine;
    const bool is_crossed = first / whole != machines.back().number / whole;
    if (apart == 0 || is_crossed) apart = whole;
  }
  for (int index = 0; index < std::ssize(machines); ++index) {
    if (machines[index].number != first + index) return std::nullopt;
  }
  return first % apart == 0 ? std::optional(apart) : std::nullopt;
}

/// The health that is lost on the links of each leaf, and of the spines above it.
std::map<SwitchId, double> damage_by_leaf(const Cluster& cluster) {
  if (!cluster.fabric) return {};
  const Fabric& fabric = *cluster.fabric;
  const LinkTable& links = fabric.links();
  const Switches& switches = fabric.switches();
  std::map<SwitchId, double> of_leaves;
  std::map<SwitchId, double> of_spines;
  for (SwitchId from = 0; from < switches.count() && links.is_damaged(); ++from) {
    for (const Trunk& trunk : switches.trunks(from)) {
      for (int link = trunk.first; link < trunk.first + trunk.links && !switches.is_leaf(trunk.to); ++link) {
        if (links.health(link) < 1)
          (switches.is_leaf(from) ? of_leaves : of_spines)[from] += 1 - links.health(link);
      }
    }
  }
  for (const auto& [spine, lost] : of_spines) {
    for (const Trunk& trunk : switches.trunks(spine)) {
      if (switches.is_leaf(trunk.to)) of_leaves[trunk.to] += lost;
    }
  }
  return of_leaves;
}

/// What the leaves of some machines have lost.
std::set<double> losses_of(const Cluster& cluster, std::span<const JobMachine> machines,
                           const std::map<SwitchId, double>& damage) {
  std::set<double> losses;
  if (damage.empty()) return losses;
  const int rails = survey_ports(cluster).rails;
  for (const JobMachine& machine : machines) {
    for (int port = 0; port < rails * cluster.nodes_per_machine; ++port) {
      const std::optional<SwitchId> leaf = cluster.fabric->switches().leaf_of(
          {machine.number * cluster.nodes_per_machine + port / rails, port % rails});
      if (leaf && damage.contains(*leaf)) losses.insert(damage.at(*leaf));
    }
  }
  return losses;
}

}  // namespace

bool is_hashed(const System& system) {
  return system.cluster().fabric && system.cluster().fabric->routing() == Routing::ecmp;
}

bool is_damaged(const System& system, MachineWindow window) {
  if (!system.scenario().faults || system.scenario().faults->keep_machines_alike) return false;
  const std::vector<JobMachine> machines = list_machines(system, window);
  std::set<int> numbers;
  for (const JobMachine& machine : machines) numbers.insert(machine.number);
  for (const Fault& fault : system.scenario().faults->list) {
    if (std::ranges::any_of(fault.links,
                            [&](const LinkDamage& link) { return numbers.contains(link.machine); }))
      return true;
  }
  return !losses_of(system.cluster(), machines, damage_by_leaf(system.cluster())).empty();
}

bool has_windows(const System& system) {
  const Layout& layout = system.layout();
  if (layout.machines == 1) return false;
  if (system.communicators() == 1 || system.is_regular()) return true;
  // A fault makes a machine a type of its own, and so the communicators irregular.
  for (std::size_t index = 1; index < system.communicators(); ++index) {
    const System other = system.communicator(index);
    if (other.layout().ranks() != layout.ranks()) return false;
    for (int rank = 0; rank < layout.ranks(); ++rank) {
      if (other.plan().machine_of(rank) != system.plan().machine_of(rank)) return false;
    }
  }
  return true;
}

bool shares_links_evenly(const System& system) {
  const Cluster& cluster = system.cluster();
  if (!machines_apart(system, list_machines(system))) return false;
  if (!cluster.fabric) return true;
  const auto has_whole_machines = [&](const Tier& tier) {
    return tier.nodes % cluster.nodes_per_machine == 0;
  };
  return cluster.fabric->routing() == Routing::adaptive &&
         std::ranges::all_of(cluster.fabric->switches().tiers(), has_whole_machines);
}

bool machines_are_alike(const System& system) {
  const std::vector<JobMachine> machines = list_machines(system);
  const auto is_like_first = [&](const JobMachine& machine) { return machine.kind == machines.front().kind; };
  return std::ranges::all_of(machines, is_like_first);
}

std::vector<MachineWindow> find_windows(const System& system, int width) {
  const std::vector<JobMachine> machines = list_machines(system);
  const std::optional<int> apart = machines_apart(system, machines);
  if (!apart) return {};
  const auto all = static_cast<int>(machines.size());
  width = static_cast<int>(ceil_div(width, *apart)) * *apart;
  if (2 * width > all) return {};

  const Cluster& cluster = system.cluster();
  const std::map<SwitchId, double> damage = damage_by_leaf(cluster);
  std::set<std::pair<std::set<std::pair<int, int>>, std::set<double>>> known;
  std::vector<MachineWindow> windows;
  int covered = 0;
  for (int start = 0; start < all; start += width) {
    const int first = std::min(start, (all - width) / *apart * *apart);
    const MachineWindow window{first, std::min(start + width, all) - first};
    std::set<std::pair<int, int>> kinds;
    const auto own = std::span(machines).subspan(window.first, window.count);
    for (const JobMachine& machine : own) kinds.insert(machine.kind);
    if (!known.emplace(kinds, losses_of(cluster, own, damage)).second) continue;
    windows.push_back(window);
    covered += window.count;
    if (2 * window.count > all) return {};
  }
  return covered < all ? windows : std::vector<MachineWindow>();
}

}  // namespace collsim::inline reduce
