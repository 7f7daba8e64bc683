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

/// Waits for the CPU's copy to have crossed the host's memory.
void wait_for_memory(Stamp& clock, const Transfer& copy) {
  if (copy.finish().at > clock.at()) clock.move_to(copy.finish().at, copy.finish().limit);
}

/// Copies requests into the kernel, which sends their first bytes at once.
class TcpSender final : public Process {
 public:
  /// `sockets` has the limit of each data socket, or of the control socket if there are none.
  TcpSender(EventLoop& loop, Fifo& outbox, Fifo& to_send, TcpConnection tcp, SocketHost host,
            std::vector<Demand> sockets)
      : Process(loop),
        outbox_(outbox),
        to_send_(to_send),
        tcp_(std::move(tcp)),
        host_(std::move(host)),
        sockets_(std::move(sockets)) {}

  void wake() override {
    const Message* message = outbox_.message(next_, *this);
    const Stamp* room = message != nullptr ? tcp_.in_kernel->credit(next_, false, *this) : nullptr;
    if (room == nullptr) return;
    clock_.wait_for(message->arrival);
    clock_.wait_for(*room);
    envelope_ = *message;
    resume_at(clock_.at());
  }

  void resume() override {
    if (!copying_) {
      begin_request();
      if (copy_.crosses_links()) return copy_.await();
    }
    if (!copy_.has_ended()) return;
    end_request();
    wake();
  }

 private:
  void begin_request() {
    const Bytes size = envelope_.size.scaled(tcp_.load);
    const auto tasks = tcp_.striping.cut(size);
    const Time own_copy = host_.post(clock_, size, tasks);
    copied_ = clock_;
    host_.work(copied_, tasks);
    copy_.start({now(), Limit::host_memory});
    copy_.cross(host_.memory(), size);
    copying_ = true;

    Stamp announced;
    announced.follow(clock_, Time() - own_copy, Limit::proxy_thread);
    accepted_ = {copied_.at(), tasks.empty() ? Limit::proxy_thread : Limit::socket_thread};
    const auto send = [&](const Demand& socket, Bytes part) {
      accepted_.include(socket.resource->reserve(announced.at(), socket.of(part)), socket.resource->kind());
    };
    if (tasks.empty()) send(sockets_[0], size);
    for (const Striping::Task& task : tasks) send(sockets_[task.socket], task.size);
    to_send_.begin(next_, announced, {}, envelope_);
    tcp_.in_kernel->begin(next_, announced, tcp_.latency, envelope_);
  }

  void end_request() {
    copying_ = false;
    wait_for_memory(copied_, copy_);
    accepted_.include(copied_.at(), copy_.finish().limit);
    Stamp accepted;
    accepted.follow(copied_, accepted_.at - copied_.at(), accepted_.limit);
    to_send_.complete(next_, accepted, {}, accepted_.limit);

    if (!tcp_.overlaps) clock_ = copied_;
    wait_for_memory(clock_, copy_);
    freed_.wait_for(copied_);  // Slots are freed in order.
    if (!tcp_.zero_copy) outbox_.release(next_, freed_, tcp_.completion);
    ++next_;
  }

  Fifo& outbox_;
  Fifo& to_send_;
  TcpConnection tcp_;
  SocketHost host_;
  std::vector<Demand> sockets_;
  Stamp clock_;
  Stamp copied_;
  Stamp freed_;
  Finish accepted_{};  // by the sockets, which windows and caps hold back
  Transfer copy_{*this};
  Envelope envelope_;
  std::int64_t next_ = 0;
  bool copying_ = false;
};

class TcpWire final : public Carrier {
 public:
  TcpWire(Fifo& outbox, TcpConnection tcp, Route nics, FabricRoutes fabric)
      : outbox_(outbox), tcp_(std::move(tcp)), nics_(std::move(nics)), fabric_(std::move(fabric)) {}

  void send(std::int64_t /*number*/, const Envelope& envelope, const Stamp& clock,
            Transfer& transfer) override {
    const Bytes size = envelope.size.scaled(tcp_.load);
    transfer.start({clock.at(), Limit::nic});
    if (size == Bytes()) return;
    transfer.cross(nics_, size);
    const auto tasks = tcp_.striping.cut(size);
    if (tasks.empty() || fabric_.routes.size() < 2) return transfer.cross(fabric_.of_flow(0), size);
    for (const Striping::Task& task : tasks) transfer.cross(fabric_.of_flow(task.socket), task.size);
  }

  void sent(std::int64_t number, const Envelope& envelope, const Stamp& stamp, Limit paced_by) override {
    tcp_.in_kernel->complete(number, stamp, tcp_.latency, paced_by);
    if (!tcp_.zero_copy) return;
    const bool copied = tcp_.striping.is_inline(envelope.size.scaled(tcp_.load));
    outbox_.release(number, stamp, (copied ? Time() : tcp_.latency * 2) + tcp_.completion);
  }

 private:
  Fifo& outbox_;
  TcpConnection tcp_;
  Route nics_;
  FabricRoutes fabric_;
};

/// Starts on a request as its first bytes come.
class TcpReceiver final : public Process {
 public:
  TcpReceiver(EventLoop& loop, Fifo& inbox, TcpConnection tcp, SocketHost host, Time delivery)
      : Process(loop), inbox_(inbox), tcp_(std::move(tcp)), host_(std::move(host)), delivery_(delivery) {}

  void wake() override {
    if (reading_) {
      if (tcp_.in_kernel->message(next_, *this) != nullptr) copy_.await();
      return;
    }
    message_ = tcp_.in_kernel->head(next_, *this);
    const Stamp* slot = message_ != nullptr ? inbox_.credit(next_, message_->opens_call, *this) : nullptr;
    if (slot == nullptr) return;
    message_->wait_for_head(clock_);
    clock_.wait_for(*slot);
    resume_at(clock_.at());
  }

