#pragma once

#include <vector>

#include "model/scenario/trace/launches.hpp"

namespace collsim::inline scenario {

/// What a launch's work waited for on the GPU. All are indices of launches.
struct Awaited {
  std::optional<int> on_stream;  // the one before it
  std::vector<int> across;       // on other streams
};

/// The host waited for the GPU.
struct HostSync {
  const RuntimeCall* call;
  int next_launch;
  std::vector<int> awaited;
};

struct Dependencies {
  std::vector<Awaited> of_launch;
  std::vector<HostSync> syncs;  // in order
};

/// A trace seldom says which event a stream or the host waits for, so this infers it. No dependency is added
/// that the recorded times contradict.
Dependencies infer_dependencies(const ProfileEvents& events, const Launches& launches);

}  // namespace collsim::inline scenario
