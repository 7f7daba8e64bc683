#include "tools/cli/tests/program.hpp"

namespace collsim {
namespace {

using Changes = std::vector<std::string>;

const std::string small_sweep = "sweep --topology hgx-a100-4 --nodes 2 --set sizes=[1M] ";

Changes work_changes(const std::string& line) {
  const auto point = sim_json(line)["points"][0];
  CHECK(point["same_work"] == point["work_changes"].empty());
  return point["work_changes"].get<Changes>();
}

TEST_CASE("a point says how its calls differ from the baseline's") {
  const auto changes = [](const std::string& flags) { return work_changes(small_sweep + flags); };
  CHECK(changes("--vary topology.nodes=3") == Changes{"ranks: 8 -> 12"});
  CHECK(changes("--vary sizes=[1M,2M]") == Changes{"sizes: 1MiB -> 1MiB, 2MiB"});
  CHECK(changes("--vary dtype=half") == Changes{"dtype (sizes are in bytes): float -> half"});
  CHECK(changes("--vary job.iterations=1") == Changes{"iterations: 20 -> 1"});
  CHECK(changes("--collective all_gather --vary collective=alltoall") ==
        Changes{"collective: all_gather -> alltoall"});
  CHECK(changes("--set nccl.env.NCCL_TESTS_SPLIT=MOD2 --vary nccl.env.NCCL_TESTS_SPLIT=DIV4") ==
        Changes{"communicators: 2 of 4 ranks (0, 2, ...) -> 2 of 4 ranks (0, 1, ...)"});
  CHECK(changes("--vary topology.network.gdr=false").empty());
  CHECK(changes("--gpus-per-node 2 --vary job.gpus=[3,0]").empty());
}

TEST_CASE("a point says what became of a workload's groups, and what did not follow them") {
  const Scratch scratch;
  const std::string sweep = "sweep " + scratch.write("s.yaml", R"(
topology: {preset: hgx-a100-4, nodes: 2}
workload:
  groups: {tensor: 4, data: {stride: tensor}}
  operations:
    layer: {compute: 1ms, repeat: 2}
    inner: {collective: all_reduce, size: 1MiB, group: tensor}
    outer: {collective: all_gather, size: 1MiB, group: data}
)");
  const std::string kept = "compute times and sizes stay as written, and are not scaled to match";
  CHECK(work_changes(sweep + " --vary topology.nodes=3") ==
        Changes{"ranks: 8 -> 12", "group tensor: 2 of 4 ranks -> 3 of 4 ranks",
                "group data: 4 of 2 ranks -> 4 of 3 ranks", kept});
  const std::string halved = sweep + " --vary workload.groups.tensor=2";
  CHECK(work_changes(halved).back() == kept);
  CHECK(work_changes(halved + " --vary workload.operations.layer.compute=2ms")
            .back()
            .starts_with("sizes stay"));
  CHECK(work_changes(sweep + " --vary workload.operations.layer.repeat=1") == Changes{"layer runs: 2 -> 1"});
  CHECK(work_changes(sweep + " --vary workload.operations.outer.stream=side").empty());
  CHECK(mentions(sim(halved + " --format csv").out, kept));
}

TEST_CASE("less work is not ranked above the same work, and is compared with its like") {
  const std::string line = small_sweep + "--vary topology.nodes=1,2 --vary nccl.env.NCCL_PROTO=Simple,LL128";
  const auto points = sim_json(line)["points"];
  REQUIRE(points[1]["mean_gain"] > points[3]["mean_gain"]);
  const std::string table = sim(line).out;
  CHECK(table.rfind("\n  2 ") < table.find("\n# Points that do other work (ranks: 8 -> 4):\n  1 "));
  CHECK(mentions(table, "\n# Points that do other work (ranks: 8 -> 4):\n  1 "));
  CHECK(points[0]["work"] == points[1]["work"]);
  CHECK(points[1]["same_work_gain"].get<double>() ==
        doctest::Approx(points[0]["results"][0]["time_us"].get<double>() /
                        points[1]["results"][0]["time_us"].get<double>()));
  CHECK(points[3]["same_work_gain"] == points[3]["mean_gain"]);
}

TEST_CASE("each collective of a sweep has its own gain") {
  const std::string line = small_sweep + "--collective broadcast,alltoall --vary nccl.env.NCCL_PROTO=Simple";
  const auto point = sim_json(line)["points"][0];
  for (const auto& result : point["results"])
    CHECK(point["collective_gains"][result["collective"].get<std::string>()].get<double>() ==
          doctest::Approx(result["gain"].get<double>()));
  CHECK(point["collective_gains"]["broadcast"] != point["collective_gains"]["alltoall"]);
  CHECK(mentions(sim(line).out, "broadcast  alltoall"));
  CHECK(mentions(sim(line + " --format csv").out, ",collective_gain,"));
}

TEST_CASE("a sweep names a key that changes nothing, and a fault that nothing meets") {
  const std::string line = small_sweep + "--vary op=sum,prod --vary topology.network.speed=10Gb/s,200Gb/s";
  CHECK(sim_json(line)["no_effect"].get<Changes>() == Changes{"op"});
  CHECK(mentions(sim(line).out, "Every value of op gives exactly the same times"));
  const std::string fault =
      small_sweep + "--set faults.node=1 --set faults.cable=net0 --set faults.speed=50%";
  CHECK(mentions(sim(fault + " --vary job.nodes=1,2").err, "50%) (at job.nodes=1)"));
}

TEST_CASE("the ports of the switches are shown by topo, run and sweep") {
  const std::string rack = " --set topology.nodes=20 --set topology.fabric.nodes_per_leaf=10";
  const std::string wiring = "topology.fabric.wiring=top_of_rack";
  const auto topo = sim_json("topo hgx-a100" + rack + " --set " + wiring);
  CHECK(topo["fabric"]["switch_ports"] == nlohmann::json{{"leaf", 160}, {"spine", 2}});  // 80 down and 80 up
  CHECK(mentions(topo["warnings"][0].get<std::string>(),
                 "a leaf of 160 ports is larger than any fixed switch"));
  CHECK(mentions(sim("topo hgx-a100" + rack).out, "Switch ports: 20 per leaf, 16 per spine\n"));
  const std::string table = sim("sweep --topology hgx-a100 -e 8" + rack + " --vary " + wiring).out;
  CHECK(mentions(table, "# switch ports: 20 per leaf, 16 per spine\n"));
  CHECK(mentions(table, "  160 per leaf, 2 per spine  "));
}

}  // namespace
}  // namespace collsim
