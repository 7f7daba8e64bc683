#include "sim/step/overlap_by_shares.hpp"

#include <algorithm>

namespace collsim::inline step {

void OverlapByShares::add(int task, int call, Time start) {
  if (running_.empty()) origin_ = now_ = start;
  if (start > now_) advance_to(start);
  running_.push_back({task, call, alone_[call].time - (now_ - start)});
  episode_.emplace_back(call, start - origin_);
}

std::optional<Overlap::End> OverlapByShares::take_next_end(Time horizon) {
  if (running_.empty()) return std::nullopt;
  const std::map<int, double>& speed = speeds();
  const auto end_of = [&](const Running& one) { return now_ + one.left.scaled(1 / speed.at(one.call)); };
  const auto first = std::ranges::min_element(running_, {}, end_of);
  const End end{first->task, end_of(*first)};
  if (end.at > horizon) return std::nullopt;
  advance_to(end.at);
  running_.erase(first);
  if (running_.empty()) episodes_.insert(std::exchange(episode_, {}));
  return end;
}

const std::map<int, double>& OverlapByShares::speeds() {
  std::set<int> calls;  // A group runs one at a time.
  for (const Running& one : running_) calls.insert(one.call);
  return shares_.speeds(calls);
}

void OverlapByShares::advance_to(Time instant) {
  const std::map<int, double>& speed = speeds();
  for (Running& one : running_) one.left -= std::min(one.left, (instant - now_).scaled(speed.at(one.call)));
  now_ = instant;
}

}  // namespace collsim::inline step
