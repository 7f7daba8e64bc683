#include "sim/timing/transport/transports.hpp"

namespace collsim::inline timing {
namespace {

/// One direction of a NIC, with its connection's slices in order.
struct Way {
  Route route;
  Pace fastest;  // with the route to itself
  Limit slowest_part = Limit::channel;
  Time previous_end;

  Way(Route legs, Rate connection_rate) : route(std::move(legs)), fastest(connection_rate) {
    for (const Leg& leg : route) {
      if (leg.pace < fastest) continue;
      fastest = leg.pace;
      slowest_part = leg.resource->kind();
    }
  }

  Finish move(Time now, Time start, Bytes size) {
    Finish moved{std::max(start, previous_end) + size * fastest, slowest_part};
    if (size > Bytes()) moved.include(route, now, size);
    previous_end = moved.at;
    return moved;
  }
};

struct SharpQueues {
  Fifo* outbox;
  Fifo* switches;  // what they are adding up for this rail
  Fifo* inbox;
};

/// The proxy posts a slice together with the slot for its result, and the NIC sends it to the switches.
class SharpUplink final : public Process {
 public:
  SharpUplink(EventLoop& loop, SharpQueues queues, Leg proxy, Way way, Time latency)
      : Process(loop), queues_(queues), proxy_(proxy), way_(std::move(way)), latency_(latency) {}

  void wake() override {
    const Message* message = queues_.outbox->message(next_, *this);
    if (message == nullptr) return;
    for (Fifo* ahead : {queues_.inbox, queues_.switches}) {
      const Stamp* credit = ahead->credit(next_, message->opens_call, *this);
      if (credit == nullptr) return;
      clock_.wait_for(*credit);
    }
    clock_.wait_for(message->arrival);
    size_ = message->size;
    resume_at(clock_.at());
  }

  void resume() override {
    const Time now = clock_.at();
    Finish posted{now, Limit::proxy_thread};
    posted.include({&proxy_, 1}, now, size_);
    clock_.move_to(posted.at, posted.limit);

    const Finish sent = way_.move(now, posted.at, size_);
    Stamp on_the_wire;
    on_the_wire.follow(clock_, sent.at - posted.at, sent.limit);
    // The switches add packet by packet, so the sum starts down while the slice is still going up.
    const Time on_its_way = std::min(size_ * way_.fastest, sent.at - posted.at);
    queues_.switches->post(next_++, on_the_wire, latency_, {size_, on_its_way, sent.limit});
    wake();
  }

 private:
  SharpQueues queues_;
  Leg proxy_;
  Way way_;
  Time latency_;
  Stamp clock_;
  Bytes size_;
  std::int64_t next_ = 0;
};

/// The switches send the result to the NIC, which ends the proxy's request and so frees the sent slice too.
class SharpDownlink final : public Process {
 public:
  struct Delays {
    Time completion;
    Time delivery;  // more than that, until the GPU may use a slice that is not empty
  };

  /// `growth` is the size of a result over that of what each node sent.
  SharpDownlink(EventLoop& loop, SharpQueues queues, Way way, Delays delays, double growth)
      : Process(loop), queues_(queues), way_(std::move(way)), delays_(delays), growth_(growth) {}

  void wake() override {
    message_ = queues_.switches->message(next_, *this);
    if (message_ == nullptr) return;
    message_->wait_for_head(clock_);
    resume_at(clock_.at());
  }

  void resume() override {
    const Time now = clock_.at();
    const Bytes size = message_->size.scaled(growth_);
    const Finish received = way_.move(now, now, size);
    Stamp landed;
    landed.follow(clock_, received.at - now, received.limit);
    landed.wait_for(message_->arrival);

    queues_.inbox->post(next_, landed, delays_.completion + (size > Bytes() ? delays_.delivery : Time()),
                        {size});
    queues_.outbox->release(next_, landed, delays_.completion);
    queues_.switches->release(next_++, landed, Time());
    wake();
  }

 private:
  SharpQueues queues_;
  Way way_;
  Delays delays_;
  double growth_;
  Stamp clock_;
  const Message* message_ = nullptr;
  std::int64_t next_ = 0;
};

}  // namespace

Ends connect_sharp(Wiring& wiring, const Connection& connection, const Hop& hop, Fifo& switches) {
  const CostProfile& costs = wiring.costs();
  const NetworkCosts& network = costs.network(NetworkKind::infiniband);
  NetworkEnds staged = stage_for_network(wiring, connection, hop);
  const SharpQueues queues{staged.ends.sender.fifo, &switches, staged.ends.receiver.fifo};
  switches.join(Side::sender);
  switches.join(Side::receiver);
  const auto way = [&](Side side) {
    Route route;
    cross_nic(route, wiring, staged, hop, side, 1, network.efficiency * costs.sharp.efficiency,
              network.message_gap);
    return Way(std::move(route), network.connection_rate * wiring.system().speed_of(Limit::channel));
  };

  const Leg proxy{&wiring.hardware().proxy_of(staged.sending_proxy), {}, network.request};
  wiring.add_process<SharpUplink>(queues, proxy, way(Side::sender),
                                  one_way_latency(wiring.system()) + costs.sharp.latency);

  const Collective collective = wiring.schedule().call().collective;
  const double nodes = wiring.system().layout().nodes();
  const double growth = collective == Collective::all_gather       ? nodes
                        : collective == Collective::reduce_scatter ? 1 / nodes
                                                                   : 1;
  const Time delivery =
      (hop.receive.gdr ? Time() : costs.pcie.host_access) + (hop.flush ? network.flush : Time());
  wiring.add_process<SharpDownlink>(queues, way(Side::receiver),
                                    SharpDownlink::Delays{network.completion, delivery}, growth);
  return std::move(staged.ends);
}

}  // namespace collsim::inline timing
