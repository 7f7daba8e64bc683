#include "model/hardware/live_ways.hpp"

#include <fmt/core.h>

#include <vector>

#include "model/hardware/link_table.hpp"

namespace collsim::inline hardware {

bool LiveWays::leads_to(SwitchId leaf, const Egress& way) const {
  return !links_.has_dead_links() || (links_.health(way.link) > 0 && reaches(leaf, way.to));
}

bool LiveWays::reaches(SwitchId leaf, SwitchId from) const {
  if (from == leaf) return true;
  for (int index = switches_.count_ways(from, leaf) - 1; index >= 0; --index) {
    if (leads_to(leaf, switches_.way(from, leaf, index))) return true;
  }
  return false;
}

void LiveWays::require_path(SwitchId from, SwitchId to) const {
  if (reaches(to, from)) return;
  throw CannotRun(fabric_.where(), fmt::format("the job sends from {} to {}, and {}",
                                               quote(switches_.name(from)), quote(switches_.name(to)),
                                               links_.is_damaged() ? "the faults leave no path between them"
                                                                   : "no links join them"));
}

Egress LiveWays::static_way(SwitchId from, SwitchId leaf, int destination) const {
  const Egress dealt = switches_.way(from, leaf, switches_.dealt_index(from, leaf, destination));
  if (leads_to(leaf, dealt)) return dealt;
  const int ways = switches_.count_ways(from, leaf);
  std::vector<Egress> live;
  for (int index = 0; index < ways; ++index) {
    if (const Egress way = switches_.way(from, leaf, index); leads_to(leaf, way)) live.push_back(way);
  }
  return live[destination / ways % live.size()];
}

}  // namespace collsim::inline hardware
