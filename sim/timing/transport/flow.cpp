#include "sim/timing/transport/flow.hpp"

namespace collsim::inline timing {

void Flow::wake() {
  if (state_ == State::moved) {
    resume_at(now());
  } else if (can_start()) {
    resume_at(clock_.at());
  }
}

void Flow::resume() {
  if (state_ != State::idle) {
    if (!transfer_.has_ended() || !hand_over() || !can_start()) return;
    if (clock_.at() > now()) return resume_at(clock_.at());
  }
  state_ = State::moving;
  carrier_->send(next_, *message_, clock_, transfer_);
  transfer_.await();
}

bool Flow::can_start() {
  message_ = queue_.head(next_, *this);
  if (message_ != nullptr) message_->wait_for_head(clock_);
  return message_ != nullptr;
}

/// A message has left once its tail has come, and those before it have left.
bool Flow::hand_over() {
  state_ = State::moved;
  if (queue_.message(next_, *this) == nullptr) return false;
  if (carrier_->next_sent_ != next_) {
    carrier_->overtakers_.add(*this);
    return false;
  }
  const Finish& finish = transfer_.finish();
  clock_.move_to(finish.at, finish.limit);
  Stamp& sent = carrier_->last_sent_;
  sent.wait_for(clock_);
  sent.wait_for(message_->arrival);
  if (clock_.at() < now()) clock_.follow(sent, now() - sent.at(), message_->paced_by);
  carrier_->sent(next_, *message_, sent,
                 message_->arrival.at() > finish.at ? message_->paced_by : finish.limit);

  ++carrier_->next_sent_;
  carrier_->overtakers_.wake_all();
  next_ += count_;
  state_ = State::idle;
  return true;
}

}  // namespace collsim::inline timing
