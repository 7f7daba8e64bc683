#include "sim/timing/transport/transports.hpp"

namespace collsim::inline timing {

End switch_end(Wiring& wiring, const Connection& connection, int rank, Side side) {
  Hardware& hardware = wiring.hardware();
  const GpuCosts& gpu = hardware.gpu_costs(rank);
  // A symmetric kernel's barrier is one store through the switch, where NVLS polls a flag of every rank.
  const bool barrier = is_symmetric(wiring.schedule().choice().algorithm);
  End end{{.latency = barrier ? gpu.of(Protocol::simple).hop : gpu.switch_hop}};
  // Staging is a local copy. The head alone drives the switch: it loads from a reduction and stores to a
  // multicast.
  const bool reduction = connection.kind == Connection::Kind::reduction;
  if (reduction == (side == Side::sender)) return end;

  const Place head = hardware.gpu_of(rank);
  const Place nvswitch = hardware.nvswitch_of(head);
  const auto cross = [&](Place gpu_place, bool upward, double load) {
    hardware.cross_nvlink(end.route, upward ? gpu_place : nvswitch, upward ? nvswitch : gpu_place, load,
                          gpu.multicast_efficiency);
  };
  const Layout& layout = hardware.system().layout();
  if (wiring.folding().merges_heads()) {
    const Schedule& schedule = wiring.schedule();
    cross(head, reduction, outline_of(layout, schedule.call(), schedule.choice()).heads_at_work.value());
  } else {
    for (const int member : layout.ranks_of(layout.node_of(rank)))
      cross(hardware.gpu_of(member), reduction, 1);
  }
  cross(head, !reduction, 1);
  return end;
}

}  // namespace collsim::inline timing
