#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace collsim::inline base {

/// A whole number that fits the type, and nothing else.
template <class Integer = int>
std::optional<Integer> parse_integer(std::string_view text, int radix = 10) {
  Integer number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, radix);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace collsim::inline base
