#pragma once

#include "sim/study/sweep.hpp"
#include "tools/report/report.hpp"

namespace collsim {

/// `baseline` is the system of the scenario as written.
Report report_sweep(const System& baseline, const Sweep& sweep);

/// A scenario value with its numbers and booleans typed.
Json value_to_json(const Value& value);
/// "Ring/Simple/16": algorithm, protocol and channels.
std::string describe_choice(const Choice& choice);
/// The bottleneck of `after`, following the kind that `before` had if that is another: "channel -> nic
/// (...)".
std::string describe_move(const CallResult& before, const CallResult& after);

}  // namespace collsim
