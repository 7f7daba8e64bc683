#pragma once

#include <string>
#include <string_view>

#include "model/base/value.hpp"

namespace collsim::inline nccl {

inline constexpr std::size_t most_variables = 1024;

/// The variables that NCCL takes from an nccl.conf, with a warning for each line that does not do what it
/// seems to.
Value read_nccl_conf(std::string_view text, const std::string& path, Warnings& warnings);
/// The variables that a shell script sets for NCCL. Nothing is run, and no branch is followed.
Value read_script(std::string_view text, const std::string& path, Warnings& warnings);

/// Whether a line is NAME=value and no more, where ';' and the spaces between numbers or in a list need no
/// quotes.
bool is_plain_assignment(std::string_view line);
/// NCCL's own, and those of its surroundings that can change a time, so that they get their warning.
bool concerns_nccl(std::string_view name);
/// The length of the variable's name that a text starts with.
std::size_t name_length(std::string_view text);
std::string_view without_comment(std::string_view line);

}  // namespace collsim::inline nccl
