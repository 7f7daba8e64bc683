#include <set>

#include "model/base/tests/expect_error.hpp"
#include "sim/reduce/least_gain.hpp"
#include "sim/reduce/tests/user_speedups.hpp"
#include "sim/step/step.hpp"

namespace collsim {
namespace {

/// The kinds that the name says must be faster.
std::vector<Limit> kinds_named(const Bottleneck& bottleneck) {
  std::vector<Limit> kinds{bottleneck.kind};
  for (std::size_t i = 0; i < limit_names.size(); ++i) {
    if (mentions(bottleneck.name, fmt::format(" {}: ", limit_names[i])))
      kinds.push_back(static_cast<Limit>(i));
  }
  return kinds;
}

/// How many more simulations it takes to name the bottleneck.
int trials_for(const Case& job) {
  CallResult result = job.run();
  int trials = 0;
  find_bottleneck(job.system, result, {}, [&](const System& faster, const SimulationOptions& options) {
    ++trials;
    return predict(faster, result.call, result.choice, options);
  });
  return trials;
}

TEST_CASE("bottleneck: speeding it up shortens the call, and no other kind of part gains clearly more") {
  constexpr unsigned jobs = 80;
  unsigned judged = 0;
  std::set<Limit> seen;
  for (unsigned seed = 0; seed < jobs; ++seed) {
    const std::string yaml = random_job(seed, 3, 27);
    const Case job{yaml};
    CallResult result = job.run();
    find_bottleneck(job.system, result, SimulationOptions());
    const Bottleneck& bottleneck = bottleneck_of(result);
    UserSpeedups user(yaml, job, result);
    const std::optional<double> gain =
        user.gain(kinds_named(bottleneck), mentions(bottleneck.name, "TCP window"));
    if (!gain) continue;
    ++judged;
    seen.insert(bottleneck.kind);
    const std::pair<double, Limit> best = user.best_gain();
    INFO(yaml, ": ", bottleneck.name, " against ", name(best.second));
    CHECK(*gain > least_gain);
    // A quarter more of a NIC cannot match twice as much of another part.
    if (user.can_double(bottleneck.kind)) CHECK(best.first < *gain * 1.05);
  }
  CHECK(judged > jobs * 3 / 4);
  CHECK(seen.size() >= 7);
}

TEST_CASE("bottleneck: links that queue without limiting are not named") {
  CHECK(Case{"{topology: {preset: azure-ndv4, nodes: 2}, sizes: 64MiB}"}.bottleneck() != Limit::nvlink);
  // LL's steps start on the head of a message, so NVLink's time is hidden although it is on the path.
  CHECK(Case{"{topology: hgx-b200, collective: all_gather, sizes: 4MiB}"}.bottleneck() != Limit::nvlink);
}

TEST_CASE("bottleneck: a TCP window is named only if a wider one helps") {
  const std::string job =
      "{topology: {preset: gcp-a3-high, nodes: 2}, job: {gpus_per_node: 1}, collective: transfer, sizes: "
      "64MiB}";
  CHECK(Case{job, "topology: {network: {rtt: 2ms, window: 64KiB}}"}.diagnosis().name ==
        "a TCP window of 64KiB a round trip");
  CHECK(
      Case{job, "{transfer: {window: 1}, topology: {network: {rtt: 2ms, window: 1GiB}}}"}.diagnosis().name ==
      "credits for buffer slots");
}

TEST_CASE("bottleneck: parts that limit together are named together") {
  // PCIe 4 x16 carries 31.5 GB/s, and so does a NIC of 252 Gb/s.
  const std::string server =
      "{topology: {gpu: h100, pcie: gen4 x16, numa_nodes: [{devices: [{switch: [gpu, nic]}]}], nodes: 2}, "
      "sizes: 256MiB}";
  const auto with_nic = [&](const std::string& speed) {
    return Case{frictionless, server, "topology: {network: {speed: " + speed + "}}"}.diagnosis();
  };
  const Bottleneck both = with_nic("252Gb/s");
  CHECK(mentions(both.name, "together with"));
  CHECK(std::ranges::is_permutation(kinds_named(both), std::array{Limit::nic, Limit::pcie}));
  CHECK(kinds_named(with_nic("200Gb/s")) == std::vector{Limit::nic});
  CHECK(kinds_named(with_nic("400Gb/s")) == std::vector{Limit::pcie});
}

TEST_CASE("bottleneck: a connection that cannot fill its NIC is not blamed on the NIC") {
  const Bottleneck slow =
      Case{"{topology: {preset: hgx-h100, nodes: 2}, job: {gpus_per_node: 1}, sizes: 64MiB}",
           "costs: {network: {infiniband: {connection_rate: 8Gb/s}}}"}
          .diagnosis();
  CHECK(slow.kind == Limit::channel);
  CHECK(slow.name == "8Gb/s a network connection");
}

TEST_CASE("bottleneck: with a fault it is the faulty part") {
  const auto named = [](const std::string& collective, const std::string& fault) {
    return Case{"{topology: {preset: hgx-h100, nodes: 3}, sizes: 128MiB}", "collective: " + collective,
                "faults: " + fault}
        .diagnosis()
        .name;
  };
  for (const std::string collective : {"all_reduce", "all_gather", "alltoall"}) {
    INFO(collective);
    CHECK(named(collective, "{node: 2, cable: net5, speed: 20%}").starts_with("node2/net5 "));
    for (const auto& [fault, part] : {std::pair("{node: 1, pcie: gpu3, speed: 10%}", "gpu3"),
                                      std::pair("{node: 1, nvlink: gpu6, speed: 5%}", "gpu6")}) {
      const std::string link = named(collective, fault);
      CHECK((link.starts_with("node1/") && mentions(link, part)));
    }
  }
}

TEST_CASE("bottleneck: a plain one takes no more simulation") {
  CHECK(trials_for(Case{"{topology: {preset: hgx-h100, nodes: 4}, collective: alltoall, sizes: 1GiB}",
                        "topology: {network: {speed: 200Gb/s}}"}) == 0);
  CHECK(trials_for(Case{"{topology: {preset: hgx-h100, nodes: 16}, sizes: 32KiB}"}) == 0);
}

TEST_CASE("bottleneck: a workload's collective has that of the same call by itself") {
  const std::string cluster =
      "topology: {preset: hgx-a100, nodes: 2, network: {nics_per_node: 1, speed: 100Gb/s}}";
  Case job{cluster, "workload: {operations: {weights: {collective: all_gather, size: 64MiB}}}"};
  const TrainingStepTimes step = run_step(job.system, {}, job.warnings);
  CHECK(bottleneck_of(step.runs[0].alone.value()).kind == Limit::nic);
  CHECK(time_of_step(job.system, {}) == step.time);
}

TEST_CASE("bottleneck: a lone call stands for a costly loop, and names what the loop waits for") {
  const std::string yaml = "{topology: {preset: hgx-h100, nodes: 4}, sizes: 32MiB, job: {iterations: 8}}";
  const Case job{yaml};
  CallResult result = job.run(/*exact=*/true);
  int loops = 0;
  find_bottleneck(job.system, result, {}, [&](const System& faster, const SimulationOptions& options) {
    loops += options.lone_call ? 0 : 1;
    return predict(faster, result.call, result.choice, options);
  });
  CHECK(loops == 0);
  UserSpeedups user(yaml, job, result);
  CHECK(user.gain({bottleneck_of(result).kind}, false).value() * least_gain > user.best_gain().first);
}

}  // namespace
}  // namespace collsim
