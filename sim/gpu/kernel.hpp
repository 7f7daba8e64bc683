#pragma once

#include <deque>
#include <vector>

#include "sim/gpu/call_loop.hpp"
#include "sim/gpu/lane_process.hpp"

namespace collsim {

class Kernel;

/// The lanes of one channel on one GPU, run batch after batch on one SM.
class Block {
 public:
  Block(Kernel& kernel, Time batch_setup) : kernel_(kernel), batch_setup_(batch_setup) {}

  void add(LaneProcess& lane) { lanes_.push_back(&lane); }
  Resource& sm() { return sm_; }
  bool has_several_lanes() const { return lanes_.size() > 1; }
  void start(const Stamp& stamp);
  void lane_ended(const Stamp& stamp);

 private:
  void start_batch();

  Resource sm_{Limit::channel};
  Kernel& kernel_;
  Time batch_setup_;
  std::vector<LaneProcess*> lanes_;
  std::size_t next_lane_ = 0;
  int running_ = 0;
  Stamp clock_;
};

/// One rank's kernels. Each starts once the host has launched it and the one before has ended.
class Kernel {
 public:
  Kernel(int rank, Time gap, CallLoop& loop) : rank_(rank), gap_(gap), loop_(loop) {}
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  Block& add_block(Time batch_setup) { return blocks_.emplace_back(*this, batch_setup); }
  void start_next_call();
  void block_ended(const Stamp& stamp);

 private:
  int rank_;
  Time gap_;
  CallLoop& loop_;
  std::deque<Block> blocks_;
  int calls_started_ = 0;
  std::size_t running_ = 0;
  Stamp clock_;
};

}  // namespace collsim
