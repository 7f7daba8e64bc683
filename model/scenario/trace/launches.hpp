#pragma once

#include <vector>

#include "model/scenario/trace/coverage.hpp"
#include "model/scenario/trace/profile_events.hpp"

namespace collsim::inline scenario {

/// Work on the GPU, and the host's call that asked for it.
struct Launch {
  const GpuEvent* event;
  const RuntimeCall* call;
  std::vector<RecordedCall> calls;  // of an NCCL kernel: at least one
  int step = 0;
  bool in_forward_pass = false;

  const Interval& time() const { return event->time; }
  bool is_nccl() const { return event->kind == GpuEvent::Kind::nccl; }
};

/// What a trace's steps launched. It points into the events.
struct Launches {
  Interval on_host;  // of all steps
  /// When the GPU had done what was launched before them, or their start if that is later.
  Time origin;
  std::vector<Launch> list;  // in the host's order
  /// Where PyTorch and NCCL order their own streams around a launch, in order of start.
  std::vector<Interval> inside_nccl;
  Coverage nccl_busy;
  Coverage compute_busy;
  KernelTotals totals;
};

/// A kernel belongs to the step that launched it, whenever it ran. A trace with no steps is one. Throws
/// InputError if the steps launched nothing.
Launches find_launches(const ProfileEvents& events);

}  // namespace collsim::inline scenario
