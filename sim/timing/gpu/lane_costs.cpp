#include "sim/timing/gpu/lane_costs.hpp"

#include <algorithm>
#include <utility>

namespace collsim::inline timing {
namespace {

constexpr double warps_of_ring = 16;

/// The payload that one warp handles in a turn of its loop: 32 LL lines of 8 B, or 16 LL128 lines of 120 B.
Bytes turn_of_warp(Protocol protocol) {
  return protocol == Protocol::ll ? 256_B : protocol == Protocol::ll128 ? 1920_B : 0_B;
}

/// What a step takes besides its bytes, and the rate of those.
struct CopyCosts {
  Time slice;
  Rate rate;
};

CopyCosts copy_costs(const Schedule& schedule, const Lane& lane, const GpuCosts& costs, Executor executor) {
  const ProtocolCosts& usual = costs.of(lane.protocol);
  if (schedule.ranks() == 1) return {usual.slice, costs.memory_copy};
  // DeepEP's warps each move their own tokens, with no barrier of the block between them.
  if (is_deepep(schedule.choice().algorithm)) return {{}, costs.sm_rate};
  const auto any_is = [&](const std::vector<int>& connections, Connection::Kind kind) {
    return std::ranges::any_of(connections,
                               [&](int index) { return schedule.connections()[index].kind == kind; });
  };
  if (any_is(lane.inputs, Connection::Kind::reduction) || any_is(lane.outputs, Connection::Kind::multicast)) {
    // On registered buffers no head waits for a chunk of another's, so one's fence passes while others copy.
    const bool streams = schedule.choice().registered && schedule.choice().algorithm == Algorithm::nvls;
    return {streams ? costs.empty_slice : usual.slice, costs.multicast_warp_rate * lane.warps};
  }
  if (any_is(lane.outputs, Connection::Kind::reduction) || any_is(lane.inputs, Connection::Kind::multicast)) {
    return {usual.slice, costs.staging_warp_rate * lane.warps};
  }
  // CollNetDirect, like a group of sends, gives each copy only a few warps.
  const Algorithm algorithm = schedule.choice().algorithm;
  const bool few_warps = (algorithm == Algorithm::p2p || algorithm == Algorithm::collnet_direct) &&
                         lane.protocol == Protocol::simple;
  if (few_warps) {
    const Time slice = lane.duty == Duty::own_copy ? costs.empty_slice : costs.p2p_slice;
    return {executor == Executor::nccl ? slice : usual.slice, costs.p2p_warp_rate * lane.warps};
  }
  const double contention = lane.protocol == Protocol::simple ? costs.warp_contention : 0;
  return {usual.slice, usual.warp_rate * (1 / (contention / warps_of_ring + (1 - contention) / lane.warps))};
}

}  // namespace

LaneCosts::LaneCosts(const Schedule& schedule, const Lane& lane, const GpuCosts& gpu, Executor executor)
    : gpu_(gpu),
      receives_in_place_(lane.receives_in_place),
      sends_in_place_(lane.sends_in_place),
      granule_(turn_of_warp(lane.protocol).scaled(lane.warps)) {
  if (lane.duty == Duty::signal) return;
  if (schedule.ranks() > 1) sm_pace_ = Pace(gpu.sm_rate) * wire_factor(lane.protocol);
  if (!is_deepep(schedule.choice().algorithm)) empty_slice_ = gpu.empty_slice;
  const CopyCosts copy = copy_costs(schedule, lane, gpu, executor);
  slice_ = copy.slice;
  pace_ = Pace(copy.rate);
  if (schedule.choice().algorithm == Algorithm::tree && lane.protocol == Protocol::simple &&
      std::max(lane.inputs.size(), lane.outputs.size()) >= 3)
    least_effort_ += gpu.third_child;
  if (polls_ahead(schedule.choice())) {
    // What remains of a hop is one turn of a warp's loop, however few warps have data.
    std::swap(between_steps_, slice_);
    least_turn_ = granule_ * pace_;
  }
}

}  // namespace collsim::inline timing
