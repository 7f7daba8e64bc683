#pragma once

#include "tools/cli/command.hpp"

namespace collsim {

/// Throws InputError, before any work is done, for a file that a flag asks for and that cannot be written,
/// is an input, or is another flag's too.
void check_output_flags(const Invocation& invocation);

}  // namespace collsim
