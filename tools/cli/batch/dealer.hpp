#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "sim/study/sweep.hpp"
#include "tools/cli/batch/team.hpp"

namespace collsim::cli {

using RecordReceived = std::function<void(std::size_t point, const std::string& record)>;

/// For a team's leader: gets the record of every point of a sweep from the journal, if one is named, or else
/// from whichever process is free first. A record is the text of `point_record`, wherever it came from, so
/// the report cannot depend on that. `received` gets each new one. Throws InputError if the baseline cannot
/// run.
std::vector<std::string> deal_points(const Sweep& sweep, const RunOptions& options, Team& team,
                                     const Value& journal, std::ostream& err, const RecordReceived& received);

/// For a follower: predicts the points that the leader deals to it.
void run_dealt_points(const Sweep& sweep, const RunOptions& options, Team& team);

}  // namespace collsim::cli
