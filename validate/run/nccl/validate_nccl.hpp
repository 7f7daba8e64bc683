#pragma once

#include <optional>
#include <string>
#include <vector>

#include "validate/logs/case.hpp"
#include "validate/run/nccl/grid.hpp"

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
};

/// Times real NCCL, in a process of its own for each setting.
void validate_nccl(const NcclOptions& options, const logs::Recorder& recorder);

}  // namespace collsim::run
