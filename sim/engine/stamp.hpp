#pragma once

#include "model/base/units.hpp"
#include "sim/engine/limit.hpp"

namespace collsim::inline engine {

/// An instant together with its critical path: how the time since zero was spent along the chain of waits
/// that led to it. Taking the later of two stamps takes its history too. One cache line.
class Stamp {
 public:
  Time at() const { return at_; }
  Time spent(Limit limit) const { return Time::from_ps(spent_ps_[limit]); }

  void advance(Time duration, Limit limit) {
    at_ += duration;
    spent_ps_[limit] += static_cast<float>(duration.ps());
  }
  void move_to(Time instant, Limit limit) { advance(instant - at_, limit); }
  /// Becomes `earlier`, advanced.
  void follow(const Stamp& earlier, Time duration, Limit limit) {
    spent_ps_ = earlier.spent_ps_;
    spent_ps_[limit] = earlier.spent_ps_[limit] + static_cast<float>(duration.ps());
    at_ = earlier.at_ + duration;
  }
  void wait_for(const Stamp& other) {
    if (other.at_ > at_) *this = other;
  }

 private:
  Time at_;
  ByLimit<float> spent_ps_{};
};

}  // namespace collsim::inline engine
