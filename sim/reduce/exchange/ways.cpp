#include "sim/reduce/exchange/ways.hpp"

#include <algorithm>

#include "model/schedule/p2p_messages.hpp"
#include "sim/timing/fabric_links.hpp"

namespace collsim::inline reduce {
namespace {

/// The same call between two ranks, so that a schedule of it takes no time to make.
Call between_two_ranks(const Problem& problem) {
  Call call = problem.call;
  if (has_blocks(call.collective)) call.size = call.block(problem.layout.ranks()) * 2;
  return call;
}

/// Of one warp.
Lane lane_of(const Choice& choice, const Connection& connection, const Hop& hop, Side side) {
  if (connection.from == connection.to)
    return {.protocol = Protocol::simple, .warps = 1, .duty = Duty::own_copy};
  return {.protocol = connection.protocol,
          .warps = 1,
          .duty = duty_in_message(choice, connection.protocol, hop.transport == Transport::net,
                                  side == Side::sender)};
}

}  // namespace

WayEnd::OneConnection::OneConnection(const Problem& problem, const Connection& connection)
    : Schedule(between_two_ranks(problem), problem.choice, 2) {
  if (connection.from != connection.to) add(connection);
}

WayEnd::WayEnd(Hardware& hardware, const Problem& problem, const Connection& connection, const Hop& hop,
               Side side)
    : side_(side),
      schedule_(problem, connection),
      wiring_(hardware, schedule_),
      lane_(schedule_, lane_of(problem.choice, connection, hop, side),
            hardware.gpu_costs(side == Side::sender ? connection.from : connection.to), Executor::nccl) {
  if (connection.from == connection.to) return;
  const int rank = side == Side::sender ? connection.from : connection.to;
  const int machine = hardware.gpu_of(rank).machine;
  const bool is_charged = side == Side::sender || machine != hardware.gpu_of(connection.from).machine;
  for (const Side of : {Side::sender, Side::receiver}) {
    const End end = wiring_.take_end(0, rank, of);
    if (is_charged) charge(end.route, machine, 1);
    if (of != side) continue;
    terms_ = end;
    for (const Leg& leg : end.route) terms_.fastest = std::max(terms_.fastest, leg.pace);
  }
  if (hop.transport != Transport::net) return;

  constexpr Bytes any_chunk = 60_KiB;
  const Passage passage = wiring_.passage(0, any_chunk);
  const double bytes = ratio(passage.size, any_chunk);
  if (is_charged) charge(passage.route, machine, bytes);
  network_.proxy = side == Side::sender ? hop.relay.value_or(rank) - rank : 0;
  network_.fabric = passage.fabric;
  network_.fabric.load *= bytes;
  network_.credit_trips = passage.credit_trips;
  if (side == Side::receiver) terms_.latency -= passage.fabric.detour * passage.credit_trips;
  const System& system = hardware.system();
  for (const DeviceId port : (side == Side::sender ? hop.send : hop.receive).ports) {
    const auto [node, rail] = system.endpoint_of(machine, port);
    network_.ports.push_back({node - machine * system.cluster().nodes_per_machine, rail});
  }
}

/// `bytes` are on the route for each byte of a message.
void WayEnd::charge(const Route& route, int machine, double bytes) {
  for (const Leg& leg : route) {
    if (const std::optional<int> place = wiring_.hardware().place_of(*leg.link, machine))
      charges_.push_back({*place, leg.pace * bytes, leg.per_message, leg.load * bytes});
  }
}

const ChunkCosts& WayEnd::costs_of(Bytes chunk) {
  const auto [entry, is_new] = chunk_costs_.try_emplace(chunk.count());
  ChunkCosts& costs = entry->second;
  if (!is_new) return costs;
  const Passage passage = wiring_.passage(0, chunk);
  costs = {.proxy = side_ == Side::sender ? passage.posting.work : Time(),
           .on_wire = passage.least.at,
           .apart = {passage.occupancy, passage.least.limit},
           .delivery = passage.delivery - passage.fabric.detour,
           .release = passage.release - passage.fabric.detour * passage.release_trips,
           .release_trips = passage.release_trips};
  for (const Charge& charge : charges_)
    costs.on_wire = std::max({costs.on_wire, charge.per_chunk, chunk * charge.pace});

  const Resource* receiving_proxy = &wiring_.hardware().proxy_of(schedule_.connections()[0].to);
  Side of = Side::sender;
  for (const auto& [thread, work] : passage.beside) {
    if (thread == receiving_proxy) of = Side::receiver;
    if (thread->kind() == Limit::proxy_thread || thread->kind() == Limit::cpu_cores) {
      if (of == side_) (thread->kind() == Limit::cpu_cores ? costs.cores : costs.proxy) += work;
    } else {
      costs.apart.include(work, thread->kind());  // The connection has this one to itself.
    }
  }
  return costs;
}

Time distance_that_matters(const System& system, int from_machine, int to_machine) {
  return system.plan().sockets() ? cable_latency(system.cluster(), from_machine, to_machine) : Time();
}

Way Ways::between(int from, int to, int channel, Protocol protocol) {
  const System& system = hardware_.system();
  const Plan& plan = system.plan();
  const Hop hop =
      from == to ? Hop{Transport::nvlink} : plan.hop(problem_.choice.algorithm, channel, from, to);
  const auto end_at = [&](Side side) {
    const bool sends = side == Side::sender;
    const Place own = hardware_.gpu_of(sends ? from : to);
    const Place peer = hardware_.gpu_of(sends ? to : from);
    std::vector<DeviceId> others{plan.gpu_of(sends ? hop.relay.value_or(from) : to)};
    if (peer.machine == own.machine) others.push_back(peer.device);
    const NetEnd& nic = sends ? hop.send : hop.receive;
    const Key key{side,
                  protocol,
                  system.cluster().type_of(own.machine),
                  own.device,
                  others,
                  nic.ports,
                  nic.gdr,
                  distance_that_matters(system, own.machine, peer.machine)};
    const Connection connection{Connection::Kind::direct, protocol, channel, from, to, 1};
    return &ends_.try_emplace(key, hardware_, problem_, connection, hop, side).first->second;
  };
  return {end_at(Side::sender), end_at(Side::receiver)};
}

}  // namespace collsim::inline reduce
