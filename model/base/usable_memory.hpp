#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "model/base/units.hpp"

namespace collsim::inline base {

/// The lesser of `ulimit -v` and `ulimit -d`, if either is set. Stacks count against them in full, used or
/// not.
std::optional<Bytes> address_space_limit();

/// The least of the limits of the process's control group and of those above it, as a container or Slurm
/// sets them. `root` is the folder that holds proc and sys.
std::optional<Bytes> control_group_limit(const std::filesystem::path& root = "/");

/// What the process may use: the least of those two and the machine's memory.
Bytes usable_memory();

/// "the 1953 MiB that this process may use".
std::string describe_usable_memory();

}  // namespace collsim::inline base
