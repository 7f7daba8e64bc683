#include <doctest/doctest.h>

#include <set>

#include "validate/check/fleet/peers.hpp"
#include "validate/check/tests/checked_log.hpp"
#include "validate/check/tests/simulated_fleet.hpp"

namespace collsim::check {
namespace {

using Texts = std::vector<std::string>;

Texts suspects_of(const Findings& findings) {
  Texts names;
  for (const SuspectPart& suspect : findings.suspects)
    names.push_back(fmt::format("{} {}", name(suspect.kind), suspect.name));
  return names;
}

/// Logs of pairs of hosts that differ only in how long they take.
struct Pairs {
  void add(int a, int b, double slowdown) {
    logs::TestRun& run = runs.emplace_back(healthy());
    run.where.file = fmt::format("{}-{}.log", a, b);
    std::fill_n(run.hosts.begin(), 8, fmt::format("n{}", a));
    std::fill_n(run.hosts.begin() + 8, 8, fmt::format("n{}", b));
    const double noisy = slowdown * std::exp(noise * std::normal_distribution<double>()(random));
    for (logs::TestRow& row : run.rows) row.in_place = row.time = row.time.scaled(noisy);
  }
  void fail(int a, int b) {
    add(a, b, 1);
    runs.back().rows.clear();
    runs.back().failure = "it died";
  }
  void add_all(int hosts, const auto& slowdown_of) {
    for (int a = 0; a < hosts; ++a) {
      for (int b = a + 1; b < hosts; ++b) add(a, b, slowdown_of(a, b));
    }
  }
  Findings check(const std::string& scenario = "{}") const {
    Warnings unwanted;
    return check_runs(runs, parse_yaml(scenario, "cluster.yaml"), {{}, /*verdict_only=*/true}, unwanted);
  }

  std::vector<logs::TestRun> runs;
  double noise = 0.01;
  std::mt19937 random{1};

