#include "sim/step/shared_gpu.hpp"

#include <algorithm>

namespace collsim::inline step {

const SharedGpu::Running& SharedGpu::start(int task, const Task& work, Time now) {
  advance_to(now);
  Running& added = running_.emplace_back(Running{task, work.kernels, work.compute});
  added.stretch = stretch_of(added);
  return added;
}

void SharedGpu::end(int task, Time now) {
  advance_to(now);
  std::erase_if(running_, [&](const Running& one) { return one.task == task; });
}

std::span<const SharedGpu::Running> SharedGpu::change_load(const ChannelLoad& load, int sign, Time now) {
  advance_to(now);
  load_ = {load_.channels + sign * load.channels, load_.memory + sign * load.memory};
  for (Running& one : running_) one.stretch = stretch_of(one);
  return running_;
}

void SharedGpu::advance_to(Time now) {
  busy_ = busy(now);
  for (Running& one : running_) one.left -= std::min(one.left, (now - since_).scaled(1 / one.stretch));
  since_ = now;
}

double SharedGpu::stretch_of(const Running& one) const {
  return load_.channels > 0 ? stretch_of_compute(one.kernels, sms_, load_, costs_) : 1;
}

}  // namespace collsim::inline step
