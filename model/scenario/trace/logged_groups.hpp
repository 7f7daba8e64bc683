#pragma once

#include "model/scenario/trace/coll_log.hpp"

namespace collsim::inline scenario {

/// Finds the job's rank of each, and the members of its communicators. The sends and receives that one group
/// call made become a batch, or an all-to-all.
std::vector<CallList> lists_of_logged(std::vector<LoggedRank> ranks, std::vector<std::string>& assumptions);

/// Known if the logs have all ranks, or if a host's ranks share a file.
std::optional<int> count_ranks_per_host(const std::vector<LoggedRank>& ranks);

}  // namespace collsim::inline scenario
