#include "sim/transport/transports.hpp"

namespace collsim {

NetworkEnds stage_for_network(Wiring& wiring, const Connection& connection, const Hop& hop) {
  Hardware& hardware = wiring.hardware();
  const GpuCosts& gpu = hardware.gpu_costs(connection.from);
  const int proxy = hop.relay.value_or(connection.from);
  NetworkEnds staged{{}, hardware.gpu_of(proxy), hardware.gpu_of(connection.to), proxy};
  End& sender = staged.ends.sender;
  End& receiver = staged.ends.receiver;

  // The proxy checks the flags of LL lines before it sends them, so those are in host memory even with
  // GPUDirect.
  if (!hop.send.gdr || connection.protocol == Protocol::ll) {
    staged.source = hardware.cpu_of(staged.source);
    const Place own_cpu = hardware.cpu_of(hardware.gpu_of(connection.from));
    if (hardware.device(own_cpu).host != hardware.device(staged.source).host) staged.source = own_cpu;
    sender = host_buffer_end(wiring, connection, staged.source, Side::sender);
  } else if (hop.relay) {
    hardware.cross_nvlink(sender.route, hardware.gpu_of(connection.from), staged.source,
                          wire_factor(connection.protocol), gpu.nvlink_efficiency);
  }
  sender.latency = gpu.of(connection.protocol).hop;
  sender.pooled = wiring.schedule().choice().algorithm == Algorithm::p2p;
  sender.fifo = &wiring.add_fifo(connection.window);
  sender.fifo->join(Side::receiver);

  if (!hop.receive.gdr) {
    staged.destination = hardware.cpu_of(staged.destination);
    receiver = host_buffer_end(wiring, connection, staged.destination, Side::receiver);
  }
  receiver.latency = gpu.of(Protocol::ll).hop;
  receiver.fifo = &wiring.add_fifo(connection.window);
  receiver.fifo->join(Side::sender);
  return staged;
}

}  // namespace collsim
