#pragma once

#include <string>
#include <utility>
#include <vector>

#include "validate/run/nccl/options.hpp"

namespace collsim::run {

/// One start of NCCL, which reads its variables only once.
struct NcclSetting {
  int ranks;
  std::vector<std::pair<std::string, std::string>> env;
  std::vector<Collective> collectives{Collective::all_reduce};
};

struct TimedCall {
  Call call;
  int iterations;  // back to back in one sample
};

/// The one setting that the options name, or else a grid. The grid for `loopback` has its own counts of
/// ranks.
std::vector<NcclSetting> settings_of(const NcclOptions& options, bool loopback, int ranks);
std::vector<TimedCall> calls_of(const NcclOptions& options, const NcclSetting& setting, bool loopback,
                                int nodes);

}  // namespace collsim::run
