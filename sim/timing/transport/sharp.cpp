#include "sim/timing/transport/sending_proxy.hpp"
#include "sim/timing/transport/transports.hpp"

namespace collsim::inline timing {
namespace {

/// One direction of a NIC, and of the links between its leaf and the root of its tree.
struct SharpWay {
  Route route;
  Pace fastest;  // of one connection

  void start(Transfer& transfer, Time now, Bytes size) const {
    transfer.start({now + size * fastest, Limit::channel});
    if (size > Bytes()) transfer.cross(route, size);
  }
};

/// The switches add packet by packet, so the sum starts down while a slice is still going up.
class SharpUplink final : public Carrier {
 public:
  SharpUplink(SharpWay way, Fifo& switches, Time latency)
      : way_(std::move(way)), switches_(switches), latency_(latency) {}

  void send(std::int64_t number, const Envelope& envelope, const Stamp& clock, Transfer& transfer) override {
    way_.start(transfer, clock.at(), envelope.size);
    switches_.begin(number, clock, latency_, {envelope.size});
  }

  void sent(std::int64_t number, const Envelope& /*envelope*/, const Stamp& stamp, Limit paced_by) override {
    switches_.complete(number, stamp, latency_, paced_by);
  }

 private:
  SharpWay way_;
  Fifo& switches_;
  Time latency_;
};

/// The switches send the result to the NIC, which ends the proxy's request and so frees the sent slice too.
class SharpDownlink final : public Carrier {
 public:
  struct Queues {
    Fifo* outbox;
    Fifo* switches;  // what they are adding up for this rail
    Fifo* inbox;
  };
  struct Delays {
    Time completion;
    Time delivery;  // more than that, until the GPU may use a slice that is not empty
  };

  /// `growth` is the size of a result over that of what each node sent.
  SharpDownlink(SharpWay way, Queues queues, Delays delays, double growth)
      : way_(std::move(way)), queues_(queues), delays_(delays), growth_(growth) {}

  void send(std::int64_t /*number*/, const Envelope& envelope, const Stamp& clock,
            Transfer& transfer) override {
    way_.start(transfer, clock.at(), envelope.size.scaled(growth_));
  }

  void sent(std::int64_t number, const Envelope& envelope, const Stamp& stamp, Limit /*paced_by*/) override {
    const Bytes size = envelope.size.scaled(growth_);
    queues_.inbox->post(number, stamp, delays_.completion + (size > Bytes() ? delays_.delivery : Time()),
                        {size});
    queues_.outbox->release(number, stamp, delays_.completion);
    queues_.switches->release(number, stamp, Time());
  }

 private:
  SharpWay way_;
  Queues queues_;
  Delays delays_;
  double growth_;
};

}  // namespace

Ends connect_sharp(Wiring& wiring, const Connection& connection, const Hop& hop, Fifo& switches) {
  const CostProfile& costs = wiring.costs();
  const NetworkCosts& network = costs.network(NetworkKind::infiniband);
  NetworkEnds staged = stage_for_network(wiring, connection, hop);
  const SharpDownlink::Queues queues{staged.ends.sender.fifo, &switches, staged.ends.receiver.fifo};
  switches.join(Side::sender);
  switches.join(Side::receiver);
  const double efficiency = network.efficiency * costs.sharp.efficiency;
  const SharpTrees::Climb climb = wiring.sharp_trees().climb(connection, efficiency);
  const auto way = [&](Side side) {
    Route route;
    cross_nic(route, wiring, staged, hop, side, 1, efficiency, network.message_gap);
    const Route& in_fabric = side == Side::sender ? climb.up : climb.down;
    route.insert(route.end(), in_fabric.begin(), in_fabric.end());
    return SharpWay{std::move(route),
                    Pace(network.connection_rate * wiring.system().speed_of(Limit::channel))};
  };

  // The proxy posts a slice together with the slot for its result.
  Fifo& posted = wiring.add_queue(connection.window);
  const ProxyWork proxy{
      {&wiring.hardware().proxy_of(staged.sending_proxy), {}, proxy_time_per_request(wiring, Side::sender)}};
  wiring.add_process<SendingProxy>(SendingProxy::Queues{queues.outbox, &posted, {queues.inbox, &switches}},
                                   proxy, Time());
  const Time latency = one_way_latency(wiring.system()) + costs.sharp.latency + climb.detour * 2;
  add_flows(wiring, std::make_shared<SharpUplink>(way(Side::sender), switches, latency), posted);

  const Collective collective = wiring.schedule().call().collective;
  const double nodes = wiring.system().layout().nodes();
  const double growth = collective == Collective::all_gather       ? nodes
                        : collective == Collective::reduce_scatter ? 1 / nodes
                                                                   : 1;
  const Time delivery =
      (hop.receive.gdr ? Time() : costs.pcie.host_access) + (hop.flush ? network.flush : Time());
  const SharpDownlink::Delays delays{network.completion, delivery};
  add_flows(wiring, std::make_shared<SharpDownlink>(way(Side::receiver), queues, delays, growth), switches);
  return std::move(staged.ends);
}

}  // namespace collsim::inline timing
