#include <fmt/core.h>

#include <numeric>
#include <random>

#include "model/schedule/check.hpp"
#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

/// A machine, a job and a call, with sizes that divide by nothing.
std::string random_scenario(unsigned seed, int least_bits, int most_bits) {
  struct Preset {
    const char* name;
    int gpus;
  };
  static constexpr std::array<Preset, 8> presets{{{"hgx-h100", 8},
                                                  {"hgx-a100", 8},
                                                  {"dgx1-v100", 8},
                                                  {"hgx-b200", 8},
                                                  {"aws-p5", 8},
                                                  {"gh200-4", 4},
                                                  {"hgx-a100-4", 4},
                                                  {"pcie", 4}}};
  std::mt19937 random(seed);
  const auto between = [&](int least, int most) {
    return least + static_cast<int>(random() % (most - least + 1));
  };
  const Preset preset = presets[between(0, presets.size() - 1)];
  const int nodes = between(0, 1) == 0 ? 1 : between(2, 5);
  const int gpus = between(nodes == 1 ? 2 : 1, nodes > 2 ? 4 : preset.gpus);
  const std::string_view collective =
      collective_names[between(0, 2) == 0 ? 0 : between(0, static_cast<int>(Collective::scatter))];
  const int bits = between(least_bits, most_bits);
  const std::int64_t elements = (std::int64_t{between(1000, 1999)} << bits) / 4000 / nodes / gpus + 1;
  const int root = between(0, nodes * gpus - 1);
  const bool gdr = between(0, 3) > 0;
  return fmt::format(
      "{{topology: {{preset: {}, nodes: {}, network: {{kind: infiniband, gdr: {}}}}}, job: {{gpus_per_node: "
      "{}}}, "
      "collective: {}, root: {}, sizes: {}}}",
      preset.name, nodes, gdr, gpus, collective, root, elements * 4 * nodes * gpus);
}

/// The most that the links of one GPU could carry each way, at their nominal rates.
Rate fastest_gpu(const Machine& machine) {
  std::vector<Rate> total(machine.devices.size());
  Rate most;
  for (const Link& link : machine.links) {
    for (const DeviceId end : {link.a, link.b}) {
      if (machine.devices[end].is<Gpu>()) most = std::max(most, total[end] = total[end] + link.rate);
    }
  }
  return most;
}

TEST_CASE("random scenarios keep the invariants") {
  for (unsigned seed = 0; seed < 150; ++seed) {
    const std::string yaml = random_scenario(seed, 4, 24);
    INFO(yaml);
    const Case three_calls{yaml, "job: {iterations: 3}"};
    const CallResult result = three_calls.run(true);
    const Timing& timing = result.timing.value();
    const int ranks = three_calls.scenario.ranks();

    // What NCCL would really run is a right collective.
    const auto schedule = make_schedule(three_calls.system.layout(), result.call, result.choice);
    CHECK(find_data_flow_fault(*schedule).value_or("") == "");

    // No slice is lost or made up: three calls send three times what the schedule holds.
    std::int64_t sends = 0;
    for (const Lane& lane : schedule->lanes()) {
      for (std::int64_t i = 0; i < lane.steps; ++i) sends += schedule->step(lane, i).sends.count;
    }
    CHECK(timing.stats.transfers == 3 * sends);

    for (const std::optional<Load>& load : timing.busiest) CHECK((!load || load->utilisation <= 1));
    CHECK(std::accumulate(timing.path.begin(), timing.path.end(), Time()).us() ==
          about(timing.time.us(), 1e-3));

    // Unless it has a root, every rank takes in at least (n-1)/n of the message.
    if (!has_root(result.call.collective)) {
      CHECK(timing.time >= result.call.size.scaled((ranks - 1.0) / ranks) /
                               fastest_gpu(three_calls.scenario.cluster.machine));
    }
  }
}

TEST_CASE("bytes are conserved on the links") {
  // A ring all-gather of S over n GPUs sends S(n-1)/n out of each, however S is cut.
  for (const int gpus : {2, 3, 5, 7}) {
    const std::int64_t block = 1'234'567 * 4;
    const Case ring{
        frictionless,
        "{topology: hgx-h100, collective: all_gather, nccl: {env: {NCCL_ALGO: Ring, NCCL_PROTO: Simple}}}",
        fmt::format("{{job: {{gpus_per_node: {}}}, sizes: {}}}", gpus, block * gpus)};
    CHECK(ring.timing(true).busiest[Limit::nvlink].value().busy.us() ==
          about(static_cast<double>(block) * (gpus - 1) / 450e3, 1e-5));
  }
}

TEST_CASE("the shortcuts stay within 3% of simulating everything") {
  Stats with_shortcuts;
  Stats without;
  for (unsigned seed = 1000; seed < 1080; ++seed) {
    const std::string yaml = seed % 2 == 0 ? random_scenario(seed, 4, 27) : random_scenario(seed, 28, 31);
    INFO(yaml);
    const Case scenario{yaml};
    const Timing quick = scenario.timing();
    const Timing exact = scenario.timing(true);
    CHECK(std::abs(ratio(quick.time, exact.time) - 1) < 0.03);
    with_shortcuts += quick.stats;
    without += exact.stats;
  }
  CHECK(with_shortcuts.events * 4 < without.events);
}

TEST_CASE("results depend on neither the run nor the thread count") {
  const Case sweep{
      "{topology: {preset: hgx-h100, nodes: 2}, collective: [all_reduce, alltoall], sizes: {min: 1K, max: "
      "256M, factor: 8}}"};
  const std::vector<CallResult> alone = run_calls(sweep.system, sweep.scenario.calls, {{}, false, 1});
  const std::vector<CallResult> together = run_calls(sweep.system, sweep.scenario.calls, {{}, false, 5});
  for (std::size_t i = 0; i < alone.size(); ++i) {
    CHECK(alone[i].time().ps() == together[i].time().ps());
    CHECK(alone[i].timing.value().stats.events == together[i].timing.value().stats.events);
  }
}

}  // namespace
}  // namespace collsim
