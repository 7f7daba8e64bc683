// How DeepEP's V1 kernels run a dispatch or a combine. Of NCCL's communicator they take only which GPUs share
// NVLink, and which NIC each has.

#pragma once

#include "model/nccl/choice.hpp"
#include "model/nccl/expert_routing.hpp"

namespace collsim::inline nccl {

struct Communicator;

/// Throws CannotRun, saying why, if DeepEP could not run on this hardware.
Choice choose_deepep(const Communicator& comm, const Call& call);

/// A channel of the normal kernels takes its tokens up to so many at a time. If half of them go to a node,
/// that makes DeepEP's usual write of 8.
inline constexpr int tokens_a_round = 16;
/// The channels of the normal kernels that have tokens. Each has two SMs.
int count_token_channels(const ExpertLayer& layer);
int count_token_rounds(const ExpertLayer& layer);
/// The rounds that fit in a channel's queue to another node.
int rounds_in_flight(const ExpertRouting& routing);

/// Between two ranks: one for each channel, or with the low-latency kernels for each of a rank's experts.
int count_queue_pairs(const ExpertRouting& routing);
/// The channel by which a queue pair takes its NICs. Where a GPU has several, its peers take them in turn.
constexpr int channel_of_queue_pair(int from, int to, int pair) { return from + to + pair; }

}  // namespace collsim::inline nccl
