#pragma once

#include <bit>
#include <vector>

#include "sim/engine/event_loop.hpp"
#include "sim/engine/stamp.hpp"

namespace collsim::inline engine {

enum class Side { sender, receiver };

struct Envelope {
  Bytes size;
  /// How long before its last byte the receiver can start on a message, and what that time goes to.
  Time head_start;
  Limit paced_by = Limit::latency;
  bool opens_call = false;
};

struct Message : Envelope {
  Stamp arrival;  // of its last byte

  void wait_for_head(Stamp& clock) const {
    if (arrival.at() - head_start > clock.at()) clock.follow(arrival, Time() - head_start, paced_by);
  }
};

/// Messages under credit flow control. Senders and receivers number the messages themselves, from zero, and
/// announce what they will do as soon as they know when: stamps here may lie in the future.
class Fifo {
 public:
  explicit Fifo(int window) : window_(window), slots_(std::bit_ceil(static_cast<unsigned>(window))) {}

  void join(Side side) { ++(side == Side::sender ? senders_ : receivers_); }

  /// The message, once every sender has posted it. Until then null, and `waiter` will be woken.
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

  /// Sends what is ready at `ready`. It arrives, as its head does, `latency` later.
  void post(std::int64_t number, const Stamp& ready, Time latency, const Envelope& envelope) {
    Slot& target = slot(number);
    Message& message = target.message;
    const bool alone = senders_ == 1;  // Then the slot need not be read, which would miss the cache.
    if (alone || target.posted == 0 || ready.at() + latency > message.arrival.at()) {
      message.arrival.follow(ready, latency, Limit::latency);
      static_cast<Envelope&>(message) = envelope;
    }
    if (!alone && ++target.posted < senders_) return;
    target.posted = 0;
    ++filled_;
    waiting_receivers_.wake_all();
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
    int posted = 0;
    int released = 0;
  };

  Slot& slot(std::int64_t number) { return slots_[static_cast<std::size_t>(number) & mask_]; }

  int window_;
  int senders_ = 0;
  int receivers_ = 0;
  std::int64_t filled_ = 0;
  std::int64_t freed_ = 0;
  WaitList waiting_senders_;
  WaitList waiting_receivers_;
  std::vector<Slot> slots_;
  std::size_t mask_ = slots_.size() - 1;
};

}  // namespace collsim::inline engine
