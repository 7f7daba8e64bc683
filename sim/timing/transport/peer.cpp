#include "sim/timing/transport/transports.hpp"

namespace collsim::inline timing {

double nvlink_efficiency(const GpuCosts& gpu, Protocol protocol) {
  return gpu.nvlink_efficiency * (protocol == Protocol::ll      ? gpu.ll_efficiency
                                  : protocol == Protocol::ll128 ? gpu.ll128_efficiency
                                                                : 1);
}

double kept_on_nvlink(const CostProfile& costs, Algorithm algorithm) {
  return algorithm == Algorithm::deepep ? costs.deepep.nvlink_efficiency : 1;
}

Ends connect_peers(Wiring& wiring, const Connection& connection, const Hop& hop) {
  Hardware& hardware = wiring.hardware();
  const GpuCosts& gpu = hardware.gpu_costs(connection.from);
  const PcieCosts& pcie = wiring.costs().pcie;
  const Place from = hardware.gpu_of(connection.from);
  const Place to = hardware.gpu_of(connection.to);
  const double load = wire_factor(connection.protocol);
  const double efficiency = nvlink_efficiency(gpu, connection.protocol) *
                            kept_on_nvlink(wiring.costs(), wiring.schedule().choice().algorithm);

  Fifo* fifo = &wiring.add_fifo(connection.window);
  // A credit is a bare flag, as an LL line is.
  Ends ends{{{fifo, {}, gpu.of(connection.protocol).hop}}, {{fifo, {}, gpu.of(Protocol::ll).hop}}};
  // LL and LL128 receivers poll their own memory, so only Simple can be read from afar. Registered buffers
  // are taken to be written.
  const bool read = connection.pulled.value_or(hop.read && connection.protocol == Protocol::simple &&
                                               !wiring.schedule().choice().registered);
  End& mover = read ? ends.receiver : ends.sender;
  if (hop.transport == Transport::pcie) {
    hardware.access_from_gpu(mover.route, from, to, connection.protocol);
    mover.fastest = Pace(read ? pcie.channel_read_rate : pcie.channel_write_rate) * load;
    ends.sender.latency += pcie.hop;
    ends.receiver.latency += pcie.hop;
  } else if (hop.relay) {
    const Place relay = hardware.gpu_of(*hop.relay);
    hardware.cross_nvlink(mover.route, from, relay, load, efficiency);
    hardware.cross_nvlink(mover.route, relay, to, load, efficiency);
    ends.sender.latency += gpu.of(Protocol::ll).hop;
  } else {
    hardware.cross_nvlink(mover.route, from, to, load, efficiency);
  }
  return ends;
}

}  // namespace collsim::inline timing
