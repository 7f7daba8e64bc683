#pragma once

#include <set>
#include <string>
#include <vector>

#include "validate/check/testimony.hpp"

namespace collsim::check {

/// One fault at one severity, as each of the runs would have it.
struct Guess {
  struct OnRun {
    Edits edits;                 // none if the run cannot have it
    bool may_be_spared = false;  // as when it may not use the faulty part
  };

  Suspect suspect;
  std::string detail;
  std::vector<OnRun> on;
  double cut = 0;       // as in Severity
  double surprise = 0;  // minus the logarithm of how likely it is before any time is seen
  bool in_log = false;
};

/// A failure mode of all the runs, from mild to severe.
struct GuessLadder {
  std::vector<Guess> rungs;
  double commonness = 0;  // as in Suspect, of this form of it
  Reach reach = Reach::everywhere;

  const Guess& mildest() const { return rungs.front(); }
};

/// What the logs of the slow runs show. A run without NCCL's lines may have it too.
std::vector<Guess> shown_faults(const Testimonies& runs);

/// What no run can have, as one's log rules it out.
std::set<Suspect> cleared_suspects(const Testimonies& runs);

/// The failure modes that the logs leave open. What a log shows takes the place of guesses at it, but for the
/// NICs and the speed of a fallback to TCP.
std::vector<GuessLadder> open_guesses(const Testimonies& runs);

}  // namespace collsim::check
