#pragma once

#include <memory>

#include "sim/engine/fifo.hpp"
#include "sim/engine/shared_link.hpp"

namespace collsim::inline timing {

/// What a transport does at both ends of a message's way over the links.
class Carrier {
 public:
  virtual ~Carrier() = default;

  /// Starts `transfer` over the message's links, at `clock`.
  virtual void send(std::int64_t number, const Envelope& envelope, const Stamp& clock,
                    Transfer& transfer) = 0;
  /// Its last byte has left. Messages come here in order.
  virtual void sent(std::int64_t number, const Envelope& envelope, const Stamp& stamp, Limit paced_by) = 0;

 private:
  friend class Flow;

  std::int64_t next_sent_ = 0;
  Stamp last_sent_;
  WaitList overtakers_;
};

/// A queue pair or a socket, which is what links are fair to. It carries one message at a time, and may start
/// on its head. The flows of a connection take the messages in turn.
class Flow final : public Process {
 public:
  Flow(EventLoop& loop, std::shared_ptr<Carrier> carrier, Fifo& queue, int index, int count)
      : Process(loop), carrier_(std::move(carrier)), queue_(queue), next_(index), count_(count) {}

  void wake() override;
  void resume() override;

 private:
  enum class State { idle, moving, moved };

  bool can_start();
  bool hand_over();

  std::shared_ptr<Carrier> carrier_;
  Fifo& queue_;
  std::int64_t next_;
  int count_;
  State state_ = State::idle;
  const Message* message_ = nullptr;
  Stamp clock_;
  Transfer transfer_{*this};
};

}  // namespace collsim::inline timing
