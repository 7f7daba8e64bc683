#include "sim/transport/wiring.hpp"

#include "sim/transport/transports.hpp"

namespace collsim {

Wiring::Wiring(Hardware& hardware, EventLoop& loop, const Schedule& schedule)
    : hardware_(hardware), loop_(loop), schedule_(schedule), network_buffers_(schedule.connections().size()) {
  ends_.reserve(schedule.connections().size());
  for (const Connection& connection : schedule.connections()) ends_.push_back(connect(connection));
  for (const auto& process : processes_) process->wake();
}

Ends Wiring::connect(const Connection& connection) {
  if (connection.crosses_nvswitch()) {
    crosses_network_.push_back(false);
    Fifo* fifo = &add_fifo(connection.window);
    return {{fifo}, {fifo}};
  }
  const Hop hop =
      system().plan().hop(schedule_.choice().algorithm, connection.channel, connection.from, connection.to);
  crosses_network_.push_back(hop.transport == Transport::net);
  if (connection.kind == Connection::Kind::sharp) {
    Fifo*& rail = rails_[{connection.channel, connection.rail}];
    if (rail == nullptr) rail = &add_fifo(connection.window);
    return connect_sharp(*this, connection, hop, *rail);
  }
  switch (hop.transport) {
    case Transport::nvlink:
    case Transport::pcie: return connect_peers(*this, connection, hop);
    case Transport::shm: return connect_through_host(*this, connection, hop);
    case Transport::net: break;
  }
  return system().plan().sockets() ? connect_tcp(*this, connection, hop)
                                   : connect_rdma(*this, connection, hop);
}

Fifo& Wiring::network_buffer(const Connection& connection, Side side) {
  const bool borrowed =
      connection.twin && !schedule_.folding().keeps(side == Side::sender ? connection.from : connection.to);
  const std::ptrdiff_t owner = borrowed ? *connection.twin : &connection - schedule_.connections().data();
  Fifo*& buffer = network_buffers_[owner][static_cast<std::size_t>(side)];
  if (buffer == nullptr) buffer = &add_fifo(connection.window);
  return *buffer;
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

}  // namespace collsim
