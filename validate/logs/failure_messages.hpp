#pragma once

#include <string>
#include <string_view>

namespace collsim::logs {

/// Whether a line says that a job died, in the words of nccl-tests, the system, MPI, Slurm or pdsh. NCCL's
/// own warnings do not: healthy runs print some too.
bool reports_failure(std::string_view line);

/// A line of a log in quotes, cut short only if it is far longer than any such message.
std::string quote_message(std::string_view line);

}  // namespace collsim::logs
