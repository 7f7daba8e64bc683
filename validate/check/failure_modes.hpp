#pragma once

#include <functional>
#include <string>
#include <vector>

#include "validate/check/suspects.hpp"

namespace collsim::check {

/// Those of every suspect that this job can have.
std::vector<FailureMode> failure_modes_of(const System& system);

/// The name that a fault gives a device of the job's first machine.
std::string fault_name_of(const System& system, DeviceId device);

/// Whether any hop of the first ring inside the first machine takes this transport.
bool ring_uses(const Plan& plan, Transport transport);

/// The failure modes of one job, as they are made.
class ModeList {
 public:
  explicit ModeList(const System& system) : system_(system) {}

  const System& system() const { return system_; }
  const Machine& machine() const { return system_.cluster().machine_at(system_.plan().machine_of(0)); }
  /// The node that holds a device of the job's first machine.
  int node_of(DeviceId device) const;
  /// An edit that gives that device a fault. `part` is the fault's key for it.
  Edit fault_of(std::string_view part, DeviceId device, const Edit& effect) const;

  /// The severities of a new mode, which hold until the next is started.
  std::vector<Severity>& start(Suspect suspect, double share = 1, Reach reach = Reach::everywhere);
  /// A mode in which a part gives less and less of its rate, down to one in 2^`halvings`.
  void add_dwindling(FailureMode mode, int halvings, const std::function<Severity(double percent)>& at);
  /// The same for a link of one node.
  void add_slow_link(std::string_view what, double share, DeviceId device, const Edit& part);

  std::vector<FailureMode> take() &&;

 private:
  const System& system_;
  std::vector<FailureMode> modes_;
};

/// For a job on several machines.
void add_network_failures(ModeList& modes);
void add_node_failures(ModeList& modes);

}  // namespace collsim::check
