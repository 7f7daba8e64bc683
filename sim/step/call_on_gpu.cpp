#include "sim/step/call_on_gpu.hpp"

#include <algorithm>

#include "model/hardware/first_gpu.hpp"

namespace collsim::inline step {
namespace {

CallOnGpu::Message as_message(Bytes size, const Plan& plan, const Choice& choice, const Timing& alone) {
  const bool is_remote = plan.layout().machines > 1;
  const Bytes buffers = (is_remote ? choice.network_chunk : choice.chunk) * buffer_slots * choice.channels;
  const double buffered = size <= buffers ? 1 : ratio(buffers, size);
  const Time sending = alone.time.scaled(std::clamp(alone.sm_utilisation, 1 - buffered, 1.0));
  // RDMA sends nothing until the receiver has posted its buffers.
  return {sending, is_remote && !plan.sockets() ? Time() : alone.time - sending, size <= buffers};
}

}  // namespace

CallOnGpu call_on_gpu(const System& system, const WorkloadCall& made, const GroupCall& planned,
                      const Timing& alone) {
  const Plan& plan = planned.group->subset(0)->plan;
  const Time whole_memory = copied_by(made.call, plan.layout().ranks()) /
                            system.costs().gpu(first_gpu(system.cluster()).compute_capability).memory_copy;
  return {planned.choice.channels, alone.time > Time() ? ratio(whole_memory, alone.time) : 0,
          system.costs().overlap.channel_slowdown * std::min(alone.sm_utilisation, 1.0),
          made.is_send ? std::optional(as_message(made.size(), plan, planned.choice, alone)) : std::nullopt};
}

}  // namespace collsim::inline step
