#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/experiment/experiment.hpp"

namespace collsim::check {

/// A usual cause of a slow run.
struct Suspect {
  int order;       // its own number
  int commonness;  // in so many of 200 slow clusters that could have it; a model-labelled judgement
  std::string_view name;
  std::string_view next_step;  // a command that confirms it or rules it out

  auto operator<=>(const Suspect&) const = default;
};

namespace suspects {
extern const Suspect gdr_off, tcp, nics_unused, p2p_off, nvls_off, few_channels, untuned_sockets,
    nvlinks_lost, slow_link, oversubscription, acs, shared_memory, nic_down, slow_nics, narrow_pcie,
    wrong_nic, cpu_binding, collisions, small_mtu;
}  // namespace suspects

/// How bad a failure is, and the edits that reproduce it. An edit of `faults` gives one more fault.
struct Severity {
  std::string detail;
  Edits edits;
  /// About how many times as long a call takes if this part was its limit already; 0 if there is no telling.
  /// It guides the search among a mode's severities.
  double cut = 0;
};

/// Whether a failure is in one node or link, which a smaller job may not use.
enum class Reach { everywhere, one_place };

/// One form that a suspect takes, from mild to severe.
struct FailureMode {
  Suspect suspect;
  std::vector<Severity> severities;
  double share = 1;  // how common this form is, beside the suspect's commonest
  Reach reach = Reach::everywhere;
};

/// Makes the edits of some severities. Throws CannotRun.
Experiment with_failures(const Experiment& healthy, const Edits& edits);

/// What slows a healthy job and does not show in a plain log: a forced algorithm, or a cloud's network. The
/// detail of each is the flag that states it.
std::vector<Severity> innocent_changes(const System& system, Algorithm expected, bool network_assumed);

/// The ports of the job's first node.
struct PortSummary {
  int count = 0;
  Rate speed;  // of the fastest
  bool gdr = false;
};

PortSummary ports_of(const System& system);

}  // namespace collsim::check
