#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/base/value.hpp"
#include "model/nccl/collective.hpp"

namespace collsim::run {

struct NcclOptions {
  std::string library = "libnccl.so.2";
  bool quick = false;
  /// Ranks share the first GPU and talk over sockets, as they must if there is only one.
  bool loopback = false;
  /// Any of these three replaces the grid with one setting.
  std::optional<int> ranks;
  std::vector<std::pair<std::string, std::string>> env;
  std::vector<Collective> collectives;
  std::vector<Bytes> sizes;  // a range from 1 KiB if empty
  Time patience = Time::from_seconds(60);
  Value topology;  // a preset or a file; null for what NCCL detects
};

}  // namespace collsim::run
