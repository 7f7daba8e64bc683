#include "sim/reduce/bottleneck/speedup.hpp"

#include <initializer_list>

namespace collsim::inline reduce {
namespace {

void shorten(std::initializer_list<Time*> times) {
  for (Time* time : times) *time = time->scaled(1 / trial_speed);
}

void quicken(std::initializer_list<Rate*> rates) {
  for (Rate* rate : rates) *rate = *rate * trial_speed;
}

void speed_up(GpuCosts& gpu, Limit kind) {
  if (kind == Limit::launch) {
    shorten({&gpu.kernel_launch, &gpu.launch_per_channel, &gpu.kernel_gap, &gpu.p2p_batch});
  } else if (kind == Limit::latency) {
    shorten({&gpu.p2p_slice, &gpu.empty_slice, &gpu.switch_hop});
    for (ProtocolCosts& protocol : gpu.protocols) shorten({&protocol.hop, &protocol.slice});
  } else if (kind == Limit::channel) {
    quicken({&gpu.sm_rate, &gpu.p2p_warp_rate, &gpu.staging_warp_rate, &gpu.multicast_warp_rate,
             &gpu.memory_copy});
    for (ProtocolCosts& protocol : gpu.protocols) quicken({&protocol.warp_rate});
  }
}

void speed_up(NetworkCosts& network, Limit kind) {
  if (kind == Limit::latency) {
    shorten(
        {&network.latency, &network.switch_hop, &network.completion, &network.flush, &network.rendezvous});
  } else if (kind == Limit::proxy_thread) {
    shorten({&network.request, &network.rendezvous_request});
  }
}

/// Links, flows, slots and cores have no costs to change. They ask the system for their speed.
void speed_up(CostProfile& costs, Limit kind) {
  for (GpuCosts& gpu : costs.gpus) speed_up(gpu, kind);
  speed_up(costs.own_kernels, kind);
  speed_up(costs.own_threads, kind);
  for (NetworkCosts& network : costs.networks) speed_up(network, kind);
  HostCosts& host = costs.host;
  switch (kind) {
    case Limit::launch:
      return shorten({&host.launch, &host.launch_per_message, &host.launch_per_peer,
                      &host.launch_per_connection, &host.graph_node, &host.graph_callback, &host.work_fetch,
                      &host.wait, &costs.deepep.low_latency_kernel});
    case Limit::latency:
      return shorten({&costs.pcie.hop, &costs.pcie.host_access, &host.p2p_setup, &host.proxy_flags,
                      &host.c2c_proxy_flags, &costs.sharp.latency, &costs.fabric.jitter});
    case Limit::channel: return quicken({&costs.pcie.channel_read_rate, &costs.pcie.channel_write_rate});
    case Limit::proxy_thread: return quicken({&host.flag_check_rate});
    case Limit::socket_thread: return shorten({&costs.tcp.wake_up, &costs.tcpx.wake_up});
    default: return;
  }
}

}  // namespace

Speedup::Speedup(const System& real, std::span<const Limit> kinds)
    : costs_(real.costs()), system_(real.with_costs(costs_)) {
  ByLimit<double> speeds;
  speeds.fill(1);
  for (const Limit kind : kinds) {
    speed_up(costs_, kind);
    speeds[kind] = trial_speed;
  }
  system_ = system_.with_speeds(speeds);
}

}  // namespace collsim::inline reduce
