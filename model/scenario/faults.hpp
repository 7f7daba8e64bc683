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
};

struct Faults {
  Cluster healthy;
  std::vector<Fault> list;
};

/// For a scenario that has none yet.
std::vector<Fault> read_faults(const Value& faults, const Scenario& scenario);

/// Gives a scenario these faults in place of those it has. Each damaged machine becomes a type of its own.
/// Throws InputError if they leave the job unable to run.
void inflict(Scenario& scenario, std::vector<Fault> faults);

}  // namespace collsim::inline scenario
