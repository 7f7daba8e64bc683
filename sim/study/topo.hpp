#pragma once

#include <optional>

#include "model/hardware/inspection.hpp"
#include "sim/experiment/edit.hpp"

namespace collsim::inline study {

struct TopoOptions {
  Edits set;                       // whose keys may leave out "topology."
  std::optional<Sketch> detected;  // takes the place of a preset or a file
  bool must_be_simulable = false;  // otherwise an obstacle to that is only a warning
};

/// Reads a scenario's `topology` to be shown.
Inspection inspect_topology(const Value& topology, const TopoOptions& options, Warnings& warnings);

}  // namespace collsim::inline study
