#pragma once

#include <vector>

#include "sim/experiment/range/error_table.hpp"
#include "validate/check/result.hpp"

namespace collsim::check {

/// From here up bandwidth decides a time, and our error is least.
inline constexpr Bytes large_size = 64_MiB;

/// What is called normal on one platform: the ranges of predictions, widened for a verdict.
struct ExpectedRange {
  struct Band {
    Bytes from;
    double least;  // measured over predicted time
    double most;
    Spread typical;  // of the middle half of healthy runs, with the same margin
  };

  explicit ExpectedRange(PlatformKind platform);

  const Band& at(Bytes size) const;
  /// Where a time lies in the range round a prediction: -1 at its fast end, 0 on it and 1 at its slow end.
  double position(Bytes size, Time measured, Time predicted) const;
  /// The same in the narrower range of typical runs, which tells causes apart better.
  double typical_position(Bytes size, Time measured, Time predicted) const;

  std::vector<Band> bands;
  /// The published sweeps of the platform, those of them that would be called slow, and the most that one is.
  int sweeps = 0;
  int slow_sweeps = 0;
  double worst = 1;
};

/// The verdict on the positions of the judged sizes.
Verdict verdict_on(std::vector<double> positions);

}  // namespace collsim::check
