#include <algorithm>

#include "model/base/unit_text.hpp"
#include "sim/timing/transport/sending_proxy.hpp"
#include "sim/timing/transport/transports.hpp"

namespace collsim::inline timing {
namespace {

/// The NICs of one connection and its receiving proxy, which takes its turn while a slice crosses the wire.
struct RdmaWire final : Carrier {
  void send(std::int64_t number, const Envelope& envelope, const Stamp& clock, Transfer& transfer) override {
    const Bytes size = envelope.size;
    // An empty message is one packet, which the NIC slips in between other connections' data.
    transfer.start({clock.at(), Limit::nic});
    if (size == Bytes()) return;
    if (own_rate)
      transfer.end_no_sooner(own_rate->resource->reserve(clock.at(), own_rate->of(size)),
                             own_rate->resource->kind());
    transfer.cross(nics, size);
    if (!fabric.use.split) return transfer.cross(fabric.of_flow(number), size);
    for (const Route& route : fabric.routes) transfer.cross(route, ceil_div(size, std::ssize(fabric.routes)));
  }

  void sent(std::int64_t number, const Envelope& envelope, const Stamp& stamp, Limit /*paced_by*/) override {
    const Bytes size = envelope.size;
    Stamp landed;
    landed.follow(stamp, landing(size), Limit::latency);
    // A receive is posted ahead of its data, so it takes time that the proxy had to spare, if it had any.
    const Time request = receiving_proxy.of(size);
    const Time noticed = receiving_proxy.demand.resource->reserve(stamp.at() - request, request);
    if (noticed > landed.at()) landed.follow(stamp, noticed - stamp.at(), Limit::proxy_thread);
    inbox->post(number, landed, until_usable(size), {size});
    outbox->release(number, stamp, until_released(size));
  }

  Passage passage(Bytes size) const {
    Passage way{.posting = {sending_proxy.demand.resource, sending_proxy.of(size)},
                .beside = {{receiving_proxy.demand.resource, receiving_proxy.of(size)}},
                .route = size == Bytes() ? Route() : nics,
                .size = size,
                .least = {{}, Limit::nic},
                .delivery = landing(size) + until_usable(size),
                .release = until_released(size),
                .fabric = fabric.use,
                .release_trips = sending_proxy.is_eager(size) ? 0 : 2,
                .credit_trips = sending_proxy.eager_size ? 0 : 1};
    if (own_rate) {
      way.beside.push_back({own_rate->resource, way.occupancy = own_rate->of(size)});
      way.least = {way.occupancy, own_rate->resource->kind()};
    }
    return way;
  }

  Time landing(Bytes size) const {
    return fabric.latency + (sending_proxy.is_eager(size) ? Time() : rendezvous);
  }
  Time until_usable(Bytes size) const { return delivery + (size == Bytes() ? Time() : flush); }
  /// An eager message counts as done once it has left.
  Time until_released(Bytes size) const {
    return (sending_proxy.is_eager(size) ? Time() : landing(size) + fabric.latency) + completion;
  }

