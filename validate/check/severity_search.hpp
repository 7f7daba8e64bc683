#pragma once

#include <optional>
#include <string>
#include <vector>

#include "validate/check/probes.hpp"
#include "validate/check/range.hpp"
#include "validate/check/suspects.hpp"

namespace collsim::check {

/// A change that slows the largest size by less is no cause.
inline constexpr double least_effect = 1.05;

/// One severity of a failure mode, set beside the log.
struct Fit {
  Suspect suspect;
  std::string detail;
  Edits change;
  std::size_t severities = 1;  // that it was chosen from
  std::vector<Time> times;     // at the probes; some may be rough
  /// Those that are full predictions, once it is confirmed.
  std::vector<std::optional<Time>> predicted;
  double misfit = 0;  // the root mean square of the times' positions in the range
  double score = 0;   // that, with a handicap for the freedom of its failure mode
  bool fits = false;
};

/// The severity that comes nearest to a run, if any comes near. `beneath` is what the log shows of other
/// suspects. One that the log has `shown` is worth a fit however far off it is.
std::optional<Fit> find_severity(const Probes& probes, const ExpectedRange& range, const FailureMode& mode,
                                 const Edits& beneath, bool shown);

/// Puts full predictions in the place of rough times, and rates the fit
/// again.
void confirm(Fit& fit, const Probes& probes, const ExpectedRange& range);

}  // namespace collsim::check
