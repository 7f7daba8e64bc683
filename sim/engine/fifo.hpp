#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "sim/engine/event_loop.hpp"
#include "sim/engine/stamp.hpp"

namespace collsim::inline engine {

enum class Side { sender, receiver };

struct Envelope {
  Bytes size;
  bool opens_call = false;
};

struct Message : Envelope {
  Limit paced_by = Limit::latency;  // what the time from its head to its last byte went to
  Time head;                        // when a receiver can start on it
  Stamp arrival;                    // of its last byte, once it is complete

  void wait_for_head(Stamp& clock) const {
    if (head > clock.at()) clock.follow(arrival, head - arrival.at(), paced_by);
  }
};

/// Messages under credit flow control. Senders and receivers number the messages themselves, from zero, and
/// announce what they will do as soon as they know when: stamps here may lie in the future.
class Fifo {
 public:
  explicit Fifo(int window) : window_(window), slots_(std::bit_ceil(static_cast<unsigned>(window))) {}

  void join(Side side) { ++(side == Side::sender ? senders_ : receivers_); }

  /// The message, once every sender has begun it. Until then null, and `waiter` will be woken.
  const Message* head(std::int64_t number, Process& waiter) {
    if (number < begun_) return &slot(number).message;
    waiting_for_heads_.add(waiter);
    return nullptr;
  }

  /// The message, once every sender has completed it. Until then null, and `waiter` will be woken.
  const Message* message(std::int64_t number, Process& waiter) {
    if (number < filled_) return &slot(number).message;
    waiting_receivers_.add(waiter);
    return nullptr;
  }

  /// When the sender learns that the message may be written; if `drained`, that all before it are gone.
  /// Null while unknown, and `waiter` will be woken.
  const Stamp* credit(std::int64_t number, bool drained, Process& waiter) {
    static constexpr Stamp from_the_start;
    const std::int64_t gone = number - (drained ? 1 : window_);
    if (gone < 0) return &from_the_start;
    if (gone < freed_) return &slot(gone).credit;
    waiting_senders_.add(waiter);
    return nullptr;
  }

  /// Starts to send a message, whose head arrives `delay` after `ready`.
  void begin(std::int64_t number, const Stamp& ready, Time delay, const Envelope& envelope) {
    Slot& target = slot(number);
    Message& message = target.message;
    const bool alone = senders_ == 1;  // Then the slot need not be read, which would miss the cache.
    const bool first = alone || target.begun == 0;
    message.head = first ? ready.at() + delay : std::max(message.head, ready.at() + delay);
    if (first || ready.at() + delay > message.arrival.at()) {
      message.arrival.follow(ready, delay, Limit::latency);
      message.paced_by = Limit::latency;
      static_cast<Envelope&>(message) = envelope;
    }
    if (!alone && ++target.begun < senders_) return;
    target.begun = 0;
    ++begun_;
    waiting_for_heads_.wake_all();
  }

  /// Sends the rest of it, which arrives `latency` after `sent`.
  void complete(std::int64_t number, const Stamp& sent, Time latency, Limit paced_by) {
    Message& message = slot(number).message;
    if (sent.at() + latency > message.arrival.at()) {
      message.arrival.follow(sent, latency, Limit::latency);
      message.paced_by = paced_by;
    }
    count_complete(number);
  }

  /// Sends a message that arrives all at once.
  void post(std::int64_t number, const Stamp& ready, Time latency, const Envelope& envelope) {
    begin(number, ready, latency, envelope);
    count_complete(number);
  }

  /// Frees a message's slot at `done`; its senders learn of that `latency` later.
  void release(std::int64_t number, const Stamp& done, Time latency) {
    Slot& target = slot(number);
    const bool alone = receivers_ == 1;
    if (alone || target.released == 0 || done.at() + latency > target.credit.at()) {
      target.credit.follow(done, latency, Limit::window);
    }
    if (!alone && ++target.released < receivers_) return;
    target.released = 0;
    ++freed_;
    waiting_senders_.wake_all();
  }

 private:
  struct Slot {
    Message message;
    Stamp credit;
    int begun = 0;
    int completed = 0;
    int released = 0;
  };

  void count_complete(std::int64_t number) {
    if (senders_ > 1) {
      int& completed = slot(number).completed;
      if (++completed < senders_) return;
      completed = 0;
    }
    ++filled_;
    waiting_receivers_.wake_all();
  }

  Slot& slot(std::int64_t number) { return slots_[static_cast<std::size_t>(number) & mask_]; }

  int window_;
  int senders_ = 0;
  int receivers_ = 0;
  std::int64_t begun_ = 0;
  std::int64_t filled_ = 0;
  std::int64_t freed_ = 0;
  WaitList waiting_senders_;
  WaitList waiting_for_heads_;
  WaitList waiting_receivers_;
  std::vector<Slot> slots_;
  std::size_t mask_ = slots_.size() - 1;
};

}  // namespace collsim::inline engine
