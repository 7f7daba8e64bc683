#include "sim/reduce/exchange/pacing.hpp"

#include <algorithm>
#include <utility>

#include "sim/timing/transport/transports.hpp"

namespace collsim::inline reduce {
namespace {

struct LanePass {
  ChunkDelay alone;  // while the batch's lanes in the other direction wait
  Time steady;
  ChunkDelay turn;  // over what LL passes on at a time
};

/// In a group of sends, the lanes of a batch share one SM. PAT has one lane, which may add up as it copies.
LanePass pass_over(Bytes chunk, const WayEnd& end, const Problem& problem, const Batch& batch, bool paired) {
  const LaneCosts& lane = end.lane();
  const bool grouped = problem.choice.algorithm == Algorithm::p2p;
  const double warps = grouped ? warps_in_batch(batch.rounds, paired) : problem.choice.warps;
  const Buffers reads = problem.call.collective == Collective::reduce_scatter ? input | scratch : input;
  const double effort = lane.effort({.reads = reads, .writes = output}) + end.terms().extra_effort;
  const Pace pace = std::max(lane.pace() * (effort / warps), end.terms().fastest);
  const Time on_sm = chunk * (lane.sm_pace() * effort) * batch.rounds;
  const ChunkDelay alone{std::max(chunk * pace, on_sm), lane.overhead(chunk) + end.terms().far_flags};
  return {alone,
          std::max(alone.total(), on_sm * (grouped && paired ? 2 : 1)),
          {std::min(chunk, lane.granule().scaled(warps)) * pace, alone.latency}};
}

void add_network(Pacing& pacing, const System& system, const Way& way, Bytes chunk, int slots, Time detour) {
  const ChunkCosts& out = way.sending->costs_of(chunk);
  const ChunkCosts& in = way.receiving->costs_of(chunk);
  const Time release = out.release + detour * out.release_trips;
  pacing.head.latency += way.sending->terms().latency;
  pacing.first = std::max(out.on_wire, in.on_wire);
  pacing.tail.latency += in.delivery + detour;
  pacing.landing = one_way_latency(system) + detour;
  pacing.credit += detour * way.receiving->network().credit_trips;
  if (way.sending->terms().pooled) {
    pacing.opening = system.plan().sockets() ? Time() : system.costs().host.p2p_setup;
    pacing.release = release;
  }
  pacing.cycle.include(out.apart.at, out.apart.limit);
  pacing.in_window = pacing.cycle.at;
  // Each slot at either end goes round a loop.
  const Time loop = std::max(pacing.head.total() + release, pacing.tail.total() + pacing.credit);
  pacing.cycle.include((loop + out.proxy + pacing.first) / slots, Limit::window);
}

}  // namespace

Pacing pace_cargo(const Party& party, const Bundle& bundle, const Cargo& cargo, Time detour) {
  const System& system = party.system;
  const Problem& problem = party.problem;
  const Batch& sending = party.batches.batches()[bundle.send_batch];
  const Batch& receiving = party.batches.batches()[bundle.receive_batch];
  const auto& [data, protocol, full_chunk] = cargo.largest;
  const Way& way = cargo.way;
  const Bytes chunk = std::min(data.size, full_chunk);
  const LanePass send = pass_over(chunk, *way.sending, problem, sending, bundle.paired_at_sender);
  const LanePass receive = pass_over(chunk, *way.receiving, problem, receiving, bundle.paired_at_receiver);
  const int sharers =
      way.sending->terms().pooled ? std::max(sending.remote_sends, receiving.remote_receives) : 0;
  const auto slots = static_cast<int>((sharers > 0 ? pooled_window(sharers) : buffer_slots) *
                                      system.speed_of(Limit::window));
  const double chunks = ratio(data.size, chunk);
  const double buffered = std::min<double>(chunks, slots);
  const bool to_itself = way.sending->charges().empty() && !way.sending->crosses_network();

  Pacing pacing{.head = send.alone,
                .cycle = {std::max(send.steady, receive.steady), Limit::channel},
                .tail = receive.alone,
                .credit = way.receiving->terms().latency,
                .window = full_chunk * slots,
                .to_fill = send.alone.total().scaled(buffered),
                .to_drain = receive.alone.total().scaled(buffered)};
  pacing.own_time = std::max(send.alone.total(), receive.alone.total()) + pacing.cycle.at.scaled(chunks - 1);
  if (problem.choice.algorithm == Algorithm::pat && !to_itself) {
    // Its lane sends what fits in the slots, and then receives and sends by turns.
    pacing.own_time = (send.steady + receive.steady).scaled(chunks);
    pacing.cycle.at = send.steady + receive.steady.scaled(1 - buffered / chunks);
  }
  if (way.sending->crosses_network()) {
    add_network(pacing, system, way, chunk, slots, detour);
    return pacing;
  }
  pacing.in_window = pacing.cycle.at;
  // The lane's own stores cross the links.
  pacing.first = std::exchange(pacing.head.copy, Time());
  if (protocol != Protocol::simple) pacing.tail = receive.turn;
  if (to_itself) pacing.tail = {};
  pacing.tail.latency += way.sending->terms().latency;
  return pacing;
}

}  // namespace collsim::inline reduce
