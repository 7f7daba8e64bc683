#pragma once

#include <optional>

#include "model/hardware/inspection.hpp"
#include "sim/experiment/edit.hpp"
#include "sim/study/prices.hpp"

namespace collsim::inline study {

struct TopoOptions {
  Edits set;                       // of `prices`, or of `topology` with or without that word
  std::optional<Sketch> detected;  // takes the place of a preset or a file
  bool must_be_simulable = false;  // otherwise an obstacle to that is only a warning
};

struct ShownTopology : Inspection {
  Bill bill;
};

/// Reads a topology or a scenario to be shown. Either can be the path of its file.
ShownTopology inspect_topology(const Value& given, const TopoOptions& options, Warnings& warnings);

}  // namespace collsim::inline study
