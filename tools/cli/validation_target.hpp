#pragma once

#include "tools/cli/command.hpp"
#include "validate/logs/case.hpp"

namespace collsim::cli {

/// Returns false in a process that only took part, such as a client or another MPI rank, and has nothing to
/// report.
using Benchmark = bool (*)(Invocation&, const logs::Recorder&);

/// One thing that `sim validate` can measure. `own` are its flags beside those that every target has.
Command validation_target(const std::string& name, std::string summary, const std::vector<Flag>& own,
                          Benchmark benchmark);

Command sockets_target();
Command nccl_target();

}  // namespace collsim::cli
