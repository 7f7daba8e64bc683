#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/experiment/edit.hpp"

namespace collsim::inline study {

/// One dimension of a sweep: the values of a key, or a list of explicit points.
struct Axis {
  struct Step {
    std::string label;
    Edits set;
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
  Edits set;
  std::optional<std::string> name;
  std::string label;  // "1x4, topology.nodes=2"
};

/// The axes of a scenario's `sweep` key: its `points`, then each key of its `vary`.
std::vector<Axis> read_axes(const Value& sweep);
/// The same for one entry of `vary`, whose key may join several with '+'.
Axis read_axis(const Value& entry);
/// An axis from the two sides of `a+b=1,2,4`. Commas inside brackets, braces or quotes do not split.
Axis parse_axis(std::string_view keys, std::string_view values, const std::string& flag);

/// Every combination, with the last axis changing fastest. Rejects a key on two axes, and too many points.
std::vector<GridPoint> cross(const std::vector<Axis>& axes);

}  // namespace collsim::inline study
