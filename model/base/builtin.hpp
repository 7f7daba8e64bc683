#pragma once

#include <span>
#include <string_view>

namespace collsim::inline base {

struct BuiltinFile {
  std::string_view name;  // relative to topologies/, as "hgx-h100.yaml" or "costs/fitted.yaml"
  std::string_view text;
};

/// The presets and cost profiles compiled into the program, sorted by name.
std::span<const BuiltinFile> builtin_files();

}  // namespace collsim::inline base
