#include "sim/timing/gpu/lane_process.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "sim/timing/gpu/kernel.hpp"

namespace collsim::inline timing {
namespace {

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
  const auto any_is = [&](const std::vector<int>& connections, Connection::Kind kind) {
    return std::ranges::any_of(connections,
                               [&](int index) { return schedule.connections()[index].kind == kind; });
  };
  if (any_is(lane.inputs, Connection::Kind::reduction) || any_is(lane.outputs, Connection::Kind::multicast)) {
    return {usual.slice, costs.multicast_warp_rate * lane.warps};
  }
  if (any_is(lane.outputs, Connection::Kind::reduction) || any_is(lane.inputs, Connection::Kind::multicast)) {
    return {usual.slice, costs.staging_warp_rate * lane.warps};
  }
  // CollNetDirect, like a group of sends, gives each copy only a few warps.
  const Algorithm algorithm = schedule.choice().algorithm;
  const bool few_warps = (algorithm == Algorithm::p2p || algorithm == Algorithm::collnet_direct) &&
                         lane.protocol == Protocol::simple;
  if (!few_warps) return {usual.slice, usual.warp_rate * lane.warps};
  return {executor == Executor::nccl ? costs.p2p_slice : usual.slice, costs.p2p_warp_rate * lane.warps};
}

}  // namespace

LaneProcess::LaneProcess(EventLoop& loop, const Schedule& schedule, const Lane& lane, Wiring& wiring,
                         Block& block)
    : Process(loop),
      schedule_(schedule),
      lane_(lane),
      costs_(wiring.hardware().gpu_costs(lane.rank)),
      block_(block),
      sm_pace_(schedule.ranks() == 1 ? Pace() : Pace(costs_.sm_rate) * wire_factor(lane.protocol)),
      granule_(turn_of_warp(lane.protocol).scaled(lane.warps)) {
  const CopyCosts copy = copy_costs(schedule, lane, costs_, wiring.system().job().executor);
  slice_ = copy.slice;
  pace_ = Pace(copy.rate);
  const auto port = [&](int connection, Side side) {
    const End end = wiring.take_end(connection, lane.rank, side);
    Port made{end, {end.route.begin(), end.route.end()}};
    made.direct = schedule.connections()[connection].kind == Connection::Kind::direct;
    return made;
  };
  inputs_.reserve(lane.inputs.size());
  outputs_.reserve(lane.outputs.size());
  for (const int connection : lane.inputs) inputs_.push_back(port(connection, Side::receiver));
  for (const int connection : lane.outputs) outputs_.push_back(port(connection, Side::sender));
}

void LaneProcess::start(const Stamp& stamp) {
  clock_ = stamp;
  index_ = 0;
  own_time_ = Time();
  shares_sm_ = block_.has_several_lanes();
  for (Port& port : outputs_) port.opens_call = true;
  load_step();
  wake();
}

/// Builds the step where it stays: copying it in from fresh, narrow stores would stall the processor.
void LaneProcess::load_step() { new (&step_) Step(schedule_.step(lane_, index_)); }

void LaneProcess::wake() {
  for (Port& port : receiving()) {
    port.message = port.fifo->message(port.next, *this);
    if (port.message == nullptr) {
      wait_ = {lane_.inputs[&port - inputs_.data()], Side::receiver};
      return;
    }
    port.message->wait_for_head(clock_);
  }
  for (Port& port : sending()) {
    const Stamp* credit = port.fifo->credit(port.next, port.pooled && port.opens_call, *this);
    if (credit == nullptr) {
      wait_ = {lane_.outputs[&port - outputs_.data()], Side::sender};
      return;
    }
    clock_.wait_for(*credit);
  }
  wait_.reset();
  resume_at(clock_.at());
}

/// How much longer the current step takes than a plain copy.
double LaneProcess::effort() const {
  const int loads = step_.receives.count + count(step_.reads);
  const int stores = step_.sends.count + count(step_.writes);
  double unpacking = 0;
  for (int i = 0; i < step_.receives.count; ++i) unpacking += inputs_[step_.receives.first + i].extra_effort;
  return 1 + unpacking + costs_.extra_load * (loads - 1) + costs_.extra_store * (stores - 1);
}

void LaneProcess::resume() {
  const Time now = clock_.at();
  const Bytes size = step_.data.bytes();
  Finish finish{now, Limit::channel};
  const double work = effort();
  Pace pace = pace_ * work;
  Time overhead = costs_.empty_slice;
  if (size > Bytes()) {
    for (const std::span<Port> ports : {receiving(), sending()}) {
      for (const Port& port : ports) {
        pace = std::max(pace, port.fastest);
        finish.include({port.legs.data(), port.legs.size()}, now, size);
      }
    }
    finish.include(now + size * pace, Limit::channel);
    const Time on_sm = size * (sm_pace_ * work);
    finish.include(shares_sm_ ? block_.sm().reserve(now, on_sm) : now + on_sm, Limit::channel);
    overhead = slice_;
    own_time_ += std::max(size * pace, on_sm);
  }
  own_time_ += overhead;
  clock_.move_to(finish.at, finish.limit);
  clock_.advance(overhead, Limit::latency);

  Time first_out = clock_.at();
  if (granule_ > Bytes()) {
    // The first turn competes for the links with all that follows it; the last is alone.
    if (size > granule_) first_out = now + overhead + (finish.at - now).scaled(ratio(granule_, size));
    trail_inputs(finish.limit, overhead + std::min(size, granule_) * pace);
  }
  if (observer_ != nullptr) [[unlikely]]
    report_step(now, finish.limit);
  for (Port& port : receiving()) {
    if (port.direct && port.message->size != size)
      throw std::logic_error("bytes were lost between two ranks");
    port.fifo->release(port.next++, clock_, port.latency);
  }
  for (Port& port : sending()) {
    port.fifo->post(port.next++, clock_, port.latency,
                    {size, clock_.at() - first_out, finish.limit, port.opens_call});
    port.opens_call = false;
  }
  transfers_ += step_.sends.count;

  if (++index_ == lane_.steps) {
    block_.lane_ended(clock_, own_time_);
    return;
  }
  load_step();
  wake();
}

void LaneProcess::report_step(Time start, Limit limit) {
  for (const Port& port : receiving())
    observer_->received(port.message->arrival.at() - port.message->head_start, port.message->arrival.at());
  observer_->stepped(lane_, step_, start, clock_.at(), limit);
}

/// A pass that started on the head of a message cannot end before its tail has come and been handled.
void LaneProcess::trail_inputs(Limit& limit, Time lag) {
  for (const Port& port : receiving()) {
    if (port.message->arrival.at() + lag <= clock_.at()) continue;
    clock_.follow(port.message->arrival, lag, Limit::latency);
    limit = port.message->paced_by;
  }
}

std::optional<std::string> LaneProcess::describe_wait() const {
  if (!wait_) return std::nullopt;
  const Connection& connection = schedule_.connections()[wait_->connection];
  const bool sends = wait_->side == Side::sender;
  const std::string peer = connection.kind == Connection::Kind::direct
                               ? fmt::format("rank {}", sends ? connection.to : connection.from)
                           : connection.crosses_nvswitch() ? "the NVSwitch"
                                                           : "the network";
  return fmt::format("rank {} waits on channel {} for {} from {}", lane_.rank, lane_.channel,
                     sends ? "a free slot" : "data", peer);
}

}  // namespace collsim::inline timing
