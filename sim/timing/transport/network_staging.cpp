#include <algorithm>
#include <cmath>

#include "model/hardware/fabric.hpp"
#include "sim/timing/gpu/lane_costs.hpp"
#include "sim/timing/transport/transports.hpp"

namespace collsim::inline timing {
namespace {

Time time_for_proxy_flags(Wiring& wiring, int rank) {
  const Place gpu = wiring.hardware().gpu_of(rank);
  const bool has_c2c = std::ranges::any_of(
      wiring.system().cluster().machine_at(gpu.machine).links,
      [&](const Link& link) { return link.kind == LinkKind::c2c && link.a == gpu.device; });
  return has_c2c ? wiring.costs().host.c2c_proxy_flags : wiring.costs().host.proxy_flags;
}

}  // namespace

NetworkEnds stage_for_network(Wiring& wiring, const Connection& connection, const Hop& hop) {
  Hardware& hardware = wiring.hardware();
  const GpuCosts& gpu = hardware.gpu_costs(connection.from);
  const int proxy = hop.relay.value_or(connection.from);
  NetworkEnds staged{{}, hardware.gpu_of(proxy), hardware.gpu_of(connection.to), proxy};
  End& sender = staged.ends.sender;
  End& receiver = staged.ends.receiver;

  // The proxy checks the flags of LL lines before it sends them, so those are in host memory even with
  // GPUDirect.
  const NetworkKind kind = wiring.system().plan().network_kind();
  const bool gpu_memory_only = kind == NetworkKind::tcpx || kind == NetworkKind::tcpxo;
  if (!hop.send.gdr || (connection.protocol == Protocol::ll && !gpu_memory_only)) {
    staged.source = hardware.cpu_of(staged.source);
    const Place own_cpu = hardware.cpu_of(hardware.gpu_of(connection.from));
    if (hardware.device(own_cpu).host != hardware.device(staged.source).host) staged.source = own_cpu;
    sender = host_buffer_end(wiring, connection, staged.source, Side::sender);
  } else if (hop.relay) {
    hardware.cross_nvlink(sender.route, hardware.gpu_of(connection.from), staged.source,
                          wire_factor(connection.protocol), nvlink_efficiency(gpu, connection.protocol));
  }
  const Collective collective = wiring.schedule().call().collective;
  const auto wait_of_proxy = [&](int rank) {
    return is_moe(collective) ? Time() : hardware.crowding_of(rank).wait;
  };
  sender.latency = gpu.of(connection.protocol).hop + wait_of_proxy(proxy);
  // A peer sees each line as it lands, but a proxy is told only after the step's barrier and fence.
  if (polls_ahead(wiring.schedule().choice())) sender.latency += gpu.of(connection.protocol).slice;
  sender.pooled =
      wiring.schedule().choice().algorithm == Algorithm::p2p && collective != Collective::transfer;
  sender.fifo = &wiring.add_fifo(connection.window);
  sender.fifo->join(Side::receiver);

  if (!hop.receive.gdr) {
    staged.destination = hardware.cpu_of(staged.destination);
    receiver = host_buffer_end(wiring, connection, staged.destination, Side::receiver);
  }
  receiver.latency = gpu.of(Protocol::ll).hop + wait_of_proxy(connection.to);
  receiver.fifo = &wiring.add_fifo(connection.window);
  receiver.fifo->join(Side::sender);
  if (connection.protocol == Protocol::simple && wiring.system().job().executor == Executor::nccl &&
      !is_moe(collective)) {
    sender.far_flags = time_for_proxy_flags(wiring, connection.from);
    receiver.far_flags = time_for_proxy_flags(wiring, connection.to);
  }
  return staged;
}

void cross_nic(Route& route, Wiring& wiring, const NetworkEnds& staged, const Hop& hop, Side side,
               double load, double efficiency, Time per_message) {
  const bool sends = side == Side::sender;
  const std::vector<DeviceId>& ports = (sends ? hop.send : hop.receive).ports;
  const Place buffer = sends ? staged.source : staged.destination;
  const double part = load / static_cast<double>(ports.size());
  for (const DeviceId id : ports) {
    const Place port{buffer.machine, id};
    const std::size_t first = route.size();
    if (sends) wiring.hardware().cross_host(route, buffer, port, part);
    wiring.hardware().cross_port(route, port, sends, part, efficiency, per_message);
    const Leg cable = route.back();
    if (!sends) wiring.hardware().cross_host(route, port, buffer, part);
    for (const Leg& leg : std::span(route).subspan(first)) {
      if (leg.pace < cable.pace) leg.link->users().note_behind(*cable.link);
    }
  }
}

Route route_over_network(Wiring& wiring, const NetworkEnds& staged, const Hop& hop, double load,
                         double efficiency, Time per_message) {
  constexpr int usual_legs = 8;
  Route route;
  route.reserve(usual_legs);
  for (const Side side : {Side::sender, Side::receiver})
    cross_nic(route, wiring, staged, hop, side, load, efficiency, per_message);
  return route;
}

void add_flows(Wiring& wiring, const std::shared_ptr<Carrier>& wire, Fifo& queue, std::int64_t count) {
  for (int flow = 0; flow < count; ++flow)
    wiring.add_process<Flow>(wire, queue, flow, static_cast<int>(count));
}

Time one_way_latency(const System& system) {
  const std::optional<Time>& round_trip = system.cluster().network.round_trip;
  const Time typical = round_trip ? (*round_trip / 2).scaled(1 / system.speed_of(Limit::latency))
                                  : system.costs().network(system.plan().network_kind()).latency;
  // A step waits for the latest of its hops. If their delays have an exponential tail, the largest grows by
  // the same amount with each doubling. Measured jobs show none of that up to this size.
  constexpr double quiet_nodes = 64;
  const double nodes = 1.0 * system.layout().machines * system.cluster().nodes_per_machine;
  return typical + system.costs().fabric.jitter.scaled(std::max(0.0, std::log2(nodes / quiet_nodes)));
}

int flows_a_connection(const Plan& plan) {
  if (plan.sockets()) return std::max(plan.sockets()->sockets, 1);
  if (uses_verbs(plan.network_kind())) return plan.settings().ib_queue_pairs;
  return plan.network_kind() == NetworkKind::tcpxo ? plan.settings().tcpxo_flows : 1;
}

FabricRoutes route_over_fabric(Wiring& wiring, const Connection& connection, const Hop& hop, double load,
                               double efficiency, int flows) {
  const Cluster& cluster = wiring.system().cluster();
  FabricRoutes found{{}, one_way_latency(wiring.system())};
  if (!cluster.fabric) return found;

  found.routes.resize(cluster.fabric->routing() == Routing::ecmp ? flows : 1);
  FabricUse& use = found.use = {load, efficiency, static_cast<int>(found.routes.size())};
  Hardware& hardware = wiring.hardware();
  for_each_flow(wiring.system().group(), connection.channel, hardware.gpu_of(connection.from),
                hardware.gpu_of(connection.to), hop, use.flows,
                [&](int flow, Place out, Place in, std::uint64_t hash) {
                  const Time detour = hardware.cross_fabric(found.routes[flow], out, in,
                                                            load * share_of_port_pair(hop), efficiency, hash);
                  use.detour = std::max(use.detour, detour);
                });
  if (std::ranges::all_of(found.routes, [](const Route& route) { return route.empty(); })) found.routes = {};
  found.latency += use.detour;
  return found;
}

Time proxy_time_per_request(const Wiring& wiring, Side side) {
  const Call& call = wiring.schedule().call();
  const bool consumes = side == Side::receiver && call.collective == Collective::transfer;
  const Time request = wiring.costs().network(wiring.system().plan().network_kind()).request;
  return request + (consumes
                        ? call.transfer.serial_cost.scaled(1 / wiring.system().speed_of(Limit::proxy_thread))
                        : Time());
}

Pace flag_check_pace(Wiring& wiring, const Connection& connection, Place buffer) {
  if (connection.protocol == Protocol::simple || !wiring.hardware().device(buffer).is<Cpu>()) return {};
  // A line of LL128 is 128 B with one flag; LL has sixteen flags in as many bytes.
  return Pace(wiring.costs().host.flag_check_rate) * (connection.protocol == Protocol::ll ? 1 : 1.0 / 16);
}

}  // namespace collsim::inline timing
