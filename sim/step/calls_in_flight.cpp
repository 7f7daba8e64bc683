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

void CallsInFlight::start(int meeting, int call, Time now) {
  const bool meets = sharing_ != nullptr && std::ranges::any_of(running_, [&](const auto& other) {
                       return may_meet(call, other.first);
                     });
  for (auto other = foreseen_.begin(); meets && other != foreseen_.end();) {
    const auto [end, its_meeting] = *other++;
    const int its_call = call_of_.at(its_meeting);
    if (!may_meet(call, its_call)) continue;
    sharing_->add(its_meeting, its_call, end - alone_[its_call].time);
    foreseen_.erase({end, its_meeting});
  }
  call_of_[meeting] = call;
  ++running_[call];
  if (meets || always_shared_) {
    sharing_->add(meeting, call, now);
  } else {
    foreseen_.emplace(now + alone_[call].time, meeting);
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
  if (--running_[call] == 0) running_.erase(call);
  return end;
}

}  // namespace collsim::inline step
