#include "validate/check/accept/accept.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "model/hardware/fabric.hpp"
#include "model/hardware/wording.hpp"
#include "sim/experiment/experiment.hpp"

namespace collsim::check {
namespace {

using Group = std::vector<int>;

Group nodes_from(int first, int count) {
  Group nodes(count);
  std::iota(nodes.begin(), nodes.end(), first);
  return nodes;
}

/// So that each hop of a ring leads from one group to the other.
Group interleaved(const Group& a, const Group& b) {
  Group nodes;
  for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    if (i < a.size()) nodes.push_back(a[i]);
    if (i < b.size()) nodes.push_back(b[i]);
  }
  return nodes;
}

class Planner {
 public:
  Planner(const Experiment& cluster, Acceptance& plan)
      : cluster_(cluster.scenario().cluster),
        plan_(plan),
        gpus_(cluster.scenario().job.gpus_per_node),
        has_nics_(cluster_.nodes() > 1 && survey_ports(cluster_).rails > 0),
        leaves_(group_by_leaf()) {
    for (const auto& variable : cluster.variables()) intended_.insert(variable);
  }

  void plan() {
    if (gpus_ > 1) test_nodes();
    if (has_nics_) test_nics();
    if (leaves_.size() > 1) test_uplinks();
    measure_sizes();
    if (!has_nics_) return;
    if (cluster_.fabric == nullptr && cluster_.nodes() > 2) {
      plan_.gaps.emplace_back(
          "the scenario has no fabric, so no run is aimed at the links between switches; give --fabric");
    } else if (leaves_.size() > 1 && cluster_.fabric->routing() == Routing::ecmp) {
      plan_.gaps.emplace_back(
          "under ECMP a run may miss a link between switches, and collisions can hide a slow one");
    }
  }

 private:
  /// The nodes whose first ports share a leaf.
  std::vector<Group> group_by_leaf() const {
    if (cluster_.fabric == nullptr) return {nodes_from(0, cluster_.nodes())};
    std::map<std::optional<SwitchId>, Group> by_leaf;
    for (int node = 0; node < cluster_.nodes(); ++node)
      by_leaf[cluster_.fabric->switches().leaf_of({node, 0})].push_back(node);
    std::vector<Group> groups;
    groups.reserve(by_leaf.size());
    for (const auto& leaf : by_leaf) groups.push_back(leaf.second);
    return groups;
  }

  /// With the scenario's variables under its own.
  TestOrder as_intended(TestOrder test) const {
    test.env.insert(intended_.begin(), intended_.end());
    return test;
  }

  TestOrder over_nics(TestOrder test) const {
    if (cluster_.nodes_per_machine > 1) test.env["NCCL_MNNVL_ENABLE"] = "0";
    return as_intended(std::move(test));
  }

  /// Puts a group in the first round of its purpose that has its nodes free.
  void add(const std::string& purpose, const std::string& name, const std::vector<TestOrder>& tests,
           const Group& group) {
    std::size_t turn = 0;
    const auto is_taken = [&](int node) { return busy_[turn][node]; };
    while (turn < busy_.size() &&
           (plan_.rounds[turn].purpose != purpose || std::ranges::any_of(group, is_taken)))
      ++turn;
    if (turn == busy_.size()) {
      plan_.rounds.push_back({purpose});
      busy_.emplace_back(cluster_.nodes());
    }
    for (const int node : group) busy_[turn][node] = true;
    std::vector<Trial>& trials = plan_.rounds[turn].trials;
    if (trials.empty() || trials.back().name != name) trials.push_back({name, tests});
    trials.back().groups.push_back(group);
  }

  void test_nodes() {
    const std::vector tests{as_intended(ring_test(gpus_))};
    for (int node = 0; node < cluster_.nodes(); ++node)
      add("each node alone, for its GPUs and the links between them", "node", tests, {node});
  }

  /// Neighbours pair up, so that most stay under one leaf. An odd node out meets the first.
  void test_nics() {
    std::vector tests{over_nics(rail_test(gpus_))};
    // Ranks that share a core slow only small calls.
    TestOrder& together = tests.emplace_back(over_nics(ring_test(gpus_)));
    together.least = 32_KiB;
    together.factor = 4;
    Group nodes;
    Group odd;
    for (const Group& leaf : leaves_) {
      nodes.insert(nodes.end(), leaf.begin(), leaf.end() - std::ssize(leaf) % 2);
      if (leaf.size() % 2 == 1) odd.push_back(leaf.back());
    }
    nodes.insert(nodes.end(), odd.begin(), odd.end());
    for (std::size_t i = 0; i < nodes.size(); i += 2)
      add("pairs of nodes, for each NIC alone and then all together", "pair", tests,
          {nodes[i], nodes[(i + 1) % nodes.size()]});
  }

