#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/nccl/collective.hpp"

namespace collsim::run {

/// One start of NCCL, which reads its variables only once.
struct NcclSetting {
  int ranks;
  std::vector<std::pair<std::string, std::string>> env;
  std::vector<Collective> collectives{Collective::all_reduce};
};

/// For ranks that share one GPU and talk over sockets: channels against socket threads, and the other
/// collectives.
std::vector<NcclSetting> loopback_grid(bool quick);
/// For a rank on each of several GPUs: every collective, then each algorithm and protocol.
std::vector<NcclSetting> multi_gpu_grid(int gpus, bool quick);

}  // namespace collsim::run
