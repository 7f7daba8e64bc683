#pragma once

#include "tools/cli/command.hpp"

namespace collsim::cli {

/// Puts the outputs on the command's record before any work is done, so that it stops at the first reading of
/// one. Throws InputError for one that cannot be written, or is another flag's too.
void check_output_flags(const Invocation& invocation);

}  // namespace collsim::cli
