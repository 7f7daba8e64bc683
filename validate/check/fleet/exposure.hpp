#pragma once

#include <string>
#include <vector>

#include "validate/check/healthy_runs.hpp"

namespace collsim::check {

/// What a run exercises on each of its hosts.
struct Exposure {
  int gpus = 0;  // 0 if that is not known
  int gpus_of_node = 0;
  std::vector<int> rails;  // of the ports that it uses, ascending
  int rails_of_node = 0;
  bool fills_nics = false;  // so that a slow one shows
  /// With one GPU, the name of its NICs: "net3".
  std::string nic;
};

Exposure exposure_of(const HealthyRun& run);

}  // namespace collsim::check
