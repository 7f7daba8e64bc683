#pragma once

#include <span>

#include "model/hardware/import/debug_log.hpp"
#include "model/hardware/import/sketch.hpp"

namespace collsim::inline hardware {

/// A report often has the matrix of `nvidia-smi topo -m` beside a log. If the lines have one, the empty
/// sketch of the log becomes that machine, with only the NICs that NCCL found.
void take_pasted_matrix(std::span<const LogLine> lines, const DebugLog& log, Sketch& sketch);

}  // namespace collsim::inline hardware