  /// Each leaf's nodes send to those of a leaf half the cluster away, and so through every tier.
  void test_uplinks() {
    const Switches& switches = cluster_.fabric->switches();
    const bool has_rails =
        switches.leaf_of({0, 0}) != switches.leaf_of({0, survey_ports(cluster_).rails - 1});
    const std::vector tests{over_nics(has_rails ? rail_test(gpus_) : ring_test(gpus_))};
    const std::size_t half = (leaves_.size() + 1) / 2;
    for (std::size_t i = 0; i < half; ++i) {
      add("rings in which every hop leaves its leaf, for the links between switches", "uplinks", tests,
          interleaved(leaves_[i], leaves_[(i + half) % leaves_.size()]));
    }
  }

  /// What `sim calibrate` asks for, and last the whole cluster.
  void measure_sizes() {
    constexpr int enough_nodes = 16;
    const auto sweep = [&](Collective collective) {
      return as_intended({.collective = collective, .gpus_per_node = gpus_, .least = 8_B, .most = 8_GiB});
    };
    using enum Collective;
    const std::vector sweeps{sweep(all_reduce), sweep(all_gather), sweep(reduce_scatter), sweep(alltoall)};
    const int all = cluster_.nodes();
    int next = 0;
    int last_count = gpus_ > 1 ? 0 : 1;
    for (const int count : {1, 2, std::min(enough_nodes, all)}) {
      if (count <= last_count || count > all) continue;
      if (next + count > all) next = 0;
      add("all sizes of four collectives, for calibration", fmt::format("sizes{}", count), sweeps,
          nodes_from(next, count));
      next += last_count = count;
    }
    for (int first = 0; cluster_.machines > 1 && cluster_.nodes_per_machine > 1 && first < all;
         first += cluster_.nodes_per_machine) {
      add("each NVLink domain alone", "domain", {as_intended(ring_test(gpus_))},
          nodes_from(first, cluster_.nodes_per_machine));
    }
    if (all > enough_nodes)
      add("the whole cluster, with NCCL's own choices", "whole",
          {as_intended({.gpus_per_node = gpus_, .least = 1_GiB, .most = 8_GiB})}, nodes_from(0, all));
  }

  const Cluster& cluster_;
  Acceptance& plan_;
  int gpus_;
  bool has_nics_;
  std::vector<Group> leaves_;
  std::map<std::string, std::string> intended_;
  std::vector<std::vector<bool>> busy_;  // by round and node
};

}  // namespace

int Acceptance::runs() const {
  std::size_t count = 0;
  for (const Round& round : rounds) {
    for (const Trial& trial : round.trials) {
      for (const TestOrder& test : trial.tests)
        count += trial.groups.size() * std::max<std::size_t>(test.devices.size(), 1);
    }
  }
  return static_cast<int>(count);
}

Acceptance plan_acceptance(const Value& scenario, Warnings& warnings) {
  Value document = scenario;
  for (const Value& entry : scenario.entries()) {
    const std::string& key = entry.key();
    if (key == "format" || key == "description" || key == "topology" || key == "nccl") continue;
    warnings.add(entry.where(), "has no effect: the runs follow from the topology and NCCL's variables");
    document.erase(key);
  }
  const Experiment experiment(document, warnings);
  const Cluster& cluster = experiment.scenario().cluster;
  if (cluster.loopback || experiment.scenario().ranks() < 2)
    throw InputError(cluster.where, "found a single GPU, expected two or more to test between");
  Acceptance plan{cluster.name, cluster.nodes(), experiment.scenario().job.gpus_per_node};
  for (int type = 1; type < cluster.type_count(); ++type) {
    if (cluster.type(type).gpus_per_node() != cluster.gpus_per_node())
      throw InputError(cluster.where, "the nodes have different numbers of GPUs; accept each kind by itself");
  }
  if (cluster.fabric) plan.hosts = cluster.fabric->hosts();
  Planner(experiment, plan).plan();
  return plan;
}

}  // namespace collsim::check
