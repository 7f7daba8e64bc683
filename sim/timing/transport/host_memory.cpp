#include "sim/timing/transport/transports.hpp"

namespace collsim::inline timing {

End host_buffer_end(Wiring& wiring, const Connection& connection, Place cpu, Side side) {
  Hardware& hardware = wiring.hardware();
  const PcieCosts& pcie = wiring.costs().pcie;
  const double load = wire_factor(connection.protocol);
  const double small_writes = connection.protocol == Protocol::ll ? pcie.ll_efficiency : 1;
  End end;
  if (wiring.system().job().executor == Executor::threads) return end;  // They work in host memory already.
  if (side == Side::sender) {
    hardware.cross_host(end.route, hardware.gpu_of(connection.from), cpu, load, small_writes);
    end.fastest = Pace(pcie.channel_write_rate) * load;
  } else {
    hardware.cross_host(end.route, cpu, hardware.gpu_of(connection.to), load, small_writes);
    end.fastest = Pace(pcie.channel_read_rate) * load;
  }
  return end;
}

Ends connect_through_host(Wiring& wiring, const Connection& connection, const Hop& /*hop*/) {
  Hardware& hardware = wiring.hardware();
  const GpuCosts& gpu = hardware.gpu_costs(connection.from);
  const Time detour = wiring.costs().pcie.hop + wiring.costs().pcie.host_access;
  const Place memory = hardware.cpu_of(hardware.gpu_of(connection.to));
  Ends ends{host_buffer_end(wiring, connection, memory, Side::sender),
            host_buffer_end(wiring, connection, memory, Side::receiver)};
  ends.sender.fifo = ends.receiver.fifo = &wiring.add_fifo(connection.window);
  ends.sender.latency = gpu.of(connection.protocol).hop + detour;
  ends.receiver.latency = gpu.of(Protocol::ll).hop + detour;
  return ends;
}

}  // namespace collsim::inline timing
