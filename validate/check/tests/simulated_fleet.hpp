#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <random>

#include "model/base/yaml.hpp"
#include "sim/experiment/experiment.hpp"
#include "validate/check/accept/accept.hpp"
#include "validate/check/check.hpp"

namespace collsim::check {

/// A cluster with faults that `check` is not told of, which prints what nccl-tests would.
class SimulatedFleet {
 public:
  /// A fault, and the nodes on which it can matter. None stands for any.
  struct Hidden {
    std::string yaml;
    std::vector<int> nodes;
    std::optional<int> missing_nic;
  };

  explicit SimulatedFleet(const std::string& topology)
      : scenario(parse_yaml("topology: " + topology, "cluster.yaml")) {}

  static std::string host(int node) { return fmt::format("gpu{:03}", node); }

  void start(std::vector<Hidden> faults, double noise, unsigned seed) {
    faults_ = std::move(faults);
    noise_ = noise;
    random_.seed(seed);
    runs.clear();
  }

  void run(const TestOrder& order, const std::vector<int>& nodes) {
    for (const int device : order.devices.empty() ? std::vector{0} : order.devices) {
      Warnings unwanted;
      const std::string file = fmt::format("{}.log", runs.size());
      runs.push_back(logs::read_nccl_tests_text(log_of(order, nodes, device), file, unwanted).at(0));
    }
  }

  void run(const NextTest& test) {
    std::vector<int> nodes;
    nodes.reserve(test.hosts.size());
    for (const std::string& name : test.hosts) nodes.push_back(std::stoi(name.substr(3)));
    run(test.order, nodes);
  }

  /// All but the sweeps for calibration, which have no peers and are slow to simulate.
  void accept() {
    Warnings unwanted;
    for (const Round& round : plan_acceptance(scenario, unwanted).rounds) {
      for (const Trial& trial : round.trials) {
        if (trial.name.starts_with("sizes")) continue;
        for (const std::vector<int>& group : trial.groups) {
          for (const TestOrder& order : trial.tests) run(order, group);
        }
      }
    }
  }

  Findings check(bool verdict_only = true) const {
    Warnings unwanted;
    return check_runs(runs, scenario, {{}, verdict_only}, unwanted);
  }

  Value scenario;
  std::vector<logs::TestRun> runs;

 private:
  std::string log_of(const TestOrder& order, const std::vector<int>& nodes, int device) {
    const int ranks = static_cast<int>(nodes.size()) * order.gpus_per_node;
    std::string text = fmt::format(
        "# Collective test starting: {}_perf\n# nThread 1 nGpus 1 minBytes 8 warmup iters: 5 iters: 20\n",
        name(order.collective));
    for (int rank = 0; rank < ranks; ++rank) {
      text += fmt::format("#  Rank {} Group 0 Pid {} on {} device {} [0x10] NVIDIA H100 80GB HBM3\n", rank,
                          100 + rank, host(nodes[rank / order.gpus_per_node]),
                          device + rank % order.gpus_per_node);
    }
    const std::string info = host(nodes[0]) + ":9:9 [0] NCCL INFO ";
    for (const auto& [variable, value] : order.env)
      text += fmt::format("{}{} set by environment to {}\n", info, variable, value);
    text += info + "NET/IB : Using";
    for (int nic = 0, listed = 0; nic < 8; ++nic) {
      const auto takes_it = [&](const Hidden& fault) {
        return fault.missing_nic == nic && fault.nodes[0] == nodes[0];
      };
      if (std::ranges::none_of(faults_, takes_it)) text += fmt::format(" [{}]mlx5_{}:1/IB", listed++, nic);
    }
    text += " [RO]; OOB eth0:10.0.0.1<0>\n" + info + "Using network IB\n";

    // Most of the noise is the whole run's, so a median of its rows does not remove it.
    std::normal_distribution<double> normal;
    const double of_run = noise_ * normal(random_);
    for (const auto& [size, time] : times_of(order, nodes, device)) {
      const double us = time.us() * std::exp(of_run + noise_ / 3 * normal(random_));
      const double algbw = size.real() / us / 1e3;
      text +=
          fmt::format("{0} {1} float sum -1 {2:.2f} {3:.2f} {4:.2f} 0 {2:.2f} {3:.2f} {4:.2f} 0\n",
                      size.count(), size.count() / 4, us, algbw, algbw * bus_factor(order.collective, ranks));
    }
    return text + "# Out of bounds values : 0 OK\n# Avg bus bandwidth : 1\n";
  }

  const std::map<Bytes, Time>& times_of(const TestOrder& order, const std::vector<int>& nodes, int device) {
    std::vector<std::string> met;
    for (const Hidden& fault : faults_) {
      if (fault.nodes.empty() || std::ranges::find_first_of(nodes, fault.nodes) != nodes.end())
        met.push_back(fault.yaml);
    }
    const std::string faults = fmt::format("[{}]", fmt::join(met, ", "));
    std::map<Bytes, Time>& times = known_[{order, nodes, device, faults}];
    if (!times.empty()) return times;

    Edits job{{"faults", parse_yaml(faults, "faults")},
              {"job.placement", Literal::list(nodes)},
              {"collective", name(order.collective)},
              order.devices.empty() ? Edit("job.gpus_per_node", order.gpus_per_node)
                                    : Edit("job.gpus", Literal::list(std::vector{device}))};
    for (const auto& [variable, value] : order.env) job.push_back(set_variable(variable, value));
    Warnings unwanted;
    const Experiment experiment(edited(scenario, job), unwanted);
    for (Bytes size = order.least; size <= order.most; size = size * order.factor)
      times[size] = experiment.predict_call({order.collective, size}, {}).time();
    return times;
  }

  std::vector<Hidden> faults_;
  double noise_ = 0;
  std::mt19937 random_;
  std::map<std::tuple<TestOrder, std::vector<int>, int, std::string>, std::map<Bytes, Time>> known_;
};

}  // namespace collsim::check
