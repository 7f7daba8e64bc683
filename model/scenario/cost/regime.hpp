#pragma once

#include <string>
#include <vector>

#include "model/base/key.hpp"
#include "model/scenario/cost/calibration.hpp"

namespace collsim::inline scenario {

/// How a call runs, and what limits it. Calls that agree in all of this rest on the same costs.
struct Regime {
  std::string collective;
  std::string algorithm;
  std::string protocol;
  std::string bottleneck;
  int nodes = 1;
  int ranks = 1;

  auto operator<=>(const Regime&) const = default;
};

/// A regime that a profile was fitted to, and how well the fit predicts it.
struct MeasuredRegime {
  Regime regime;
  int hardware = 0;  // its place in the profile's list
  Bytes from;
  Bytes to;
  double within = 1;               // the factor from the prediction that holds 80% of the measured times
  std::vector<std::string> backs;  // what would otherwise widen its range
};

/// An item of a profile's `regimes`.
const KeyType& regime_keys();
std::string to_flow_yaml(const MeasuredRegime& measured);

/// Those of a profile that were measured on this kind of hardware.
std::vector<MeasuredRegime> read_regimes(const Value& profile, const HardwareKind& here);

}  // namespace collsim::inline scenario
