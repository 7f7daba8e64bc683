#include "sim/engine/shared_link.hpp"

#include <algorithm>
#include <utility>

namespace collsim::inline engine {

inline void SharedLink::serve_until_now() {
  for (; count() > 0; ++first_) {
    const Share& next = shares_[first_];
    const Time end = updated_ + (next.done_at - served_) * count();
    if (end > now()) return;
    updated_ = end;
    served_ = next.done_at;
    next.transfer->leave(*this, end);
  }
}

inline Time SharedLink::admit(Transfer& transfer, Time work) {
  if (count() == 0) {
    updated_ = now();
    shares_.clear();
    first_ = 0;
  } else {
    // The few picoseconds that do not divide are served later, so that rounding loses none.
    const Time each = (now() - updated_) / count();
    served_ += each;
    updated_ += each * count();
    if (first_ > count() + 8) shares_.erase(shares_.begin(), shares_.begin() + std::exchange(first_, 0));
  }
  total_.reserve(now(), work);

  const Share share{served_ + work, &transfer};
  shares_.push_back(share);
  auto place = shares_.end() - 1;
  for (; place - shares_.begin() > first_ && place[-1].done_at > share.done_at; --place) *place = place[-1];
  *place = share;
  return share.done_at;
}

/// For when the first transfer that waits here ends, unless more arrive. Those can only make it later.
void SharedLink::set_alarm() {
  Time end = updated_;
  Time served = served_;
  for (std::int64_t index = first_;; ++index) {
    const Share& share = shares_[index];
    end += (share.done_at - std::exchange(served, share.done_at)) * (std::ssize(shares_) - index);
    if (share.transfer->awaited_ == this) break;
  }
  resume_at(end);
}

void SharedLink::resume() {
  serve_until_now();
  if (waiting_ > 0) set_alarm();
}

void Transfer::cross(std::span<const Leg> route, Bytes size) {
  for (const Leg& leg : route) {
    SharedLink& link = *leg.link;
    Time work = leg.of(size);
    if (work == Time()) continue;
    link.carried_ += size.real() * leg.load;
    if (!link.holds_up_) {
      link.total_.reserve(link.now(), work);
      continue;
    }
    link.serve_until_now();
    if (link.crowded_efficiency_ != 1 && link.count() > 0) work = work.scaled(1 / link.crowded_efficiency_);
    const Crossing crossing{&link, link.admit(*this, work)};
    crossings_.push_back(crossing);

    // The last in line cannot end before all the others have.
    const bool is_last = link.shares_.back().transfer == this;
    const Time earliest = is_last ? link.total_.free_at() : link.now() + work;
    if (earliest <= finish_.at) continue;
    finish_ = {earliest, link.kind()};
    crowded_ = link.count() > 1 ? std::optional(crossing) : std::nullopt;
  }
}

void Transfer::await(Time instant) {
  not_before_ = instant;
  if (!crowded_ || !wait_for(*crowded_)) resume_owner();
}

bool Transfer::has_ended() {
  for (; !crossings_.empty(); crossings_.pop_back()) {
    if (wait_for(crossings_.back())) return false;
  }
  return true;
}

/// False if the link is through with it.
inline bool Transfer::wait_for(const Crossing& crossing) {
  SharedLink& link = *crossing.link;
  link.serve_until_now();
  if (link.count() == 0 || link.shares_[link.first_].done_at > crossing.done_at) return false;
  awaited_ = &link;
  ++link.waiting_;
  link.set_alarm();
  return true;
}

inline void Transfer::leave(SharedLink& link, Time instant) {
  finish_.include(instant, link.kind());
  if (awaited_ != &link) return;
  awaited_ = nullptr;
  --link.waiting_;
  resume_owner();
}

inline void Transfer::resume_owner() {
  owner_.resume_at(std::max({finish_.at + rest_, not_before_, owner_.now()}));
}

}  // namespace collsim::inline engine
