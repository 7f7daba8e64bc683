#include "model/base/unit_text.hpp"
#include "sim/timing/transport/transports.hpp"

namespace collsim::inline timing {
namespace {

/// The two proxies and the NICs of one connection. A slice waits for a posted receive and for the sending
/// proxy, then crosses the wire while the receiving proxy takes its turn. The next may follow at once.
class RdmaConnection final : public Process {
 public:
  struct Parts {
    Fifo* outbox;
    Fifo* inbox;
    Leg sending_proxy;
    Leg receiving_proxy;
    Route wire;
    FabricRoutes fabric;
    bool split = false;  // each message over all queue pairs, where else they take messages in turn
    Pace fastest;        // with the wire to itself
    Limit slowest_part = Limit::nic;
    Resource* own_rate = nullptr;  // counts its time, if the connection is slower than any link on its way

    Time delivery;    // from the last byte's landing until the receiving GPU may use it
    Time flush;       // more of that, unless the slice is empty
    Time completion;  // from the acknowledgement until the sending GPU has its credit
    Time opening;     // before the first message of a call
    /// Libfabric sends up to this much payload without asking, and counts it done once it has left.
    /// For more it first agrees with the receiver.
    std::optional<Bytes> eager_size;
    Time rendezvous;
    Time rendezvous_request;  // of each proxy
  };

  RdmaConnection(EventLoop& loop, Parts parts) : Process(loop), parts_(std::move(parts)) {}

  void wake() override {
    const Message* message = parts_.outbox->message(next_, *this);
    if (message == nullptr) return;
    // A proxy takes a connection's calls one at a time, so it posts no receive until the call before is
    // consumed.
    const Stamp* receive_posted = parts_.inbox->credit(next_, message->opens_call, *this);
    if (receive_posted == nullptr) return;

    clock_.wait_for(message->arrival);
    clock_.wait_for(*receive_posted);
    if (message->opens_call) clock_.advance(parts_.opening, Limit::latency);
    size_ = message->size;
    resume_at(clock_.at());
  }

  void resume() override {
    if (!posted_) {
      const Time now = clock_.at();
      Finish posting{now, Limit::proxy_thread};
      const Leg proxy = with_handshake(parts_.sending_proxy);
      posting.include({&proxy, 1}, now, size_);
      clock_.move_to(posting.at, posting.limit);
      posted_ = true;
      resume_at(clock_.at());
      return;
    }
    posted_ = false;
    transmit();
    wake();
  }

 private:
  bool is_eager() const { return parts_.eager_size && size_ <= *parts_.eager_size; }

  Leg with_handshake(Leg proxy) const {
    if (!is_eager()) proxy.per_message += parts_.rendezvous_request;
    return proxy;
  }

  void transmit() {
    const Time now = clock_.at();
    Finish sent{std::max(now, previous_end_) + size_ * parts_.fastest, parts_.slowest_part};
    // An empty message is one packet, which the NIC slips in between other connections' data.
    const bool empty = size_ == Bytes();
    if (!empty) cross(now, sent);
    previous_end_ = sent.at;
    if (parts_.own_rate != nullptr) parts_.own_rate->reserve(now, size_ * parts_.fastest);

    Stamp on_the_wire;
    on_the_wire.follow(clock_, sent.at - now, sent.limit);
    const bool eager = is_eager();
    const Time landing = parts_.fabric.latency + (eager ? Time() : parts_.rendezvous);
    Stamp landed;
    landed.follow(on_the_wire, landing, Limit::latency);
    // A receive is posted ahead of its data, so it takes time that the proxy had to spare, if it had any.
    const Time request = with_handshake(parts_.receiving_proxy).per_message;
    const Time noticed = parts_.receiving_proxy.resource->reserve(now - request, request);
    if (noticed > landed.at()) landed.follow(clock_, noticed - now, Limit::proxy_thread);
    parts_.inbox->post(next_, landed, parts_.delivery + (empty ? Time() : parts_.flush), {size_});
    parts_.outbox->release(next_++, on_the_wire,
                           (eager ? Time() : landing + parts_.fabric.latency) + parts_.completion);
  }

