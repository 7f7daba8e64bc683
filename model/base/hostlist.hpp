#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/diagnostics.hpp"

namespace collsim::inline base {

/// The names in a list as Slurm writes it: "login,gpu[001-016,020],rack[1-2]n[1-4]". Throws InputError if
/// there are more than `most`.
std::vector<std::string> expand_hostlist(std::string_view list, std::size_t most, const Location& where);
/// "gpu[001-003],login", in the order given.
std::string to_hostlist(std::span<const std::string> names);

}  // namespace collsim::inline base
