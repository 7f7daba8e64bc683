#pragma once

#include <array>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "sim/reduce/choose.hpp"

namespace collsim::inline step {

/// What communicators can have in common. Each has SMs, proxies and sockets of its own.
inline constexpr std::array shared_parts{Limit::nvlink, Limit::pcie,   Limit::cpu_link, Limit::host_memory,
                                         Limit::nic,    Limit::fabric, Limit::cpu_cores};

/// How fast calls go side by side, if each loads its links evenly over its time and every flow gets a fair
/// share. Within machines, calls are taken to have their busiest part of each kind in common.
class FairShares {
 public:
  /// `alone` has a timing for each call.
  FairShares(const System& system, std::span<const GroupCall> calls, std::span<const Timing> alone,
             const SimulationOptions& options);

  /// By call, as shares of their speeds alone.
  const std::map<int, double>& speeds(const std::set<int>& running);

 private:
  /// What a call asks for when it is alone.
  struct Demand {
    double of_a_flow;           // the share of a link that each of its flows takes
    std::vector<double> loads;  // the share of each part's time
  };

  const Demand& demand_of(int call);
  void add_machine_loads(int call, std::vector<double>& loads) const;
  void add_fabric_loads(int call, std::vector<double>& loads) const;

  const System& system_;
  std::span<const GroupCall> calls_;
  std::span<const Timing> alone_;
  SimulationOptions options_;
  /// For each set of machines that run the same calls, which those are.
  std::set<std::vector<bool>> neighbourhoods_;
  std::map<int, Demand> demands_;
  std::map<std::set<int>, std::map<int, double>> speeds_;
};

}  // namespace collsim::inline step
