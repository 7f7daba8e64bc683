#pragma once

#include <doctest/doctest.h>

#include <string>

#include "model/base/yaml.hpp"
#include "sim/experiment/caveats.hpp"
#include "sim/experiment/experiment.hpp"
#include "sim/reduce/bottleneck/bottleneck.hpp"

namespace collsim {

inline doctest::Approx about(double value, double tolerance = 0.01) {
  return doctest::Approx(value).epsilon(tolerance);
}

/// A scenario, read and planned. Each of `layers` is YAML laid over the ones before it.
struct Case {
  explicit Case(std::initializer_list<std::string> layers) : experiment(merged(layers), warnings) {}

  static Value merged(std::initializer_list<std::string> layers) {
    Value document;
    for (const std::string& layer : layers) document.merge(parse_yaml(layer, "test"));
    return document;
  }

  /// The scenario's first call.
  CallResult run(bool exact = false) const { return experiment.predict_call(scenario.calls[0], {exact}); }
  Timing timing(bool exact = false) const { return run(exact).timing.value(); }
  double us(bool exact = false) const { return timing(exact).time.us(); }
  Bottleneck diagnosis() const {
    CallResult result = run();
    find_bottleneck(system, result, SimulationOptions());
    return bottleneck_of(result);
  }
  Limit bottleneck() const { return diagnosis().kind; }

  bool warns(std::string_view part) const {
    Warnings all = warnings;
    add_caveats(system, {run()}, all);
    return std::ranges::any_of(all.messages(),
                               [&](const std::string& text) { return text.find(part) != std::string::npos; });
  }

  Warnings warnings;
  Experiment experiment;
  const Scenario& scenario = experiment.scenario();
  const System& system = experiment.system();
};

/// Hopper GPUs and InfiniBand with no overhead and no loss, for a test to add the costs that it is about.
inline const std::string frictionless = R"(
job: {iterations: 1}
costs:
  gpu:
    hopper:
      {kernel_launch: 0us, launch_per_channel: 0us, p2p_slice: 0us, ll_efficiency: 1, ll128_efficiency: 1,
       kernel_gap: 0us, p2p_batch: 0us, empty_slice: 0us, switch_hop: 0us, extra_load: 0, extra_store: 0,
       third_child: 0, warp_contention: 0,
       sm_rate: 1000TB/s, p2p_warp_rate: 1000TB/s, staging_warp_rate: 1000TB/s, multicast_warp_rate: 1000TB/s, nvlink_efficiency: 1, multicast_efficiency: 1,
       ll: &free {hop: 0us, slice: 0us, warp_rate: 1000TB/s}, ll128: *free, simple: *free}
  pcie: {efficiency: 1, host_access_efficiency: 1, read_requests: 0}
  overlap: {sms_per_channel: 0, memory_bound: 0, channel_slowdown: 0}
  fabric: {spray_efficiency: 1, pause_efficiency: 1, jitter: 0us}
  host: {launch: 0us, launch_per_message: 0us, launch_per_connection: 0us, wait: 0us, p2p_setup: 0us,
         proxy_flags: 0us, c2c_proxy_flags: 0us, launch_per_peer: 0us, graph_node: 0us, graph_callback: 0us, work_fetch: 0us}
  network:
    infiniband: {latency: 0us, completion: 0us, request: 0us, message_gap: 0us, connection_rate: 1000TB/s, efficiency: 1}
)";

}  // namespace collsim
