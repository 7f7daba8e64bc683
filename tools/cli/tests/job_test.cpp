#include <fmt/core.h>

#include "tools/cli/tests/program.hpp"

namespace collsim::cli {
namespace {

const std::string buckets = " scenarios/gradient-buckets.yaml --nodes 2 ";

TEST_CASE("a workload's table, JSON and CSV agree") {
  const auto step = sim_json("run" + buckets)["workload"];
  const double time = step["time_us"];
  // 40 + 32 x 2.5 + 6 ms of compute, which the channels slow, and whatever is not compute is exposed.
  const double compute = step["compute_us"];
  CHECK(compute == doctest::Approx(46'000 + 32 * step["operations"][1]["in_company_us"].get<double>()));
  CHECK(compute > 126'000);
  CHECK(time == doctest::Approx(compute + step["exposed_us"].get<double>()));
  CHECK(step["timeline"].size() == 66);
  CHECK(step["timeline"].back()["end_us"] == time);
  const auto& gradients = step["operations"][2];
  CHECK(gradients["runs"] == 32);
  CHECK(gradients["in_company_us"] > gradients["alone_us"]);
  CHECK(mentions(sim("run" + buckets).out, fmt::format("step takes {:.2f} us", time)));
  CHECK(mentions(sim("run" + buckets + "--format csv").out,
                 "\ngradients,buckets,32,all_reduce," + gradients["alone_us"].dump()));
  CHECK_FALSE(sim_json("run" + buckets + "--plan-only")["workload"].contains("time_us"));
}

TEST_CASE("a workload names the fault that slows it, and has a time for each seed") {
  const auto faulty = sim_json("run" + buckets + "--set faults=[{node:\t1,cable:\tnet0,speed:\t25%}]");
  CHECK(mentions(faulty["culprit"]["name"].get<std::string>(), "net0"));
  CHECK(faulty["culprit"]["healthy_time_us"] == sim_json("run" + buckets)["workload"]["time_us"]);
  const auto step = sim_json(
      "run" + buckets + "--set topology.fabric={nodes_per_leaf:\t1,routing:\tecmp,seeds:\t3}")["workload"];
  CHECK(step["seeds"]["count"] == 3);
  CHECK(step["seeds"]["median"]["time_us"] == step["time_us"]);
}

TEST_CASE("a sweep ranks workloads by step time") {
  const std::string key = "workload.operations.layers.operations.gradients.size";
  const std::string line = "sweep" + buckets + "--vary " + key + "=1G,64M";
  const auto sweep = sim_json(line);
  const double time = sim_json("run" + buckets + "--set " + key + "=1G")["workload"]["time_us"];
  CHECK(sweep["points"][0]["workload"]["time_us"] == time);
  CHECK(sweep["points"][0]["mean_gain"] == sweep["baseline"]["workload"]["time_us"].get<double>() / time);
  const std::string table = sim("sweep" + buckets + "--vary topology.network.gdr=false,true").out;
  CHECK(table.find("\n  true") < table.find("\n  false"));
}

TEST_CASE("a split's bandwidths are those of one group") {
  const auto run = sim_json("run scenarios/one-ring-a-rail.yaml -b 64M -e 64M");
  CHECK(run["ranks"] == 4);
  CHECK(run["communicators"] == 8);
  const auto& result = run["results"][0];
  CHECK(result["busbw_GBps"].get<double>() ==
        doctest::Approx(result["algbw_GBps"].get<double>() * 2 * 3 / 4));
}

TEST_CASE("start-up is marked as an estimate, and can be swept") {
  const auto run = sim_json("run --topology hgx-a100 --nodes 512 --startup");
  CHECK(run["startup"]["estimate"] == true);
  CHECK(mentions(run["warnings"].dump(), "an estimate"));
  const auto sweep = sim_json("sweep --topology hgx-a100 --startup --vary topology.nodes=512");
  CHECK(sweep["points"][0]["startup"] == run["startup"]);
  CHECK(sweep["points"][0]["mean_gain"] < 1);
  expect_refusal("sweep --topology hgx-a100 --vary startup.roots=1,2", "cannot be compared");
}

TEST_CASE("a group inside a node does not call the network's settings idle") {
  const std::string settings =
      " --set nccl.env.NCCL_SOCKET_NTHREADS=1 --set job.cores_per_rank=4 --plan-only";
  const std::string step =
      "run --topology hgx-a100 --set topology.network.kind=tcp --set workload.groups.tensor=8 "
      "--set workload.operations.a.collective=all_reduce --set workload.operations.a.size=1M --set "
      "workload.operations.a.group=tensor "
      "--set workload.operations.b.collective=all_reduce --set workload.operations.b.size=1M";
  CHECK(sim_json(step + settings + " --nodes 2")["warnings"].empty());
  CHECK(mentions(sim(step + settings).err, "one node uses no network"));
}

TEST_CASE("commands that time one communicator refuse the rest") {
  const std::string refusal = "one communicator of all ranks";
  expect_refusal("tune scenarios/one-ring-a-rail.yaml", refusal);
  expect_refusal("tune --topology hgx-a100 --set startup=true", refusal);
}

}  // namespace
}  // namespace collsim::cli
