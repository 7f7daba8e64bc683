#pragma once

#include "model/schedule/schedule.hpp"
#include "sim/engine/limit.hpp"

namespace collsim::inline timing {

/// Hears of each step of the lanes that it watches, once it has ended.
class LaneObserver {
 public:
  virtual ~LaneObserver() = default;

  /// For each input of the step that `stepped` comes for next, in order.
  virtual void received(Time first_byte, Time last_byte) = 0;
  virtual void stepped(const Lane& lane, const Step& step, Time start, Time end, Limit limit) = 0;
};

}  // namespace collsim::inline timing
