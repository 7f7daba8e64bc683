#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/value.hpp"

namespace collsim::inline study {

/// A dotted scenario key and what it is set to.
struct Assignment {
  std::string key;
  Value value;
};

/// One dimension of a sweep: the values of a key, or a list of explicit points.
struct Axis {
  struct Step {
    std::string label;
    std::vector<Assignment> set;
    bool named = false;  // the label is a name that the user gave
  };

  std::vector<std::string> keys;  // that take each value; none for explicit points
  std::vector<Step> steps;
  Location where;

  /// The keys without `nccl.env.`, or "point".
  std::string heading() const;
};

/// One step of every axis.
struct GridPoint {
  std::vector<std::size_t> steps;
  std::vector<Assignment> set;
  std::optional<std::string> name;
  std::string label;  // "1x4, topology.nodes=2"
};

/// The axes of a scenario's `sweep` key: its `points`, then each key of its `vary`.
std::vector<Axis> read_axes(const Value& sweep);
/// An axis from the two sides of `a+b=1,2,4`. Commas inside brackets, braces or quotes do not split.
Axis parse_axis(std::string_view keys, std::string_view values, const std::string& flag);

/// Every combination, with the last axis changing fastest. Rejects a key on two axes, and too many points.
std::vector<GridPoint> cross(const std::vector<Axis>& axes);

/// The NCCL variable that a key such as `nccl.env.NCCL_ALGO` names, if it names one.
std::optional<std::string_view> variable_of(std::string_view key);

}  // namespace collsim::inline study
