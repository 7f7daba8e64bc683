#include "model/base/version.hpp"

#include <fmt/format.h>

#include <vector>

#include "model/base/integer_text.hpp"
#include "model/base/spelling.hpp"

namespace collsim::inline base {

std::optional<Version> parse_version(std::string_view text) {
  text = trim(text);
  if (text.starts_with('v')) text.remove_prefix(1);
  std::vector<int> numbers;
  for (const std::string_view piece : split(text.substr(0, text.find_first_of("-+")), '.')) {
    const std::optional<int> number = parse_integer(piece);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  if (numbers.size() == 3) return Version{numbers[0], numbers[1], numbers[2]};
  if (numbers.size() == 2) return Version{numbers[0], numbers[1], last_patch};
  if (numbers.size() != 1 || numbers[0] < 1000) return std::nullopt;
  const int code = numbers[0];
  const int per_major = code < 10000 ? 1000 : 10000;  // the code grew a digit in 2.9
  return Version{code / per_major, code % per_major / 100, code % 100};
}

std::string to_string(Version version) {
  if (version.patch == last_patch) return fmt::format("{}.{}", version.major, version.minor);
  return fmt::format("{}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace collsim::inline base
