#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/timing/system.hpp"

namespace collsim::check {

/// Of two that reproduce a curve equally well, the earlier is the commoner.
enum class Suspect {
  gdr_off,
  tcp,
  nics_unused,
  slow_link,
  p2p_off,
  nvls_off,
  few_channels,
  oversubscription,
  untuned_sockets,
  nvlinks_lost
};

std::string_view name(Suspect suspect);
/// A command that confirms it or rules it out.
std::string_view next_step(Suspect suspect);

/// Scenario keys with their new values in YAML. A fault is added to those that the scenario has.
using KeyChanges = std::vector<std::pair<std::string, std::string>>;

Value changed(Value scenario, const KeyChanges& change);

/// One severity of a suspect.
struct Rung {
  std::string detail;
  KeyChanges change;
};

/// One form that a suspect takes, from mild to severe.
struct Ladder {
  Suspect suspect;
  std::vector<Rung> rungs;
  int rungs_per_doubling = 0;  // of the time, once this is the limit; 0 if the rungs are uneven
};

/// The forms of every suspect that this job can have.
std::vector<Ladder> ladders_for(const System& system);

/// What slows a healthy job and does not show in a plain log: a forced algorithm, or a cloud's network. The
/// detail of each is the flag that states it.
std::vector<Rung> innocent_changes(const System& system, Algorithm expected, bool network_assumed);

/// The ports of the job's first node.
struct PortSummary {
  int count = 0;
  Rate speed;  // of the fastest
  bool gdr = false;
};

PortSummary ports_of(const System& system);

}  // namespace collsim::check
