#include <fmt/core.h>

#include <cmath>

#include "model/base/unit_text.hpp"
#include "sim/timing/transport/socket_host.hpp"
#include "sim/timing/transport/transports.hpp"

namespace collsim::inline timing {
namespace {

/// What both ends of a connection know.
struct TcpConnection {
  Fifo* in_kernel;  // requests that are sent and not yet read
  Striping striping;
  double load;  // wire bytes for each byte of payload
  Time latency;
  Time completion;
  /// Socket polls only its oldest request, so it moves one at a time. TCPX's overlap.
  bool overlaps;
  /// The NIC reads NCCL's buffer itself, so a slot is free only once the peer has acknowledged it.
  bool zero_copy;
};

class TcpSender final : public Process {
 public:
  /// `flows` has the control socket alone if there are no data sockets.
  TcpSender(EventLoop& loop, Fifo& outbox, TcpConnection tcp, SocketHost host, Route wire, Route flows,
            FabricRoutes fabric)
      : Process(loop),
        outbox_(outbox),
        tcp_(std::move(tcp)),
        host_(std::move(host)),
        wire_(std::move(wire)),
        flows_(std::move(flows)),
        fabric_(std::move(fabric)) {}

  void wake() override {
    const Message* message = outbox_.message(next_, *this);
    const Stamp* room = message != nullptr ? tcp_.in_kernel->credit(next_, false, *this) : nullptr;
    if (room == nullptr) return;
    clock_.wait_for(message->arrival);
    clock_.wait_for(*room);
    envelope_ = {message->size, {}, Limit::latency, message->opens_call};
    resume_at(clock_.at());
  }

  void resume() override {
    const Time now = clock_.at();
    const Bytes size = envelope_.size.scaled(tcp_.load);
    const auto tasks = tcp_.striping.cut(size);
    const Time own_copy = host_.post(clock_, size, tasks);
    const Time announced = clock_.at() - own_copy;
    Stamp copied = clock_;
    host_.work(copied, tasks, {});

    Finish sent{copied.at(), tasks.empty() ? Limit::proxy_thread : Limit::socket_thread};
    if (size > Bytes()) sent.include(wire_, now, size);
    const auto send = [&](int socket, Bytes part) {
      sent.include(std::span(flows_).subspan(socket, 1), announced, part);
      if (part > Bytes()) sent.include(fabric_.of_flow(socket), now, part);
    };
    if (tasks.empty()) send(0, size);
    for (const Striping::Task& task : tasks) send(task.socket, task.size);
    Stamp on_the_wire;
    on_the_wire.follow(copied, sent.at - copied.at(), sent.limit);
    envelope_.head_start = sent.at - announced;
    envelope_.paced_by = sent.limit;
    tcp_.in_kernel->post(next_, on_the_wire, tcp_.latency, envelope_);

    if (!tcp_.overlaps) clock_ = copied;
    freed_.wait_for(tcp_.zero_copy ? on_the_wire : copied);  // Slots are freed in order.
    const Time acknowledgement = tcp_.zero_copy && !tasks.empty() ? tcp_.latency * 2 : Time();
    outbox_.release(next_++, freed_, acknowledgement + tcp_.completion);
    wake();
  }

 private:
  Fifo& outbox_;
  TcpConnection tcp_;
  SocketHost host_;
  Route wire_;
  Route flows_;
  FabricRoutes fabric_;
  Stamp clock_;
  Stamp freed_;
  Envelope envelope_;
  std::int64_t next_ = 0;
};

class TcpReceiver final : public Process {
 public:
  TcpReceiver(EventLoop& loop, Fifo& inbox, TcpConnection tcp, SocketHost host, Time delivery)
      : Process(loop), inbox_(inbox), tcp_(std::move(tcp)), host_(std::move(host)), delivery_(delivery) {}

  void wake() override {
    message_ = tcp_.in_kernel->message(next_, *this);
    const Stamp* slot = message_ != nullptr ? inbox_.credit(next_, message_->opens_call, *this) : nullptr;
    if (slot == nullptr) return;
    message_->wait_for_head(clock_);
    clock_.wait_for(*slot);
    resume_at(clock_.at());
  }

  void resume() override {
    const Bytes payload = message_->size;
    const Bytes size = payload.scaled(tcp_.load);
    const auto tasks = tcp_.striping.cut(size);
    host_.post(clock_, size, tasks);
    Stamp done = clock_;
    host_.work(done, tasks, message_->arrival.at());
    Stamp last_byte;
    last_byte.follow(message_->arrival, host_.last_copy(tasks.empty() ? size : tasks.back().size),
                     Limit::latency);
    done.wait_for(last_byte);
    delivered_.wait_for(done);  // Requests complete in order.
    if (!tcp_.overlaps) clock_ = delivered_;
    inbox_.post(next_, delivered_, delivery_, {payload});
    tcp_.in_kernel->release(next_++, delivered_, tcp_.latency);
    wake();
  }

