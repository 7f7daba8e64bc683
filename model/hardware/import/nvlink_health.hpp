#pragma once

#include "model/hardware/blueprint.hpp"

/// An imported machine may have lost NVLinks. These tell how it was built from what is left.
namespace collsim::inline hardware {

/// The links of a GPU of this machine that has all of them.
int nvlinks_when_healthy(const Blueprint& blueprint);
/// Whether the direct links are too few to be those of a board, on which they form rings.
bool has_bridges_at_most(const Blueprint& blueprint);
/// Names the GPUs that have fewer links than their like, where no machine is built so.
void warn_of_lost_nvlinks(const Blueprint& blueprint, const Location& where, Warnings& warnings);

}  // namespace collsim::inline hardware
