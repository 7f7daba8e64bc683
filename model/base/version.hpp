#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace collsim::inline base {

/// The number of an NCCL release.
struct Version {
  int major = 2;
  int minor = 0;
  int patch = 0;

  auto operator<=>(const Version&) const = default;
};

/// Stands for the last patch of a series when a version names none.
inline constexpr int last_patch = 99;

/// "2.21", "2.27.3", "v2.27.3-1", "2.28.9+cuda13.0", or ncclGetVersion's 22809.
std::optional<Version> parse_version(std::string_view text);
std::string to_string(Version version);

}  // namespace collsim::inline base
