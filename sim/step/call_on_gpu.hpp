#pragma once

#include "model/scenario/workload/workload.hpp"
#include "sim/reduce/choose.hpp"

namespace collsim::inline step {

/// What a call does to the GPUs that make it.
struct CallOnGpu {
  /// A connection's buffers let the two ends of one message work at different times.
  struct Message {
    Time sending;     // until its last bytes are in them
    Time head_start;  // the most that it gains from a sender that is early
    bool fits_buffers;
  };

  int channels;
  double memory = 0;    // the share of its bandwidth
  double slowdown = 0;  // by which the call takes longer beside compute
  std::optional<Message> message;
};

CallOnGpu call_on_gpu(const System& system, const WorkloadCall& made, const GroupCall& planned,
                      const Timing& alone);

}  // namespace collsim::inline step
