#pragma once

#include <vector>

#include "model/scenario/cost/profile.hpp"
#include "model/scenario/workload/workload.hpp"

namespace collsim::inline step {

/// The compute on one timeline's GPU, whose pace changes with the channels beside it.
class SharedGpu {
 public:
  struct Running {
    int task;
    std::span<const KernelShare> kernels;
    Time left;  // with no call beside it
    double stretch = 1;

    Time end(Time now) const { return now + left.scaled(stretch); }
  };

  SharedGpu(int sms, const OverlapCosts& costs) : sms_(sms), costs_(costs) {}

  const Running& start(int task, const Task& work, Time now);
  void end(int task, Time now);
  /// Channels come, or go if `sign` is -1. Returns the compute whose ends may have moved.
  std::span<const Running> change_load(const ChannelLoad& load, int sign, Time now);
  /// For how long it has computed so far.
  Time busy(Time now) const { return busy_ + (running_.empty() ? Time() : now - since_); }

 private:
  void advance_to(Time now);
  double stretch_of(const Running& one) const;

  int sms_;
  OverlapCosts costs_;
  ChannelLoad load_;
  std::vector<Running> running_;
  Time since_;
  Time busy_;
};

}  // namespace collsim::inline step
