#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace collsim::cli {

/// The whole program, given its arguments without its own name. Returns the exit status.
int run_cli(std::vector<std::string> arguments, std::ostream& out, std::ostream& err);

}  // namespace collsim::cli
