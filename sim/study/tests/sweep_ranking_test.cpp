#include "sim/study/sweep_ranking.hpp"

#include "tools/cli/tests/program.hpp"

namespace collsim {
namespace {

using Places = std::vector<std::size_t>;

struct MadeDesign {
  std::optional<double> cost;
  double us;
  int ranks = 100;
  int peers = 0;
  std::string node = "8 x h100";
};

/// The first is the baseline.
Ranking rank_designs(const std::vector<MadeDesign>& designs) {
  Sweep sweep;
  std::vector<std::vector<Compared>> times;
  for (const MadeDesign& design : designs) {
    SweepPoint& point = sweep.points.emplace_back();
    point.work = point.peers = design.peers;
    point.bill = {{.nodes = {1, {design.node}}}, true, {design.cost}};
    const Time time = Time::from_us(design.us);
    times.push_back({{time, {time / 2, time * 2}, design.ranks}});
  }
  return rank_points(sweep, times);
}

TEST_CASE("the choice is the cheapest within 2% of the fastest, and so is each step down") {
  const Ranking ranking = rank_designs(
      {{100, 10}, {90, 10.1}, {80, 12}, {79, 12.1}, {95, 11}, {85, 30}, {50, 40}, {50, 40}, {79, 12.2}});
  const Comparison& all = ranking.comparisons.at(0);
  CHECK(all.points == Places{0, 1, 4, 2, 3, 8, 5, 6, 7});
  CHECK(all.choice == 1);
  CHECK(all.steps_down == Places{3, 6});
  const auto of = [&](std::size_t point) { return ranking.placings[point].value(); };
  for (const std::size_t point : Places{0, 1, 2, 3, 6, 7}) CHECK(!of(point).beaten_by);
  CHECK(of(8).beaten_by == 3);  // at the same cost
  // Gains are known to about a quarter, which 11 over 10.1 is within and 30 over 12 is not.
  CHECK((of(4).beaten_by == 1 && of(4).beaten_within_noise));
  CHECK((of(5).beaten_by == 2 && !of(5).beaten_within_noise));
  CHECK(of(6).saving == 40);
  CHECK(of(6).slowdown == doctest::Approx(40 / 10.1));
}

TEST_CASE("a design does not win by having fewer GPUs, less work or no price") {
  // 99 for 98 GPUs is more for each than 100 for 100.
  const Ranking ranking = rank_designs({{100, 10}, {99, 10, 98}, {1, 1, 8, 1}, {std::nullopt, 5}});
  REQUIRE(ranking.comparisons.size() == 1);
  CHECK(ranking.comparisons[0].per_gpu);
  CHECK(ranking.comparisons[0].choice == 0);
  CHECK(ranking.placings[1].value().beaten_by == 0);
  CHECK(!ranking.placings[0].value().as_fast);
  CHECK(!ranking.placings[2]);
}

TEST_CASE("a point that repeats the baseline stands for it, and a rival machine has its own choice") {
  const Ranking ranking = rank_designs({{100, 10},
                                        {100, 10},
                                        {130, 11, 100, 0, "tray"},
                                        {120, 11.1, 100, 0, "tray"},
                                        {110, 20, 100, 0, "tray"}});
  CHECK(ranking.comparisons.at(0).points == Places{1, 2, 3, 4});
  CHECK(ranking.comparisons[0].other_nodes == 3);
  CHECK(ranking.placings[0].value().as_fast);
}

TEST_CASE("racks and nodes of about as many GPUs are compared, for calls and for a workload") {
  const Scratch scratch;
  const std::string designs = R"(
topology: {preset: hgx-b200, nodes: 37}
prices: {node: 800, nic: 0, switch: 0, cable: 0}
sweep:
  points:
    - {name: racks, topology.preset: gb200-nvl72, topology.nodes: 72, prices.node: 410, topology.fabric: none}
    - {name: fewer, topology.nodes: 35}
)";
  for (const char* work : {"sizes: [1MiB]", R"(workload:
  groups: {tensor: 4, data: {stride: tensor}}
  operations:
    inner: {collective: all_reduce, size: 1MiB, group: tensor}
    outer: {collective: all_reduce, size: 1MiB, group: data})"}) {
    const std::string line = "sweep " + scratch.write("s.yaml", designs + work);
    const auto sweep = sim_json(line);
    // 288 GPUs are 2.7% fewer than 296, and 280 are 5.4% fewer.
    const auto& racks = sweep["points"][0];
    CHECK(sweep["comparisons"].size() == 1);
    CHECK(racks["same_work"] == false);
    CHECK(racks["cost"] == 72 * 410);
    CHECK(racks["compared_cost"] == 410 / 4.0);
    CHECK(sweep["baseline"]["unbeaten"] == true);  // at 100 a GPU, though its total is higher
    CHECK(!sweep["points"][1].contains("unbeaten"));
    CHECK(mentions(sim(line).out, "The jobs have 288 to 296 GPUs"));
  }
}

TEST_CASE("a sweep says what a step down saves and loses") {
  const std::string line =
      "sweep --topology hgx-h100 --nodes 2 --set sizes=[1G] --set "
      "prices={node:\t1000,nic:\t50,switch:\t0,cable:\t0} "
      "--vary topology.network.nics_per_node=4";
  const auto sweep = sim_json(line);
  // 8 NICs fewer save 400 of 2,800.
  CHECK(sweep["comparisons"][0]["headline"] == "The fastest design is the baseline, at 2,800");
  CHECK(mentions(sweep["comparisons"][0]["findings"][0].get<std::string>(),
                 "The next step down, \"4 NICs a node\", saves 400 (14%) and takes "));
  CHECK(sweep["points"][0]["slowdown"].get<double>() ==
        doctest::Approx(1 / sweep["points"][0]["mean_gain"].get<double>()));
  CHECK(mentions(sim(line + " --format csv").out, ",cost,"));
  CHECK(sim_json(line + " --vary prices.node=1,2")["no_effect"].empty());
}

}  // namespace
}  // namespace collsim
