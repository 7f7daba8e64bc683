#include "validate/check/accept/accept.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "model/hardware/fabric.hpp"
#include "model/hardware/wording.hpp"
#include "model/scenario/distance.hpp"
#include "sim/experiment/experiment.hpp"

namespace collsim::check {
namespace {

using Group = std::vector<int>;
using Site = std::vector<Group>;  // by leaf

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
        sites_(group_by_site()) {
    for (const auto& variable : cluster.variables()) intended_.insert(variable);
  }

  void plan() {
    if (gpus_ > 1) test_nodes();
    // What crosses a distance is too slow to show a fault, so each site is tested by itself.
    for (const Site& site : has_nics_ ? sites_ : std::vector<Site>()) test_nics(site);
    for (const Site& site : sites_) test_uplinks(site);
    test_links_between_sites();
    measure_sizes();
    if (!has_nics_) return;
    if (cluster_.fabric == nullptr && cluster_.nodes() > 2) {
      plan_.gaps.emplace_back(
          "the scenario has no fabric, so no run is aimed at the links between switches; give --fabric");
    } else if ((sites_.size() > 1 || sites_.front().size() > 1) &&
               cluster_.fabric->routing() == Routing::ecmp) {
      plan_.gaps.emplace_back(
          "under ECMP a run may miss a link between switches, and collisions can hide a slow one");
    }
  }

 private:
  /// A group has the nodes whose first ports share a leaf.
  std::vector<Site> group_by_site() const {
    if (cluster_.fabric == nullptr) return {{nodes_from(0, cluster_.nodes())}};
    const std::vector<int> site_of = sites_of_nodes(cluster_);
    std::map<std::optional<SwitchId>, Group> by_leaf;
    for (int node = 0; node < cluster_.nodes(); ++node)
      by_leaf[cluster_.fabric->switches().leaf_of({node, 0})].push_back(node);
    std::vector<Site> sites(std::ranges::max(site_of) + 1);
    for (const auto& leaf : by_leaf) sites[site_of[leaf.second.front()]].push_back(leaf.second);
    std::erase(sites, Site());
    return sites;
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
  void test_nics(const Site& leaves) {
    std::vector tests{over_nics(rail_test(gpus_))};
    // Ranks that share a core slow only small calls.
    TestOrder& together = tests.emplace_back(over_nics(ring_test(gpus_)));
    together.least = 32_KiB;
    together.factor = 4;
    Group nodes;
    Group odd;
    for (const Group& leaf : leaves) {
      nodes.insert(nodes.end(), leaf.begin(), leaf.end() - std::ssize(leaf) % 2);
      if (leaf.size() % 2 == 1) odd.push_back(leaf.back());
    }
    nodes.insert(nodes.end(), odd.begin(), odd.end());
    if (nodes.size() == 1) {
      plan_.gaps.push_back(
          fmt::format("node {} is alone at its site, so no run can fill its NICs", nodes.front()));
      return;
    }
    for (std::size_t i = 0; i < nodes.size(); i += 2)
      add("pairs of nodes, for each NIC alone and then all together", "pair", tests,
          {nodes[i], nodes[(i + 1) % nodes.size()]});
  }

  /// Each leaf's nodes send to those of a leaf half the site away, and so through every tier.
  void test_uplinks(const Site& leaves) {
    if (leaves.size() == 1) return;
    const Switches& switches = cluster_.fabric->switches();
    const bool has_rails =
        switches.leaf_of({0, 0}) != switches.leaf_of({0, survey_ports(cluster_).rails - 1});
    const std::vector tests{over_nics(has_rails ? rail_test(gpus_) : ring_test(gpus_))};
    const std::size_t half = (leaves.size() + 1) / 2;
    for (std::size_t i = 0; i < half; ++i) {
      add("rings that go back and forth between two leaves, for the links between switches", "uplinks", tests,
          interleaved(leaves[i], leaves[(i + half) % leaves.size()]));
    }
  }

  /// One ring for each two sites, since more would share their links. Its buffers fill a long round trip.
  void test_links_between_sites() {
    if (sites_.size() == 1) return;
    TestOrder test = ring_test(gpus_);
    test.env["NCCL_BUFFSIZE"] = std::to_string((32_MiB).count());
    for (std::size_t a = 0; a < sites_.size(); ++a) {
      for (std::size_t b = a + 1; b < sites_.size(); ++b) {
        add("rings that go back and forth between two sites, for the links that join them", "sites",
            {over_nics(test)}, interleaved(sites_[a].front(), sites_[b].front()));
      }
    }
    plan_.gaps.emplace_back(
        "one ring may not fill the links between two sites, so a slow one among many can pass");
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
  std::vector<Site> sites_;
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
