#pragma once

#include <optional>
#include <vector>

#include "validate/check/guesses.hpp"

namespace collsim::check {

/// A change that slows a call by less is no cause.
inline constexpr double least_effect = 1.05;

/// What some faults make of one run, set beside its log.
struct Account {
  Edits change;
  std::vector<Time> times;  // at the first probes or all; some may be rough
  /// Those that are full predictions, once it is confirmed.
  std::vector<std::optional<Time>> predicted;
  double misfit = 0;                  // the root mean square of the times' positions in the range
  double shortfall = 1;               // measured over simulated time: the median of the judged sizes
  Verdict verdict = Verdict::normal;  // that the run would get if these times were expected
  bool fits = false;
  double surprise = 0;  // minus the logarithm of how likely the log's times then are, less a constant
};

/// Faults beside what the logs show, with an account of each run.
struct Theory {
  std::vector<Guess> faults;
  std::vector<Account> accounts;

  /// The lower, the likelier: by how common the faults are, and how well they match.
  double surprise() const;
  double misfit() const;
  /// Whether it reproduces the runs within our error. Of five or more, one in five may stray.
  bool fits() const;
};

enum class Depth { largest_size, whole_curve };

/// With no faults but those that each run's own log shows.
Theory logged_theory(const Testimonies& runs);

/// `base` has whole curves.
Theory with_fault(const Theory& base, const Guess& fault, const Testimonies& runs, Depth depth);

/// Puts full predictions in the place of rough times, and rates the accounts again.
void confirm(Theory& theory, const Testimonies& runs);

Edits joined(Edits first, const Edits& second);

/// Measured over simulated time: the median of the judged probes among the first.
double judged_shortfall(const Probes& probes, const std::vector<Time>& times);

}  // namespace collsim::check
