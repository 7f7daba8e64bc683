#pragma once

#include "validate/calibrate/dataset.hpp"

namespace collsim::calibrate {

/// For each parameter, the logarithm of its value over its starting value.
using Offsets = std::vector<double>;

/// A cost that the fit may change.
struct Parameter {
  std::string key;
  std::size_t entry;  // its place in CostProfile::entries()
  Source source;      // whose measurements decide it
  double centre = 0;  // the offset that is expected
  double prior;       // and how far it may stray from there
  /// Of the prior, a Student's t, whose heavy tails let a part that is really slow be found so.
  double freedom = 4;
  double least;  // the offset's bounds
  double most;
  double probe;  // the change of offset that measures its effect; it makes calls slower
};

/// The costs of the parts that the measured hardware has. Sizes, and costs that start at 0, are not fitted.
/// A cost that enters NCCL's predictions is left to NCCL's measurements. Our own decide it only if it
/// describes a link or a network that NCCL was not measured on.
std::vector<Parameter> find_parameters(const Dataset& dataset);

/// For a fit to many clusters. Moves each centre to the value that a profile's `costs` give, and narrows the
/// priors, so that one odd cluster cannot decide a cost for all of its kind. Drops the costs that its
/// `fit.skip` lists.
void hold_near(std::vector<Parameter>& parameters, const Value& profile, CostProfile start);

/// Whether the series has a say in the parameter.
bool concerns(const Parameter& parameter, const Series& series);

/// The series' costs with the offsets applied.
CostProfile costs_at(const Series& series, const std::vector<Parameter>& parameters, const Offsets& offsets);

void scale(const CostEntry& entry, double factor);

/// The value in microseconds, gigabytes a second or bytes, or with no unit.
double magnitude(const CostEntry& entry);
std::string_view unit_of(const CostEntry& entry);

}  // namespace collsim::calibrate