 private:
  Fifo& inbox_;
  TcpConnection tcp_;
  SocketHost host_;
  Time delivery_;
  Stamp clock_;
  Stamp delivered_;
  const Message* message_ = nullptr;
  std::int64_t next_ = 0;
};

/// The most that one flow carries, and why.
struct FlowLimit {
  Rate rate;
  Limit kind;
  std::string reason;
};

/// `speed` raises the lowest of the limits, as far as the next.
FlowLimit flow_limit(const TcpPath& path, const Settings& settings, Time round_trip, double speed) {
  // A buffer size that is set turns autotuning off. Linux doubles it, and about half of that holds data.
  const Bytes window = std::min({path.window, settings.socket_send_buffer.value_or(path.window),
                                 settings.socket_receive_buffer.value_or(path.window)});
  std::vector<FlowLimit> limits{{window / round_trip, Limit::window,
                                 fmt::format("a TCP window of {} a round trip", to_string(window))}};
  if (path.flow_cap) {
    limits.push_back({*path.flow_cap, Limit::tcp_flow,
                      fmt::format("the cap of {} a flow", to_bit_string(*path.flow_cap))});
  }
  // Mathis, Semke, Mahdavi and Ott, 1997, for Reno-like congestion control.
  if (path.loss > 0) {
    const Rate lossy = path.segment() / round_trip * (1.22 / std::sqrt(path.loss));
    limits.push_back({lossy, Limit::tcp_flow, "packet loss"});
  }
  FlowLimit& lowest = *std::ranges::min_element(limits, {}, &FlowLimit::rate);
  lowest.rate = lowest.rate * speed;
  return *std::ranges::min_element(limits, {}, &FlowLimit::rate);
}

}  // namespace

Ends connect_tcp(Wiring& wiring, const Connection& connection, const Hop& hop) {
  Hardware& hardware = wiring.hardware();
  const System& system = wiring.system();
  const NetworkKind kind = system.plan().network_kind();
  const NetworkCosts& network = wiring.costs().network(kind);
  const SocketPlan& sockets = system.plan().sockets().value();
  const TcpPath& path = system.cluster().network.tcp;
  const bool tcpx = kind == NetworkKind::tcpx;
  if (tcpx && !(hop.send.gdr && hop.receive.gdr)) {
    throw CannotRun(
        system.cluster().where,
        fmt::format("TCPX moves only GPU memory, but between ranks {} and {} GPUDirect is off or the NIC is "
                    "too far from the GPU; for NCCL's own sockets set network.kind to tcp",
                    connection.from, connection.to));
  }

  NetworkEnds staged = stage_for_network(wiring, connection, hop);
  if (tcpx) staged.ends.receiver.extra_effort = wiring.costs().socket(kind).unpack;
  const Place out{staged.source.machine, hop.send.ports.front()};
  const Place in{staged.destination.machine, hop.receive.ports.front()};
  const double efficiency = network.efficiency * path.payload_share();
  const Route wire =
      system.cluster().loopback ? Route() : route_over_network(wiring, staged, hop, 1, efficiency, {});
  FabricRoutes fabric =
      route_over_fabric(wiring, connection, staged, hop, 1, efficiency, std::max(sockets.sockets, 1));

  const Time latency = fabric.latency;
  const FlowLimit limit = flow_limit(path, system.plan().settings(), std::max(latency * 2, 1_us),
                                     system.speed_of(Limit::tcp_flow));
  Route flows;
  while (std::ssize(flows) < std::max(sockets.sockets, 1)) {
    flows.push_back({&hardware.add(limit.kind, limit.reason), Pace(limit.rate)});
  }

  // What the flows' windows hold is charged to the flows, so this only keeps a sender from running ahead for
  // ever.
  Fifo& in_kernel = wiring.add_fifo(std::max(connection.window, 2 * buffer_slots));
  in_kernel.join(Side::sender);
  in_kernel.join(Side::receiver);
  const TcpConnection tcp{
      &in_kernel, {sockets, tcpx},    wire_factor(connection.protocol),
      latency,    network.completion, tcpx || (system.job().overlap_requests && sockets.threads > 0),
      tcpx};
  wiring.add_process<TcpSender>(
      *staged.ends.sender.fifo, tcp,
      SocketHost(wiring, connection, Side::sender, staged.sending_proxy, staged.source, out), wire, flows,
      std::move(fabric));
  wiring.add_process<TcpReceiver>(
      *staged.ends.receiver.fifo, tcp,
      SocketHost(wiring, connection, Side::receiver, connection.to, staged.destination, in),
      network.completion + (tcpx ? Time() : wiring.costs().pcie.host_access));
  return std::move(staged.ends);
}

}  // namespace collsim::inline timing