  static const logs::TestRun& healthy() {
    static const logs::TestRun run = [] {
      Warnings unwanted;
      const std::string log = "# Collective test starting: all_reduce_perf\n" +
                              SimulatedLog{.nodes = 2, .sizes = "-b 64M -e 64M"}.log();
      return logs::read_nccl_tests_text(log, "pair.log", unwanted).at(0);
    }();
    return run;
  }
};

TEST_CASE("peers find their level and noise though half of them are slow") {
  std::mt19937 random(2);
  std::normal_distribution<double> normal(0.5, 0.02);
  std::vector<double> times(400);
  for (int i = 0; i < 400; ++i) times[i] = normal(random) + (i % 2 == 0 ? 0 : 0.2 + i / 400.0);
  const Peers peers(times);
  CHECK(peers.level() == doctest::Approx(0.5).epsilon(0.005));
  CHECK(peers.noise() == doctest::Approx(0.02).epsilon(0.15).scale(0));
  CHECK(peers.weight_of(0.52) < 0);
  CHECK(peers.weight_of(0.64) > 10);
  CHECK(peers.weight_of(0.2) < 0);  // To be fast is no fault.
}

TEST_CASE("a healthy fleet with 3% of noise has no suspect") {
  for (int seed = 0; seed < 30; ++seed) {
    Pairs pairs{.noise = 0.03, .random = std::mt19937(seed)};
    if (seed % 3 == 0) {
      pairs.add_all(17, [](int, int) { return 1; });
    } else {
      for (int host = 0; host < (seed % 3 == 1 ? 8 : 128); host += 2) pairs.add(host, host + 1, 1);
    }
    CAPTURE(seed);
    const Findings findings = pairs.check();
    CHECK(suspects_of(findings).empty());
    CHECK(findings.count(Verdict::slow) == 0);
  }
}

TEST_CASE("peers show a host that is 8% slow, which the model's range hides") {
  Pairs pairs;
  pairs.add_all(10, [](int a, int b) { return a == 6 || b == 6 ? 1.08 : 1; });
  const Findings findings = pairs.check();
  CHECK(suspects_of(findings) == Texts{"host n6"});
  CHECK(findings.count(Verdict::slow) >= 8);
}

TEST_CASE("a lone slow pair leaves two rivals, and the next tests part them") {
  Pairs pairs;
  for (int host = 0; host < 64; host += 2) pairs.add(host, host + 1, host == 36 ? 2 : 1);
  const Findings first = pairs.check();
  REQUIRE(first.suspects.size() == 2);
  CHECK(first.suspects[0].rivals == Texts{first.suspects[1].name});
  for (const NextTest& test : first.next_tests) {
    if (test.hosts.size() != 2 || test.order.gpus_per_node != 8) continue;
    const int host = std::stoi(test.hosts[0].substr(1));
    pairs.add(host, std::stoi(test.hosts[1].substr(1)), host == 37 ? 2 : 1);
  }
  CHECK(suspects_of(pairs.check()) == Texts{"host n37"});
}

TEST_CASE("failed runs are evidence, and a slow cluster does not hide them") {
  Pairs pairs;
  pairs.add_all(6, [](int, int) { return 3; });
  for (int host = 0; host < 4; ++host) pairs.fail(host, 9);
  const Findings findings = pairs.check();
  CHECK(suspects_of(findings) == Texts{"cluster the whole cluster", "host n9"});
  CHECK(findings.suspects[0].shortfall.value_or(0) == doctest::Approx(3).epsilon(0.02));
  CHECK(findings.count(Verdict::failed) == 4);
}

TEST_CASE("a dead host is known by the names of its empty or cut-off logs") {
  Pairs pairs;
  pairs.add_all(6, [](int, int) { return 1; });
  for (int host = 0; host < 6; ++host) {
    pairs.fail(host, 9);
    pairs.runs.back().hosts.resize(host);
    pairs.runs.back().where.file = fmt::format("logs/pair_n{}_n9.log", host);
  }
  CHECK(suspects_of(pairs.check()) == Texts{"host n9"});
}

TEST_CASE("several bad hosts are each named, and nothing else is") {
  Pairs pairs;
  pairs.add_all(8, [](int a, int b) { return a < 3 || b < 3 ? 2 : 1; });
  Texts suspects = suspects_of(pairs.check());
  std::ranges::sort(suspects);
  CHECK(suspects == Texts{"host n0", "host n1", "host n2"});
}

TEST_CASE("pairs that are slow between two groups blame what joins the groups") {
  Pairs pairs;
  pairs.add_all(8, [](int a, int b) { return a / 4 != b / 4 ? 2 : 1; });
  CHECK(suspects_of(pairs.check()) == Texts{"link between n[0-3] and n[4-7]"});

  Pairs on_leaves;
  on_leaves.add_all(12, [](int a, int b) { return a / 4 != b / 4 && b >= 8 ? 2 : 1; });
  const Findings placed = on_leaves.check(
      "topology: {preset: hgx-h100, nodes: 12, fabric: {nodes_per_leaf: 4, wiring: top_of_rack}}");
  CHECK(suspects_of(placed) == Texts{"link uplinks of leaf2"});
}

TEST_CASE("one pair that is slow, of hosts that are good with others, blames neither") {
  Pairs pairs;
  pairs.add_all(8, [](int a, int b) { return a == 2 && b == 5 ? 2 : 1; });
  const Texts suspects = suspects_of(pairs.check());
  REQUIRE(suspects.size() == 1);
  CHECK(suspects[0] == "link between n[2,5]");
}

TEST_CASE("a run on half of a host's GPUs is not taken for one on a smaller board") {
  const std::string half = SimulatedLog{.sizes = "-b 1G -e 1G", .gpus = 4}.log();
  CHECK(Checked(half, "--verdict-only").run["machine"] == "hgx-h100-4");
  CHECK(Checked(half + SimulatedLog{.sizes = "-b 1G -e 1G"}.log(), "--verdict-only").run["machine"] ==
        "hgx-h100");
}

TEST_CASE("check says what no run covered, and acceptance leaves nothing") {
  Pairs pairs;
  pairs.add_all(3, [](int, int) { return 1; });
  const Findings few = pairs.check("topology: {preset: hgx-h100, nodes: 5}");
  const std::string gaps = fmt::format("{}", fmt::join(few.untested, "\n"));
  CHECK(mentions(gaps, "2 nodes of the scenario"));
  CHECK(mentions(gaps, "a dead one can pass"));
  CHECK(mentions(gaps, "the links between the GPUs of every host"));
  CHECK(few.next_tests.size() == 2);

  SimulatedFleet fleet("{preset: hgx-h100, nodes: 7, fabric: {nodes_per_leaf: 4}}");
  fleet.accept();
  const Findings all = fleet.check();
  CHECK(all.untested == Texts{});
  CHECK(suspects_of(all).empty());
}

TEST_CASE("a host whose ranks share a core shows at small sizes") {
  SimulatedFleet fleet("{preset: hgx-h100, nodes: 8}");
  fleet.start({{"{node: 2, cores: 1}", {2}}}, 0.03, 1);
  fleet.accept();
  for (const NextTest& test : fleet.check().next_tests) fleet.run(test);
  const Findings findings = fleet.check();
  REQUIRE(suspects_of(findings) == Texts{"host gpu002"});
  INFO(findings.suspects[0].evidence);
  CHECK(mentions(findings.suspects[0].evidence, "at small sizes"));
}

TEST_CASE("accept tests each site by itself, and the links between two with one ring") {
  for (const std::string fabric :
       {"{nodes_per_leaf: 2, sites: {distance: 100km}}",
        "{switches: {a: {nodes: 0-4}, b: {nodes: 5-9, switches: a, length: 100km}}}"}) {
    CAPTURE(fabric);
    Warnings unwanted;
    const Acceptance plan = plan_acceptance(
        parse_yaml("topology: {preset: hgx-h100, nodes: 10, fabric: " + fabric + "}", "c"), unwanted);
    std::map<std::string, int> crossing;
    std::set<int> paired;
    for (const Round& round : plan.rounds) {
      for (const Trial& trial : round.trials) {
        for (const std::vector<int>& group : trial.groups) {
          if (std::ranges::min(group) < 5 && std::ranges::max(group) >= 5) ++crossing[trial.name];
          if (trial.name == "pair") paired.insert(group.begin(), group.end());
        }
      }
    }
    CHECK(crossing["pair"] + crossing["uplinks"] == 0);
    CHECK(crossing["sites"] == 1);
    CHECK(paired.size() == 10);
  }
}

TEST_CASE("no node is in two runs of a round, and each is in a test of each kind") {
  for (const int nodes : {2, 5, 33, 100}) {
    Warnings unwanted;
    const Acceptance plan = plan_acceptance(
        parse_yaml(
            fmt::format("topology: {{preset: hgx-h100, nodes: {}, fabric: {{nodes_per_leaf: 3}}}}", nodes),
            "c"),
        unwanted);
    std::map<std::string, std::set<int>> tested;
    for (const Round& round : plan.rounds) {
      std::set<int> busy;
      for (const Trial& trial : round.trials) {
        for (const std::vector<int>& group : trial.groups) {
          for (const int node : group) CHECK(busy.insert(node).second);
          tested[trial.name].insert(group.begin(), group.end());
        }
      }
    }
    CAPTURE(nodes);
    CHECK(std::ssize(tested["node"]) == nodes);
    CHECK(std::ssize(tested["pair"]) == nodes);
    CHECK(std::ssize(tested["uplinks"]) == (nodes > 3 ? nodes : 0));
  }
}

}  // namespace
}  // namespace collsim::check
