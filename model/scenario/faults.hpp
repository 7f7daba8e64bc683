#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/hardware/fabric.hpp"
#include "model/scenario/scenario.hpp"

namespace collsim::inline scenario {

/// What a fault makes of one link of one machine.
struct LinkDamage {
  int machine;
  LinkId link;  // in the healthy machine
  Link after;   // with no lanes if it is down
  bool gdr_off = false;
  std::optional<SharedCores> shared_cores;  // for the GPU below it
};

/// One entry of a scenario's `faults`.
struct Fault {
  int index;  // in that list
  Location where;
  std::string name;  // "cable net2 of node 3 at 200Gb/s"
  // One of these.
  std::vector<LinkDamage> links;
  std::optional<FabricDamage> fabric;
  std::vector<LateStart> late_starts;
  bool of_whole_nodes = false;  // it does the same to all of a node's GPUs, NICs or root ports
};

struct Faults {
  Cluster healthy;
  std::vector<Fault> list;
  bool keep_machines_alike = false;  // so that one can still stand for all
};

/// For a scenario that has none yet.
std::vector<Fault> read_faults(const Value& faults, const Scenario& scenario);

/// Gives a scenario these faults in place of those it has. Each damaged machine becomes a type of its own,
/// unless all stay alike. Throws InputError if they leave the job unable to run.
void inflict(Scenario& scenario, std::vector<Fault> faults);

}  // namespace collsim::inline scenario
