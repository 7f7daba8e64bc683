#pragma once

#include "validate/fit/dataset.hpp"

namespace collsim {

/// For each parameter, the logarithm of its value over its starting value.
using Offsets = std::vector<double>;

/// A cost that the fit may change.
struct Parameter {
  std::string key;
  std::size_t entry;  // its place in CostProfile::entries()
  Source source;      // whose measurements decide it
  double prior;       // how far the offset is expected to stray from 0
  double least;       // the offset's bounds
  double most;
  double probe;  // the change of offset that measures its effect; it makes calls slower
};

/// The costs of the parts that the measured hardware has. Sizes, and costs that start at 0, are not fitted.
/// A cost that enters NCCL's predictions is left to NCCL's measurements. Our own decide it only if it
/// describes a link or a network that NCCL was not measured on.
std::vector<Parameter> find_parameters(const Dataset& dataset);

/// Whether the series has a say in the parameter.
bool concerns(const Parameter& parameter, const Series& series);

/// The series' costs with the offsets applied.
CostProfile costs_at(const Series& series, const std::vector<Parameter>& parameters, const Offsets& offsets);

/// The value in microseconds, gigabytes a second or bytes, or with no unit.
double magnitude(const CostEntry& entry);
std::string_view unit_of(const CostEntry& entry);

}  // namespace collsim
