#include "sim/timing/transport/wiring.hpp"

#include <numeric>

#include "sim/timing/transport/transports.hpp"

namespace collsim::inline timing {
namespace {

/// Processes take their turns at one instant in the order in which they were made. Making a connection of
/// every machine before the next of any keeps that order the same on alike machines, so that they stay in
/// step.
std::vector<int> in_step_order(const Schedule& schedule, const Layout& layout) {
  std::vector<int> turns_so_far(layout.machines);
  std::vector<int> turn(schedule.connections().size());
  for (const Lane& lane : schedule.lanes()) {
    int& next_turn = turns_so_far[layout.machine_of(lane.rank)];
    for (const int connection : lane.outputs) turn[connection] = ++next_turn;
  }
  std::vector<int> order(turn.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int connection) { return turn[connection]; });
  return order;
}

}  // namespace

Wiring::Wiring(Hardware& hardware, const Schedule& schedule)
    : hardware_(hardware),
      schedule_(schedule),
      ends_(schedule.connections().size()),
      crosses_network_(ends_.size()),
      passages_(ends_.size()) {
  for (const int index : in_step_order(schedule, system().layout())) ends_[index] = connect(index);
  for (const auto& process : processes_) process->wake();
}

Ends Wiring::connect(int index) {
  const Connection& connection = schedule_.connections()[index];
  const bool within_gpu = connection.kind == Connection::Kind::direct && connection.from == connection.to;
  if (connection.crosses_nvswitch() || within_gpu) {
    Fifo* fifo = &add_fifo(connection.window);
    return {{{fifo}}, {{fifo}}};
  }
  const Hop hop =
      system().plan().hop(schedule_.choice().algorithm, connection.channel, connection.from, connection.to);
  crosses_network_[index] = hop.transport == Transport::net;
  if (connection.kind == Connection::Kind::sharp) {
    Fifo*& rail = rails_[{connection.channel, connection.rail}];
    if (rail == nullptr) rail = &add_fifo(connection.window);
    return connect_sharp(*this, connection, hop, *rail);
  }
  if (hop.transport == Transport::shm) return connect_through_host(*this, connection, hop);
  if (hop.transport != Transport::net) return connect_peers(*this, connection, hop);
  if (system().plan().sockets()) return connect_tcp(*this, connection, hop);
  return connect_rdma(*this, connection, hop);
}

End Wiring::take_end(int connection, int rank, Side side) {
  const Connection& described = schedule_.connections()[connection];
  End& stored = side == Side::sender ? ends_[connection].sender : ends_[connection].receiver;
  stored.fifo->join(side);
  if (!described.crosses_nvswitch()) return std::move(stored);
  End end = switch_end(*this, described, rank, side);
  end.fifo = stored.fifo;
  return end;
}

}  // namespace collsim::inline timing
