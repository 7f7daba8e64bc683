#include "sim/gpu/kernel.hpp"

namespace collsim {

void Block::start(const Stamp& stamp) {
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

void Block::lane_ended(const Stamp& stamp) {
  clock_.wait_for(stamp);
  if (--running_ > 0) return;
  if (next_lane_ < lanes_.size()) {
    start_batch();
  } else {
    kernel_.block_ended(clock_);
  }
}

void Kernel::start_next_call() {
  while (calls_started_ < loop_.iterations()) {
    clock_.wait_for(loop_.launched(rank_, calls_started_++));
    if (!blocks_.empty()) break;
    loop_.call_ended(rank_, clock_);  // A call of no bytes starts no kernel.
    if (calls_started_ == loop_.iterations()) return;
  }
  clock_.advance(gap_, Limit::launch);
  running_ = blocks_.size();
  for (Block& block : blocks_) block.start(clock_);
}

void Kernel::block_ended(const Stamp& stamp) {
  clock_.wait_for(stamp);
  if (--running_ > 0) return;
  loop_.call_ended(rank_, clock_);
  if (calls_started_ < loop_.iterations()) start_next_call();
}

}  // namespace collsim
