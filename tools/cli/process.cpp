#include "tools/cli/process.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "model/base/usable_memory.hpp"
#include "tools/cli/command.hpp"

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

}  // namespace

void prepare_process() {
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // The write then fails, as on a full disk.
  std::set_terminate(report_termination);
#ifdef M_ARENA_MAX
  // glibc would set 64 MiB of addresses aside for each thread, and keep what one frees from the others.
  if (address_space_limit()) mallopt(M_ARENA_MAX, 1);
#endif
}

int room_for_threads() {
  constexpr std::int64_t ceiling = 4096;
  // Stacks are usually of 8 MiB, so they take up to an eighth.
  const std::optional<Bytes> limit = address_space_limit();
  return static_cast<int>(limit ? std::clamp<std::int64_t>(*limit / 64_MiB, 1, ceiling) : ceiling);
}

std::string describe_lack_of_memory() {
  return fmt::format(
      "out of memory: this process may use {} MiB. Fewer --jobs, nodes, sizes or points need less",
      usable_memory() / 1_MiB);
}

}  // namespace collsim::cli
