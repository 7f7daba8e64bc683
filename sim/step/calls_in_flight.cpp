#include "sim/step/calls_in_flight.hpp"

#include <algorithm>

#include "sim/step/sharing/fair_shares.hpp"

namespace collsim::inline step {

/// A call's time alone is that of all its group's communicators at once, so those have met already.
bool CallsInFlight::may_meet(int a, int b) const {
  return calls_[a].group != calls_[b].group && std::ranges::any_of(shared_parts, [&](Limit kind) {
           return alone_[a].busiest[kind] && alone_[b].busiest[kind];
         });
}

void CallsInFlight::start(int meeting, int call, Time begin) {
  const auto is_met = [&](const auto& running) { return may_meet(call, running.first); };
  const bool meets = sharing_ != nullptr && std::ranges::any_of(running_, is_met);
  if (meets) {
    std::erase_if(running_alone_, [&](int other) { return may_meet(call, call_of_.at(other)); });
    std::erase_if(foreseen_, [&](const std::pair<Time, int>& other) {
      const int its_call = call_of_.at(other.second);
      if (!is_alone(other.second)) sharing_->add(other.second, its_call, other.first - alone_[its_call].time);
      return !is_alone(other.second);
    });
  } else {
    running_alone_.insert(meeting);
  }
  call_of_[meeting] = call;
  ++running_[call];
  if (meets || always_shared_) {
    sharing_->add(meeting, call, begin);
  } else {
    foreseen_.emplace(begin + alone_[call].time, meeting);
  }
}

std::optional<LinkSharing::End> CallsInFlight::take_next_end(Time horizon) {
  const bool has_foreseen = !foreseen_.empty() && foreseen_.begin()->first <= horizon;
  std::optional<LinkSharing::End> end;
  if (sharing_ != nullptr) end = sharing_->take_next_end(has_foreseen ? foreseen_.begin()->first : horizon);
  if (!end && has_foreseen) {
    const auto [at, meeting] = foreseen_.extract(foreseen_.begin()).value();
    end = {meeting, at};
  }
  if (!end) return end;
  const int call = call_of_.extract(end->meeting).mapped();
  running_alone_.erase(end->meeting);
  if (--running_[call] == 0) running_.erase(call);
  return end;
}

}  // namespace collsim::inline step
