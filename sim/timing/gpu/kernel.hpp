#pragma once

#include <deque>
#include <vector>

#include "sim/engine/shared_link.hpp"
#include "sim/timing/gpu/lane_process.hpp"
#include "sim/timing/gpu/launcher.hpp"

namespace collsim::inline timing {

class Kernel;

/// A GPU starts a kernel's blocks one after another. How far apart hardly matters, but not at all would:
/// channels that share a link would end each slice together and leave it idle, a balance that any disturbance
/// upsets.
inline constexpr Time block_stagger = Time::from_us(0.01);

struct KernelStart {
  Time gap;      // from the end of the kernel before to the first block
  Time stagger;  // from one block to the next

  Time until_block(int index) const { return gap + stagger * index; }
};

/// The lanes of one channel on one GPU, run batch after batch on one SM.
class Block {
 public:
  Block(EventLoop& loop, Kernel& kernel, Time batch_setup)
      : sm_(loop, Limit::channel), kernel_(kernel), batch_setup_(batch_setup) {}

  void add(LaneProcess& lane) { lanes_.push_back(&lane); }
  SharedLink& sm() { return sm_; }
  bool has_several_lanes() const { return lanes_.size() > 1; }
  void start(const Stamp& stamp);
  /// `own_time` is what the lane would have taken if it had waited for nothing.
  void lane_ended(const Stamp& stamp, Time own_time);
  /// The same for the batches that have ended, as a share of the time until `end` or the last one's end.
  double utilisation(Time end) const;

 private:
  void start_batch();

  SharedLink sm_;
  Kernel& kernel_;
  Time batch_setup_;
  std::vector<LaneProcess*> lanes_;
  std::size_t next_lane_ = 0;
  int running_ = 0;
  Time own_time_;
  Time own_time_of_batch_;
  Stamp clock_;
};

/// One rank's kernels. Each starts once the host has launched it and the one before has ended.
class Kernel {
 public:
  explicit Kernel(KernelStart start) : start_(start) {}
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  Block& add_block(EventLoop& loop, Time batch_setup) {
    return blocks_.emplace_back(loop, *this, batch_setup);
  }
  /// Unless it is running, starts the next call that has been launched.
  void start(Launcher& launcher, int rank);
  void block_ended(const Stamp& stamp);
  const std::deque<Block>& blocks() const { return blocks_; }

 private:
  void start_next_call();

  KernelStart start_;
  Launcher* launcher_ = nullptr;
  int rank_ = 0;
  std::deque<Block> blocks_;
  int calls_started_ = 0;
  std::size_t running_ = 0;
  Stamp clock_;
};

}  // namespace collsim::inline timing
