#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace collsim::inline base {

using Names = std::span<const std::string_view>;

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
/// The trimmed pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);
/// User text made safe for a one-line message: in quotes, cut short, control characters escaped.
std::string quote(std::string_view text);

/// The index of `word`, ignoring letter case, spaces, '-' and '_', so that "AllReduce" finds "all_reduce".
std::optional<std::size_t> find_name(std::string_view word, Names names);
/// The name that `word` is most likely a slip for, if any is close.
std::optional<std::string_view> nearest_name(std::string_view word, Names names);
/// "one of a, b, c", followed by a question about the nearest name when one is close.
std::string list_accepted(std::string_view word, Names names);

}  // namespace collsim::inline base
