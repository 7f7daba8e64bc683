#pragma once

#include <optional>
#include <string>
#include <vector>

#include "validate/logs/test_flags.hpp"

namespace collsim::logs {

/// The command that started a test. Its header does not show every flag, and a job that dies may print no
/// header, but scripts often echo this before it.
struct EchoedCommand {
  std::string program;
  TestFlags flags;
  int processes = 0;               // that mpirun was asked for; 0 if it does not say
  int ranks = 0;                   // the same of any launcher
  std::vector<std::string> hosts;  // that the launcher was given
  std::optional<int> device;       // NCCL_TESTS_DEVICE
};

/// Empty unless the line has an nccl-tests program with flags.
std::optional<EchoedCommand> read_echoed_command(WordSpan line);

}  // namespace collsim::logs