  void resume() override {
    if (!reading_) {
      begin_request();
    } else if (copy_.has_ended()) {
      end_request();
    } else {
      return;
    }
    wake();
  }

 private:
  Bytes size() const { return message_->size.scaled(tcp_.load); }

  void begin_request() {
    tasks_ = tcp_.striping.cut(size());
    host_.post(clock_, size(), tasks_);
    read_ = clock_;
    host_.work(read_, tasks_);
    host_.spin_until(tasks_, Time::never());
    copy_.start({now(), Limit::host_memory});
    copy_.cross(host_.memory(), size());
    reading_ = true;
  }

  void end_request() {
    reading_ = false;
    host_.spin_until(tasks_, message_->arrival.at());
    wait_for_memory(read_, copy_);
    Stamp last_byte;
    last_byte.follow(message_->arrival, host_.last_copy(tasks_.empty() ? size() : tasks_.back().size),
                     Limit::latency);
    read_.wait_for(last_byte);
    delivered_.wait_for(read_);  // Requests complete in order.

    if (!tcp_.overlaps) {
      clock_ = delivered_;
    } else if (clock_.at() < now()) {
      clock_.follow(delivered_, now() - delivered_.at(),
                    message_->paced_by);  // The next one's bytes come after these.
    }
    inbox_.post(next_, delivered_, delivery_, {message_->size});
    tcp_.in_kernel->release(next_++, delivered_, tcp_.latency);
  }

  Fifo& inbox_;
  TcpConnection tcp_;
  SocketHost host_;
  Time delivery_;
  Stamp clock_;
  Stamp read_;
  Stamp delivered_;
  Transfer copy_{*this};
  const Message* message_ = nullptr;
  std::span<const Striping::Task> tasks_;
  std::int64_t next_ = 0;
  bool reading_ = false;
};

/// What the three processes above spend on a request, with the sockets' turns evened out.
struct TcpPassage {
  TcpConnection tcp;
  SocketHost sender;
  SocketHost receiver;
  std::vector<Demand> sockets;
  Route nics;
  FabricUse fabric;
  Time delivery;

  Passage operator()(Bytes payload) {
    const Bytes size = payload.scaled(tcp.load);
    const auto tasks = tcp.striping.cut(size);
    const Bytes piece = tasks.empty() ? size : tasks.front().size;
    const int trips = tcp.zero_copy && !tasks.empty() ? 2 : 0;
    Passage way{.route = size == Bytes() ? Route() : nics,
                .size = size,
                .delivery = tcp.latency + receiver.last_copy(piece) + delivery,
                .release = tcp.latency * trips + tcp.completion,
                .fabric = fabric,
                .release_trips = trips};
    way.fabric.split = tasks.size() > 1;
    for (const SocketHost* host : {&sender, &receiver}) {
      const Finish copied = host->list_chores(size, tasks, way.beside);
      way.least.include(copied.at, copied.limit);
      way.route.insert(way.route.end(), host->memory().begin(), host->memory().end());
    }
    if (!tcp.overlaps) way.occupancy = way.least.at;
    way.least.include(sockets[0].of(piece), sockets[0].resource->kind());
    way.beside.push_back(
        {sockets[0].resource, sockets[0].of(size) / (tasks.empty() ? 1 : std::ssize(sockets))});
    return way;
  }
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
  Route nics =
      system.cluster().loopback ? Route() : route_over_network(wiring, staged, hop, 1, efficiency, {});
  FabricRoutes fabric =
      route_over_fabric(wiring, connection, hop, 1, efficiency, flows_a_connection(system.plan()));

  const Time latency = fabric.latency;
  const FlowLimit limit = flow_limit(path, system.plan().settings(), std::max(latency * 2, 1_us),
                                     system.speed_of(Limit::tcp_flow));
  std::vector<Demand> flows;
  while (std::ssize(flows) < std::max(sockets.sockets, 1)) {
    flows.push_back({&hardware.add(limit.kind, limit.reason), Pace(limit.rate)});
  }

  // What the flows' windows hold is charged to the flows, so this only keeps a sender from running ahead for
  // ever.
  const int requests = std::max(connection.window, 2 * buffer_slots);
  Fifo& in_kernel = wiring.add_queue(requests);
  Fifo& to_send = wiring.add_queue(requests);
  const TcpConnection tcp{
      &in_kernel, {sockets, tcpx},    wire_factor(connection.protocol),
      latency,    network.completion, tcpx || (system.job().overlap_requests && sockets.threads > 0),
      tcpx};
  Fifo& outbox = *staged.ends.sender.fifo;
  const SocketHost sender(wiring, connection, Side::sender, staged.sending_proxy, staged.source, out);
  const SocketHost receiver(wiring, connection, Side::receiver, connection.to, staged.destination, in);
  const Time delivery = network.completion + (tcpx ? Time() : wiring.costs().pcie.host_access);
  wiring.describe(connection, TcpPassage{tcp, sender, receiver, flows, nics, fabric.use, delivery});

  wiring.add_process<TcpSender>(outbox, to_send, tcp, sender, std::move(flows));
  const std::int64_t at_once = tcp.overlaps ? std::max<std::int64_t>(std::ssize(fabric.routes), 1) : 1;
  add_flows(wiring, std::make_shared<TcpWire>(outbox, tcp, std::move(nics), std::move(fabric)), to_send,
            at_once);
  wiring.add_process<TcpReceiver>(*staged.ends.receiver.fifo, tcp, receiver, delivery);
  return std::move(staged.ends);
}

}  // namespace collsim::inline timing
