#pragma once

#include "model/scenario/cost/calibration.hpp"
#include "sim/reduce/run.hpp"
#include "validate/calibrate/dataset.hpp"

namespace collsim::calibrate {

struct CalibrationOptions : RunOptions {
  double hold_out = 0.2;         // the share of the points that each trial fit leaves out
  bool hold_out_groups = false;  // each in turn, in place of that share
  /// The path of a profile for the fit to stay near, in place of the starting ones. It then gives the costs
  /// of no topology in particular.
  Value prior;
};

struct FittedCost {
  std::string key;
  std::string unit;
  double start;  // or the prior's value
  double value;
  /// One standard deviation of the value's logarithm. Empty if the data do not determine it.
  std::optional<double> uncertainty;
  bool at_bound = false;

  /// As a profile holds it: "3.46us".
  std::string text(double number) const;
};

/// What the trial fits do with a point.
enum class Role { fitted, held_out_size, held_out_setting, held_out_group };
inline constexpr std::array<std::string_view, 4> role_names{"none", "size", "setting", "file"};

struct FittedPoint {
  Role role;
  Time before;
  Time trial;  // by a fit that did not see the point, if it was held out
  Time after;  // by the profile
};

struct Calibration {
  std::vector<HardwareKind> hardware;
  std::vector<FittedCost> costs;    // of every part that the hardware has
  std::vector<FittedPoint> points;  // in the dataset's order
};

/// Leaves out one share of the points after another, to see how well a fit predicts them, and then fits all.
Calibration calibrate(const Dataset& dataset, const CalibrationOptions& options, Warnings& warnings);
/// The work of that.
Forecast forecast_fit(const Dataset& dataset, const CalibrationOptions& options);

/// A profile's `costs`, for those that the data determine.
Value determined_costs(const Calibration& calibration);

/// Of |predicted / measured - 1|.
struct Errors {
  double median;
  double p90;
  double worst;
};

struct Accuracy {
  std::size_t points;
  Errors before;
  Errors after;
};

/// For one group or all. With a role, of the trial fits on those points; with none, of the profile on every
/// point. Empty if there is no such point.
std::optional<Accuracy> accuracy(const Dataset& dataset, const Calibration& calibration,
                                 std::optional<std::size_t> group, std::optional<Role> role);

}  // namespace collsim::calibrate
