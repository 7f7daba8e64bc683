#include "sim/timing/fabric_links.hpp"

#include <algorithm>

#include "model/hardware/wording.hpp"

namespace collsim::inline timing {

SharedLink& FabricLinks::use(const FabricLink& link) {
  Used& used = used_.try_emplace(link, loop_).first->second;
  ++used.flows;
  return used.link;
}

std::string FabricLinks::describe(const FabricLink& link) const {
  return fabric_.name(link) + (link.link ? ", " + count_of(used_.at(link).flows, "flow") : "");
}

bool FabricLinks::crosses(const FabricDamage& damage) const {
  FabricDamage of_pools = damage;
  for (std::optional<SwitchId>* end : {&of_pools.one_end, &of_pools.other_end}) {
    if (*end) *end = fabric_.switches().pool_of(**end);
  }
  return std::ranges::any_of(used_, [&](const auto& entry) {
    const FabricLink& link = entry.first;
    return (link.link ? damage : of_pools).hits(link.from, link.to, link.link.value_or(0));
  });
}

}  // namespace collsim::inline timing