  Fifo* outbox = nullptr;
  Fifo* inbox = nullptr;
  ProxyWork sending_proxy{};
  ProxyWork receiving_proxy{};
  Route nics;
  FabricRoutes fabric;
  std::optional<Demand> own_rate;  // if the connection is slower than any link on its way
  Time delivery;                   // from the last byte's landing until the receiving GPU may use it
  Time flush;                      // more of that, unless the slice is empty
  Time completion;                 // from the acknowledgement until the sending GPU has its credit
  Time rendezvous;
};

void charge_proxies(RdmaWire& wire, Wiring& wiring, const Connection& connection, const Hop& hop,
                    const NetworkEnds& staged, std::optional<Bytes> eager_size) {
  Hardware& hardware = wiring.hardware();
  const CostProfile& costs = wiring.costs();
  const NetworkCosts& network = costs.network(wiring.system().plan().network_kind());
  const double load = wire_factor(connection.protocol);
  const bool simple = connection.protocol == Protocol::simple;
  const auto proxy_work = [&](int rank, Pace pace, Side side) {
    const double slowdown = hardware.crowding_of(rank).slowdown;
    return ProxyWork{
        {&hardware.proxy_of(rank), pace * slowdown, proxy_time_per_request(wiring, side).scaled(slowdown)},
        eager_size,
        network.rendezvous_request.scaled(slowdown)};
  };
  wire.sending_proxy = proxy_work(staged.sending_proxy,
                                  flag_check_pace(wiring, connection, staged.source) * load, Side::sender);
  wire.receiving_proxy = proxy_work(connection.to, {}, Side::receiver);
  wire.completion = network.completion + hardware.crowding_of(staged.sending_proxy).wait;
  wire.rendezvous = network.rendezvous;
  // LL and LL128 receivers see the flags as the data lands; Simple waits for its proxy.
  wire.delivery = (simple ? network.completion + hardware.crowding_of(connection.to).wait : Time()) +
                  (hop.receive.gdr ? Time() : costs.pcie.host_access);
  wire.flush = simple && hop.flush ? network.flush : Time();
}

}  // namespace

double kept_on_network(const CostProfile& costs, Algorithm algorithm) {
  return is_deepep(algorithm) ? costs.deepep.nic_efficiency : 1;
}

Ends connect_rdma(Wiring& wiring, const Connection& connection, const Hop& hop) {
  Hardware& hardware = wiring.hardware();
  const CostProfile& costs = wiring.costs();
  const Plan& plan = wiring.system().plan();
  const NetworkCosts& network = costs.network(plan.network_kind());
  NetworkEnds staged = stage_for_network(wiring, connection, hop);
  const double load = wire_factor(connection.protocol);
  const Algorithm algorithm = wiring.schedule().choice().algorithm;
  const bool by_gpu = is_deepep(algorithm);
  const double efficiency = network.efficiency * kept_on_network(costs, algorithm);

  const auto wire = std::make_shared<RdmaWire>();
  wire->outbox = staged.ends.sender.fifo;
  wire->inbox = staged.ends.receiver.fifo;
  wire->nics = route_over_network(wiring, staged, hop, load, efficiency, network.message_gap);

  // TCPXO's requests take its flows in turn, and each flow has that rate.
  const int flows = plan.network_kind() == NetworkKind::tcpxo ? plan.settings().tcpxo_flows : 1;
  const Limit own_kind = plan.network_kind() == NetworkKind::tcpxo ? Limit::tcp_flow : Limit::channel;
  const Rate own_rate = network.connection_rate * flows * wiring.system().speed_of(own_kind);
  const Pace own_pace = Pace(own_rate) * load;
  if (std::ranges::all_of(wire->nics, [&](const Leg& leg) { return leg.pace < own_pace; }))
    wire->own_rate = {&hardware.add(own_kind, to_bit_string(own_rate) + " a network connection"), own_pace};

  const bool verbs = uses_verbs(plan.network_kind());
  wire->fabric =
      route_over_fabric(wiring, connection, hop, load, efficiency, by_gpu ? 1 : flows_a_connection(plan));
  wire->fabric.use.split =
      verbs && plan.settings().ib_split_data.value_or(plan.settings().release.version.minor < 20);

  std::optional<Bytes> eager_size;
  if (network.eager_size > Bytes()) {
    eager_size = network.eager_size.scaled(1 / load);
  } else {
    // Verbs announce each free slot to the sender over the wire.
    staged.ends.receiver.latency += wire->fabric.latency;
  }
  if (by_gpu) {
    // The turns of the proxies remain, and take no time.
    wire->sending_proxy = wire->receiving_proxy = {{&hardware.proxy_of(connection.from)}};
  } else {
    charge_proxies(*wire, wiring, connection, hop, staged, eager_size);
  }

  wiring.describe(connection, [rdma = wire.get()](Bytes size) { return rdma->passage(size); });
  Fifo& posted = wiring.add_queue(connection.window);
  wiring.add_process<SendingProxy>(SendingProxy::Queues{wire->outbox, &posted, {wire->inbox}},
                                   wire->sending_proxy,
                                   staged.ends.sender.pooled ? costs.host.p2p_setup : Time());
  add_flows(wiring, wire, posted,
            wire->fabric.use.split ? 1 : std::max<std::int64_t>(std::ssize(wire->fabric.routes), 1));
  return std::move(staged.ends);
}

}  // namespace collsim::inline timing
