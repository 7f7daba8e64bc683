#pragma once

#include <map>
#include <utility>

#include "model/hardware/machine.hpp"

namespace collsim::inline hardware {

/// The NVLinks among the first so many GPUs of a machine, by rank.
struct NvLinkWiring {
  int gpus;
  std::map<int, const Link*> to_switch;
  std::map<std::pair<int, int>, const Link*> pairs;  // the lower rank first

  NvLinkWiring(const Machine& machine, int gpu_count);

  /// One of the links, if every GPU has the same to the switch.
  const Link* uniform_switch() const;
  /// One of the links, if every pair has the same.
  const Link* uniform_mesh() const;
};

}  // namespace collsim::inline hardware