  /// `sent` comes as the earliest end that the connection's own order allows.
  void cross(Time now, Finish& sent) {
    Finish crossed{now, Limit::nic};
    crossed.include(parts_.wire, now, size_);
    if (parts_.split) {
      for (const Route& route : parts_.fabric.routes)
        crossed.include(route, now, ceil_div(size_, std::ssize(parts_.fabric.routes)));
    } else {
      crossed.include(parts_.fabric.of_flow(messages_++), now, size_);
    }
    // To wait behind a message that the fabric holds up is to wait for the fabric.
    if (held_until_ > now && (sent.at > crossed.at || crossed.limit == Limit::fabric))
      sent.limit = Limit::fabric;
    if (crossed.at > sent.at && crossed.limit == Limit::fabric) held_until_ = crossed.at;
    sent.include(crossed.at, crossed.limit);
  }

  Parts parts_;
  Stamp clock_;
  Time previous_end_;
  Time held_until_;  // by the fabric
  Bytes size_;
  std::int64_t next_ = 0;
  std::int64_t messages_ = 0;  // that were not empty
  bool posted_ = false;        // the sending proxy has had its turn with the next message
};

}  // namespace

Ends connect_rdma(Wiring& wiring, const Connection& connection, const Hop& hop) {
  Hardware& hardware = wiring.hardware();
  const CostProfile& costs = wiring.costs();
  const Plan& plan = wiring.system().plan();
  const NetworkCosts& network = costs.network(plan.network_kind());
  NetworkEnds staged = stage_for_network(wiring, connection, hop);
  const double load = wire_factor(connection.protocol);
  const bool simple = connection.protocol == Protocol::simple;

  RdmaConnection::Parts parts{staged.ends.sender.fifo, staged.ends.receiver.fifo};
  parts.sending_proxy = {&hardware.proxy_of(staged.sending_proxy),
                         flag_check_pace(wiring, connection, staged.source) * load,
                         proxy_time_per_request(wiring, Side::sender)};
  parts.receiving_proxy = {
      &hardware.proxy_of(connection.to), {}, proxy_time_per_request(wiring, Side::receiver)};
  parts.wire = route_over_network(wiring, staged, hop, load, network.efficiency, network.message_gap);
  // TCPXO's requests take its flows in turn, and each flow has that rate.
  const int flows = plan.network_kind() == NetworkKind::tcpxo ? plan.settings().tcpxo_flows : 1;
  parts.slowest_part = plan.network_kind() == NetworkKind::tcpxo ? Limit::tcp_flow : Limit::channel;
  const Limit own_kind = parts.slowest_part;
  const Rate own_rate = network.connection_rate * flows * wiring.system().speed_of(own_kind);
  parts.fastest = Pace(own_rate) * load;
  const bool verbs = uses_verbs(plan.network_kind());
  parts.fabric = route_over_fabric(wiring, connection, staged, hop, load, network.efficiency,
                                   verbs ? plan.settings().ib_queue_pairs : flows);
  parts.split = verbs && plan.settings().ib_split_data.value_or(plan.settings().release.version.minor < 20);
  for (const Leg& leg : parts.wire) {
    if (leg.pace < parts.fastest) continue;
    parts.fastest = leg.pace;
    parts.slowest_part = leg.resource->kind();
  }
  if (parts.slowest_part == own_kind)
    parts.own_rate = &hardware.add(own_kind, to_bit_string(own_rate) + " a network connection");
  if (network.eager_size > Bytes()) {
    parts.eager_size = network.eager_size.scaled(1 / load);
  } else {
    // Verbs announce each free slot to the sender over the wire.
    staged.ends.receiver.latency += parts.fabric.latency;
  }

  if (staged.ends.sender.pooled) parts.opening = costs.host.p2p_setup;
  parts.completion = network.completion;
  parts.rendezvous = network.rendezvous;
  parts.rendezvous_request = network.rendezvous_request.scaled(wiring.folding().channel_weight());
  // LL and LL128 receivers see the flags as the data lands; Simple waits for its proxy.
  parts.delivery =
      (simple ? network.completion : Time()) + (hop.receive.gdr ? Time() : costs.pcie.host_access);
  parts.flush = simple && hop.flush ? network.flush : Time();
  wiring.add_process<RdmaConnection>(std::move(parts));
  return std::move(staged.ends);
}

}  // namespace collsim::inline timing
