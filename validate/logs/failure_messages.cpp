#include "validate/logs/failure_messages.hpp"

#include <algorithm>
#include <array>

namespace collsim::logs {

bool reports_failure(std::string_view line) {
  static constexpr auto fatal = std::to_array<std::string_view>(
      {// nccl-tests, and RCCL's copy of it
       "Test NCCL failure", "Test CUDA failure", "Test HIP failure", "Test failure", "Test timeout",
       "Invalid number of GPUs", "Incompatible NCCL versions", "[KERNEL_LAUNCH_ERROR]",
       // the shell, the C++ runtime and UCX
       "Segmentation fault", "Bus error", "(core dumped)", "terminate called", "Caught signal",
       // Open MPI and MPICH
       "Process received signal", "exited on signal", "exited with non-zero status", "non-zero exit code",
       "MPI_ABORT was invoked", "An error occurred in MPI_", "Fatal error in MPI_", "Fatal error in PMPI_",
       "BAD TERMINATION", "unable to launch the specified application", "not enough slots available",
       "unable to reliably start", "lost communication with", "time limit for job execution",
       // Slurm and pdsh
       "CANCELLED AT", "Exited with exit code", ": Killed", ": Terminated", ": Aborted", ": Out Of Memory",
       "oom-kill event", "oom_kill event", "launch failed", "Unable to allocate resources",
       "Unable to create step", "ssh exited with exit code"});
  // A script may get over these, unless they concern the test itself.
  static constexpr auto fatal_to_the_test = std::to_array<std::string_view>(
      {"command not found", "No such file or directory", "Permission denied",
       "error while loading shared libraries", "symbol lookup error", " Killed ", " Terminated "});
  const auto holds = [&](std::string_view phrase) { return line.find(phrase) != std::string_view::npos; };
  return line == "Killed" || line == "Terminated" || std::ranges::any_of(fatal, holds) ||
         ((holds("_perf:") || holds("_perf ")) && std::ranges::any_of(fatal_to_the_test, holds));
}

std::string quote_message(std::string_view line) {
  constexpr std::size_t longest = 300;
  return "'" + std::string(line.substr(0, longest)) + (line.size() > longest ? "...'" : "'");
}

}  // namespace collsim::logs
