#include <malloc.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>

#include "model/base/usable_memory.hpp"
#include "tools/cli/cli.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/interruption.hpp"

namespace collsim::cli {
namespace {

/// Memory can run out where no exception may pass: freeing a JSON document allocates.
void report_termination() {
  try {
    if (const std::exception_ptr failure = std::current_exception()) std::rethrow_exception(failure);
  } catch (const std::bad_alloc&) {
    static_cast<void>(std::fputs("error: out of memory\n", stderr));
    std::_Exit(exit_failed);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "error: %s\n", error.what()));
  }
  std::abort();
}

/// Makes the process fail with a message, and not by a signal, when memory or the disk runs out.
void prepare_process() {
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // The write then fails, as on a full disk.
  std::set_terminate(report_termination);
#ifdef M_ARENA_MAX
  // glibc would set 64 MiB of addresses aside for each thread, and keep what one frees from the others.
  if (address_space_limit()) mallopt(M_ARENA_MAX, 1);
#endif
}

}  // namespace
}  // namespace collsim::cli

int main(int argc, char** argv) {
  collsim::cli::prepare_process();
  const int status = collsim::cli::run_cli({argv + 1, argv + argc}, std::cout, std::cerr);
  if (status == collsim::cli::exit_interrupted) collsim::cli::die_of_interrupt();
  return status;
}
