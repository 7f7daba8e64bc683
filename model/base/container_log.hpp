#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace collsim::inline base {

/// A piece of a container's output, as its runtime stores it.
struct ContainerRecord {
  std::string source;  // "stdout" or "stderr"
  std::string text;
  bool ends_line = true;  // or else the next record of its source continues it
};

/// Reads a line of Docker's json-file driver, or of the CRI format that containerd and CRI-O write. Empty for
/// any other line.
std::optional<ContainerRecord> read_container_record(std::string_view line);

}  // namespace collsim::inline base
