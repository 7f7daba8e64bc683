#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "sim/reduce/exchange/roads.hpp"

namespace collsim::inline reduce {

/// Takes one communicator's bundles from their senders to their receivers, call after call. A bundle crosses
/// its links as one transfer, and is cut only where the slots at its ends let a part go ahead of the rest.
class Handovers {
 public:
  /// One of a batch's sends or receives has ended.
  struct Ending {
    int batch;
    const Stamp& stamp;  // which may lie in the future
    Time own_time;
    Bytes sent;  // in its largest message
  };

  Handovers(EventLoop& loop, Roads& roads, Party& party, std::function<void(const Ending&)> ended);

  /// The sender starts to fill its slots.
  void offer(int bundle, const Stamp& now);
  /// The receiver starts to empty its own.
  void await(int bundle, const Stamp& now);
  std::int64_t transfers() const { return transfers_; }

 private:
  /// Carries one bundle at a time.
  struct Carrier final : Process {
    enum class Stage { held, leaving, posted, moving };

    Carrier(EventLoop& loop, Handovers& of) : Process(loop), owner(of) {}
    void resume() override { owner.move_on(*this); }
    void wake() override { resume_at(std::max(clock.at(), now())); }

    Handovers& owner;
    int bundle = end_of_list;
    Stage stage = Stage::held;
    bool sender_is_free = false;
    Bytes gone;
    Bytes piece;  // on its way
    std::optional<Time>
        paced;  // when its chunks so far could have left, if the receiver has not held them up
    Stamp clock;
    Transfer transfer{*this};
    Shipment shipment;
  };

  /// How far a bundle has come.
  struct Handover {
    // In calls.
    int offered = 0;
    int awaited = 0;
    int sent = 0;
    Carrier* carrier = nullptr;
    // Of the last that was sent.
    Time released;   // when the sender had its slots back
    Time delivered;  // when the receiver was through, or would have been had it waited
    Time to_drain;
  };

  void add_carriers();
  void take_up(int bundle, const Stamp& now);
  void try_to_leave(Carrier& carrier);
  void move_on(Carrier& carrier);
  void post_first_chunk(Carrier& carrier);
  void cross_links(Carrier& carrier);
  void end_piece(Carrier& carrier);
  void free_sender(Carrier& carrier, const Stamp& stamp);
  void deliver(Carrier& carrier, Time noticed);

  EventLoop& loop_;
  Roads& roads_;
  Party& party_;
  const std::vector<Bundle>& bundles_;
  std::function<void(const Ending&)> ended_;
  /// Among all pairs a batch waits for its receives, whenever its sends end.
  bool senders_run_ahead_;
  std::vector<Handover> handovers_;  // by bundle
  std::deque<Carrier> carriers_;
  std::vector<std::vector<Carrier*>> by_queue_;
  std::int64_t transfers_ = 0;
};

inline void wait_until(Stamp& clock, Time instant, Limit limit) {
  if (instant > clock.at()) clock.move_to(instant, limit);
}

}  // namespace collsim::inline reduce
