#pragma once

#include "model/hardware/fat_tree.hpp"

namespace collsim::inline hardware {

/// One fat tree for each plane at each site. The links between two sites are dealt out over the planes, and
/// then over the switches of the top tier. Each joins a switch to its twin at the other site.
std::shared_ptr<const Switches> make_forest(const FatTreeShape& shape, int planes, const Sites& sites,
                                            int nodes_per_site);

/// The ports that links to other sites take, on a top switch that has most.
int ports_to_other_sites(const FatTreeShape& shape, int planes, const Sites& sites);

}  // namespace collsim::inline hardware
