#include "sim/timing/gpu/lane_process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "sim/timing/gpu/kernel.hpp"

namespace collsim::inline timing {

LaneProcess::LaneProcess(EventLoop& loop, const Schedule& schedule, const Lane& lane, Wiring& wiring,
                         Block& block)
    : Process(loop),
      schedule_(schedule),
      lane_(lane),
      costs_(schedule, lane, wiring.hardware().gpu_costs(lane.rank), wiring.system().job().executor),
      block_(block) {
  // No step takes less effort than a plain copy.
  const auto share_of = [&](Pace link, Pace fastest) {
    const Time copy = 1_GiB * std::max({costs_.pace(), costs_.sm_pace(), fastest});
    return copy > Time() ? ratio(1_GiB * link, copy) : 0;
  };
  block.sm().users().add();
  block.sm().users().note_paced(share_of(costs_.sm_pace(), {}));
  const auto port = [&](int connection, Side side) {
    const End end = wiring.take_end(connection, lane.rank, side);
    for (const Leg& leg : end.route) leg.link->users().note_paced(share_of(leg.pace, end.fastest));
    costs_.include_flags(end.far_flags);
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
  if (moving_) {
    if (has_tails()) await_end();
  } else if (can_start()) {
    resume_at(clock_.at());
  }
}

void LaneProcess::resume() {
  if (moving_) {
    if (!transfer_.has_ended() || !end_step()) return;
    if (clock_.at() > now()) return resume_at(clock_.at());
  }
  begin_step();
}

/// If so, the clock says when. If not, the lane will be woken.
bool LaneProcess::can_start() {
  for (Port& port : receiving()) {
    port.message = port.fifo->head(port.next, *this);
    if (port.message == nullptr) {
      wait_ = {lane_.inputs[&port - inputs_.data()], Side::receiver};
      return false;
    }
    port.message->wait_for_head(clock_);
  }
  for (Port& port : sending()) {
    const Stamp* credit = port.fifo->credit(port.next, port.pooled && port.opens_call, *this);
    if (credit == nullptr) {
      wait_ = {lane_.outputs[&port - outputs_.data()], Side::sender};
      return false;
    }
    clock_.wait_for(*credit);
  }
  wait_.reset();
  return true;
}

void LaneProcess::begin_step() {
  const Bytes size = step_.data.bytes();
  double effort = costs_.effort(step_);
  for (const Port& port : receiving()) effort += port.extra_effort;
  Pace pace = costs_.pace() * effort;
  for (const std::span<Port> ports : {receiving(), sending()}) {
    for (const Port& port : ports) pace = std::max(pace, port.fastest);
  }
  const Leg sm{&block_.sm(), costs_.sm_pace() * effort};
  const Time copy = size * std::max(pace, sm.pace);
  const Time overhead = costs_.overhead(size);
  own_time_ += copy + overhead;

  transfer_.start({now() + copy, Limit::channel}, overhead);
  if (size > Bytes()) {
    for (const std::span<Port> ports : {receiving(), sending()}) {
      for (const Port& port : ports) transfer_.cross({port.legs.data(), port.legs.size()}, size);
    }
    if (shares_sm_ && Pace() < sm.pace) transfer_.cross({&sm, 1}, size);
  }
  moving_ = true;

  turn_ = costs_.turn(size, pace);
  if (streams()) {
    for (Port& port : sending())
      port.fifo->begin(port.next, clock_, turn_ + port.latency, {size, port.opens_call});
  }
  if (!has_tails()) return;
  if (transfer_.crosses_links() || streams()) {
    await_end();
  } else if (end_step()) {
    resume_at(clock_.at());
  }
}

/// Whether it is known when the step's inputs are complete. If not, the lane will be woken.
bool LaneProcess::has_tails() {
  return costs_.granule() == Bytes() || std::ranges::all_of(receiving(), [&](const Port& port) {
           return port.fifo->message(port.next, *this) != nullptr;
         });
}

/// A pass that started on the head of a message cannot end before its tail has come and been handled.
void LaneProcess::await_end() {
  Time earliest;
  for (const Port& port : receiving()) earliest = std::max(earliest, port.message->arrival.at() + turn_);
  transfer_.await(earliest);
}

/// True if the next step can start.
bool LaneProcess::end_step() {
  moving_ = false;
  const Bytes size = step_.data.bytes();
  const Time start = clock_.at();
  Limit limit = transfer_.finish().limit;
  clock_.move_to(transfer_.finish().at, limit);
  clock_.advance(costs_.overhead(size), Limit::latency);
  for (const Port& port : receiving()) {
    if (port.message->arrival.at() + turn_ <= clock_.at()) continue;
    clock_.follow(port.message->arrival, turn_, Limit::latency);
    limit = port.message->paced_by;
  }
  if (observer_ != nullptr) [[unlikely]]
    report_step(start, limit);

  for (Port& port : receiving()) {
    if (port.direct && port.message->size != size)
      throw std::logic_error("bytes were lost between two ranks");
    port.fifo->release(port.next++, clock_, port.latency);
  }
  for (Port& port : sending()) {
    if (streams()) {
      port.fifo->complete(port.next++, clock_, port.latency, limit);
    } else {
      port.fifo->post(port.next++, clock_, port.latency, {size, port.opens_call});
    }
    port.opens_call = false;
  }
  transfers_ += step_.sends.count;

  if (++index_ == lane_.steps) {
    block_.lane_ended(clock_, own_time_);
    return false;
  }
  clock_.advance(costs_.between_steps(), Limit::latency);
  own_time_ += costs_.between_steps();
  load_step();
  return can_start();
}

void LaneProcess::report_step(Time start, Limit limit) {
  for (const Port& port : receiving()) observer_->received(port.message->head, port.message->arrival.at());
  observer_->stepped(lane_, step_, start, clock_.at(), limit);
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
