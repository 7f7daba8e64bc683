#include "sim/timing/gpu/kernel.hpp"

#include <algorithm>
#include <utility>

namespace collsim::inline timing {

void Block::start(const Stamp& stamp) {
  sm_.close_to_new_users();
  clock_ = stamp;
  next_lane_ = 0;
  start_batch();
}

void Block::start_batch() {
  clock_.advance(batch_setup_, Limit::launch);
  const int batch = lanes_[next_lane_]->lane().batch;
  for (; next_lane_ < lanes_.size() && lanes_[next_lane_]->lane().batch == batch; ++next_lane_) {
    ++running_;
    lanes_[next_lane_]->start(clock_);
  }
}

double Block::utilisation(Time end) const {
  const Time busy = std::max(own_time_, sm_.total().busy());
  return busy > Time() ? ratio(busy, std::max({end, clock_.at(), sm_.total().free_at()})) : 0;
}

void Block::lane_ended(const Stamp& stamp, Time own_time) {
  clock_.wait_for(stamp);
  own_time_of_batch_ = std::max(own_time_of_batch_, own_time);
  if (--running_ > 0) return;
  own_time_ += std::exchange(own_time_of_batch_, Time());
  if (next_lane_ < lanes_.size()) {
    start_batch();
  } else {
    kernel_.block_ended(clock_);
  }
}

void Kernel::start(Launcher& launcher, int rank) {
  launcher_ = &launcher;
  rank_ = rank;
  if (running_ == 0) start_next_call();
}

void Kernel::start_next_call() {
  while (const std::optional<Stamp> launch = launcher_->launched(rank_, calls_started_)) {
    clock_.wait_for(*launch);
    ++calls_started_;
    if (blocks_.empty()) {
      launcher_->call_ended(rank_, calls_started_ - 1, clock_);  // A call of no bytes starts no kernel.
      continue;
    }
    clock_.advance(start_.gap, Limit::launch);
    running_ = blocks_.size();
    Stamp start = clock_;
    for (Block& block : blocks_) {
      block.start(start);
      start.advance(start_.stagger, Limit::launch);
    }
    return;
  }
}

void Kernel::block_ended(const Stamp& stamp) {
  clock_.wait_for(stamp);
  if (--running_ > 0) return;
  launcher_->call_ended(rank_, calls_started_ - 1, clock_);
  start_next_call();
}

}  // namespace collsim::inline timing
