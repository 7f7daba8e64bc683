#include "sim/step/sharing/by_shares.hpp"

#include <algorithm>

namespace collsim::inline step {

void SharingByShares::add(int meeting, int call, Time start) {
  if (running_.empty()) origin_ = now_ = start;
  if (start > now_) advance_to(start);
  running_.push_back({meeting, call, alone_[call].time - (now_ - start)});
  episode_.emplace_back(call, start - origin_);
  update_speeds();
}

std::optional<LinkSharing::End> SharingByShares::take_next_end(Time horizon) {
  if (running_.empty()) return std::nullopt;
  const auto end_of = [&](const Running& one) { return now_ + one.left.scaled(1 / one.speed); };
  const auto first = std::ranges::min_element(running_, {}, end_of);
  const End end{first->meeting, end_of(*first)};
  if (end.at > horizon) return std::nullopt;
  advance_to(end.at);
  running_.erase(first);
  if (running_.empty()) episodes_.insert(std::exchange(episode_, {}));
  update_speeds();
  return end;
}

/// A call's load is that of all its group's communicators, so the oldest of each group stands for the rest.
void SharingByShares::update_speeds() {
  if (running_.empty()) return;
  std::map<const CommunicatorGroup*, int> oldest;
  std::set<int> calls;
  for (const Running& one : running_)
    calls.insert(oldest.try_emplace(calls_[one.call].group, one.call).first->second);
  splits_a_group_ = splits_a_group_ || oldest.size() < running_.size();
  const std::map<int, double>& speeds = shares_.speeds(calls);
  for (Running& one : running_) one.speed = speeds.at(oldest.at(calls_[one.call].group));
}

void SharingByShares::advance_to(Time instant) {
  for (Running& one : running_) one.left -= std::min(one.left, (instant - now_).scaled(one.speed));
  now_ = instant;
}

}  // namespace collsim::inline step
