#include "model/hardware/cpu_sockets.hpp"
#include "sim/timing/transport/transports.hpp"

namespace collsim::inline timing {
namespace {

/// NCCL puts a shared buffer on its receiver's side, and Linux puts a page on the NUMA node that first
/// touches it. A thread that drives several GPUs of a socket is taken to touch all their buffers from one
/// node. That is inferred: on an EPYC split in four, three collectives all stopped at the rate of one node's
/// memory.
Place home_of_buffer(const Hardware& hardware, int receiver) {
  const System& system = hardware.system();
  const Place own = hardware.cpu_of(hardware.gpu_of(receiver));
  for (int rank = receiver - receiver % system.job().gpus_per_thread; rank < receiver; ++rank) {
    const Place other = hardware.cpu_of(hardware.gpu_of(rank));
    if (other.machine == own.machine &&
        share_socket(system.cluster().machine_at(own.machine), other.device, own.device))
      return other;
  }
  return own;
}

}  // namespace

End host_buffer_end(Wiring& wiring, const Connection& connection, Place cpu, Side side) {
  Hardware& hardware = wiring.hardware();
  const PcieCosts& pcie = wiring.costs().pcie;
  const double load = wire_factor(connection.protocol);
  End end;
  if (wiring.system().job().executor == Executor::threads) return end;  // They work in host memory already.
  if (side == Side::sender) {
    hardware.access_from_gpu(end.route, hardware.gpu_of(connection.from), cpu, connection.protocol);
    end.fastest = Pace(pcie.channel_write_rate) * load;
  } else {
    hardware.access_from_gpu(end.route, cpu, hardware.gpu_of(connection.to), connection.protocol);
    end.fastest = Pace(pcie.channel_read_rate) * load;
  }
  return end;
}

Ends connect_through_host(Wiring& wiring, const Connection& connection, const Hop& /*hop*/) {
  Hardware& hardware = wiring.hardware();
  const GpuCosts& gpu = hardware.gpu_costs(connection.from);
  const Time detour = wiring.costs().pcie.hop + wiring.costs().pcie.host_access;
  const Place memory = home_of_buffer(hardware, connection.to);
  Ends ends{host_buffer_end(wiring, connection, memory, Side::sender),
            host_buffer_end(wiring, connection, memory, Side::receiver)};
  ends.sender.fifo = ends.receiver.fifo = &wiring.add_fifo(connection.window);
  ends.sender.latency = gpu.of(connection.protocol).hop + detour;
  ends.receiver.latency = gpu.of(Protocol::ll).hop + detour;
  return ends;
}

}  // namespace collsim::inline timing
