#pragma once

#include <optional>
#include <vector>

#include "sim/engine/fifo.hpp"
#include "sim/engine/resource.hpp"

namespace collsim::inline timing {

/// What a proxy thread spends on a message. Libfabric sends up to `eager_size` without asking, and for more
/// it first agrees with the receiver.
struct ProxyWork {
  Demand demand;
  std::optional<Bytes> eager_size;
  Time handshake;

  bool is_eager(Bytes size) const { return eager_size && size <= *eager_size; }
  Time of(Bytes size) const { return demand.of(size) + (is_eager(size) ? Time() : handshake); }
};

/// Hands a GPU's slices to its NIC, each once there is room for it at the far end.
class SendingProxy final : public Process {
 public:
  struct Queues {
    Fifo* outbox;
    Fifo* nic;
    std::vector<Fifo*> ahead;
  };

  /// `opening` comes before the first message of a call.
  SendingProxy(EventLoop& loop, Queues queues, ProxyWork work, Time opening)
      : Process(loop), queues_(std::move(queues)), work_(work), opening_(opening) {}

  void wake() override {
    const Message* message = queues_.outbox->message(next_, *this);
    if (message == nullptr) return;
    clock_.wait_for(message->arrival);
    for (Fifo* ahead : queues_.ahead) {
      // A proxy takes a connection's calls one at a time, so it posts no receive until the call before is
      // consumed.
      const Stamp* room = ahead->credit(next_, message->opens_call, *this);
      if (room == nullptr) return;
      clock_.wait_for(*room);
    }
    if (message->opens_call) clock_.advance(opening_, Limit::latency);
    envelope_ = *message;
    resume_at(clock_.at());
  }

  void resume() override {
    clock_.move_to(work_.demand.resource->reserve(now(), work_.of(envelope_.size)), Limit::proxy_thread);
    queues_.nic->post(next_++, clock_, {}, envelope_);
    wake();
  }

 private:
  Queues queues_;
  ProxyWork work_;
  Time opening_;
  Stamp clock_;
  Envelope envelope_;
  std::int64_t next_ = 0;
};

}  // namespace collsim::inline timing
