#include "model/base/usable_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "model/base/spelling.hpp"

namespace collsim::inline base {
namespace {

void lower_to(std::optional<Bytes>& limit, Bytes found) { limit = std::min(limit.value_or(found), found); }

}  // namespace

std::optional<Bytes> address_space_limit() {
  std::optional<Bytes> least;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur <= INT64_MAX)
      lower_to(least, Bytes(static_cast<std::int64_t>(limit.rlim_cur)));
  }
  return least;
}

std::optional<Bytes> control_group_limit(const std::filesystem::path& root) {
  std::optional<Bytes> least;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // "4:memory:/a/b" in the first version of control groups, and "0::/a/b" in the second.
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() != 3 || (!fields[1].empty() && fields[1] != "memory")) continue;
    std::filesystem::path folder = root / "sys/fs/cgroup" / fields[1];
    for (const std::string_view part : split(fields[2], '/')) {
      folder /= part;
      std::int64_t count = 0;  // "max" stands for no limit.
      if (std::ifstream(folder / (fields[1].empty() ? "memory.max" : "memory.limit_in_bytes")) >> count)
        lower_to(least, Bytes(count));
    }
  }
  return least;
}

Bytes usable_memory() {
  // Every simulation asks, and these take a few files to find.
  static const Bytes outer = [] {
    const Bytes machine = Bytes(sysconf(_SC_PAGESIZE)) * sysconf(_SC_PHYS_PAGES);
    return std::min(machine, control_group_limit().value_or(machine));
  }();
  return std::min(outer, address_space_limit().value_or(outer));
}

std::string describe_usable_memory() {
  return "the " + std::to_string(usable_memory() / 1_MiB) + " MiB that this process may use";
}

}  // namespace collsim::inline base
