#pragma once

#include <array>
#include <string>
#include <string_view>

#include "validate/check/fleet/findings.hpp"

// The command lines that run nccl-tests.

namespace collsim::report {

enum class Launcher { slurm, mpirun };
inline constexpr std::array<std::string_view, 2> launcher_names{"slurm", "mpirun"};

/// What follows the launcher: `env`, the variables, the program and its flags. `device` and `folder` are put
/// in as they are, so they may be variables of the shell.
std::string test_words(const check::TestOrder& order, const std::string& device, const std::string& folder);

/// One line of shell that runs a test, with a new log for each run. `sim check` learns the hosts of a run
/// that dies from the echo of its command.
std::string command_line(const check::NextTest& test, int gpus_of_node, Launcher launcher);

}  // namespace collsim::report
