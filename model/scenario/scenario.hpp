#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "model/base/value.hpp"
#include "model/hardware/cluster.hpp"
#include "model/hardware/job.hpp"
#include "model/nccl/collective.hpp"
#include "model/nccl/settings.hpp"
#include "model/scenario/cost/profile.hpp"

namespace collsim::inline scenario {

struct Faults;
struct MeasuredRegime;
struct Workload;

/// How a communicator is set up, where the question is how long that takes.
struct Startup {
  int roots = 1;                // more with ncclCommInitRankScalable
  bool runtime_connect = true;  // NCCL_RUNTIME_CONNECT
};

struct Scenario {
  Cluster cluster;  // as the faults leave it
  Job job;
  Settings nccl;
  CostProfile costs;
  /// What its profile has measured on this hardware. Null without one.
  std::shared_ptr<const std::vector<MeasuredRegime>> regimes;
  std::vector<Call> calls;  // each size of each collective, in the order asked
  std::optional<Startup> startup;
  /// Each of these takes the place of the one communicator of all ranks.
  std::vector<std::vector<int>> split;  // the ranks of each of nccl-tests' groups
  std::shared_ptr<const Workload> workload;

  std::shared_ptr<const Faults> faults;  // null if there are none

  int nodes() const { return job.nodes.empty() ? cluster.nodes() : static_cast<int>(job.nodes.size()); }
  int ranks() const { return count_ranks(allocate(cluster, job)); }
};

/// What a scenario's reader can answer: the calls of one communicator, or also start-up, splits and
/// workloads.
enum class Scope { one_communicator, whole_job };

/// A scenario file. A trace, or a folder of them, is short for the scenario whose workload it is.
Value load_scenario(const std::string& path, const Location& named_at);

Scenario read_scenario(const Value& written, Warnings& warnings, Scope scope = Scope::one_communicator);

/// Sets a dotted key of a scenario document. `topology: name` keeps its meaning when a key below it is set,
/// and setting `topology` to a name or a path keeps the node count and the other overrides.
void set_scenario_key(Value& document, std::string_view key, Value value);

}  // namespace collsim::inline scenario
