#pragma once

#include <optional>
#include <vector>

#include "model/hardware/import/ib_dump.hpp"

namespace collsim::inline hardware {

struct IbTrunk {
  int to;
  std::vector<IbLink> links;  // the fastest first
};

struct IbTieredSwitch {
  /// From 0 for a leaf. None if no shortest path between two leaves crosses it.
  std::optional<int> tier;
  /// Each trunk is listed once, by its upper switch.
  std::vector<IbTrunk> below;
  Rate healthy;  // of a link of those trunks; zero if the dump names no rate
};

/// By switch. `is_leaf` marks those with compute hosts on them.
std::vector<IbTieredSwitch> find_ib_trunks(const IbDump& dump, const std::vector<bool>& is_leaf);

}  // namespace collsim::inline hardware
