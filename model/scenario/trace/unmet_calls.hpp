#pragma once

#include "model/scenario/trace/call_list.hpp"

namespace collsim::inline scenario {

/// For each group, the first collective that one of its listed ranks never made, or in whose place it is
/// stuck in another. Ranks that disagree cannot be paired, so such a call is taken out of the lists with all
/// after it. Failing that, the first that has ended on none of them.
std::vector<UnmetCall> take_unmet_collectives(std::vector<CallList>& lists);

}  // namespace collsim::inline scenario
