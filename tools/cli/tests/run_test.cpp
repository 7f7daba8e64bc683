#include "tools/cli/tests/program.hpp"

namespace collsim::cli {
namespace {

TEST_CASE("nccl-tests' flags give the documented JSON") {
  const auto document =
      sim_json("run --topology hgx-h100 --nodes 2 --collective all_reduce,alltoall -b 1K -e 1G -f 1024");
  CHECK(document["format"] == 1);
  CHECK(document["warnings"].empty());
  REQUIRE(document["results"].size() == 6);
  const auto& large = document["results"][2];
  CHECK(large["collective"] == "all_reduce");
  CHECK(large["size_bytes"] == 1 << 30);
  const double algbw = (1 << 30) / large["time_us"].get<double>() / 1e3;
  CHECK(large["algbw_GBps"].get<double>() == doctest::Approx(algbw));
  CHECK(large["busbw_GBps"].get<double>() == doctest::Approx(algbw * 2 * 15 / 16));
  CHECK(large["algorithm"] == "NVLSTree");
  CHECK(large["protocol"] == "Simple");
  CHECK(large["channels"] == 16);
  CHECK(document["results"][0]["bottleneck"]["kind"] == "latency");
  CHECK(document["results"][5]["algorithm"] == "P2P");
  CHECK(document["results"][5]["bottleneck"]["kind"] == "nic");
  CHECK(document["plan"]["channels"] == 16);
  CHECK(document["plan"]["search"]["ring"]["bw_inter"] == 48);
  for (const char* counter : {"calls", "transfers", "events"}) CHECK(document["stats"][counter] > 0);
}

TEST_CASE("--plan-only simulates nothing, and --exact every call") {
  const auto plan = sim_json("run --topology hgx-a100 -b 1M -e 1M --plan-only");
  CHECK_FALSE(plan["results"][0].contains("time_us"));
  CHECK(plan["stats"]["events"] == 0);
  CHECK(sim_json("run --topology hgx-a100 -b 1M -e 1M --exact")["stats"]["calls"] == 20);
}

TEST_CASE("the table and CSV hold the same result") {
  const std::string line = "run --topology hgx-a100 -b 1M -e 1M";
  const auto result = sim_json(line)["results"][0];
  CHECK(mentions(sim(line).out, std::to_string(static_cast<int>(result["time_us"].get<double>())) + "."));
  const std::string csv = sim(line + " --format csv").out;
  CHECK(csv.starts_with(
      "collective,size_bytes,time_us,algbw_GBps,busbw_GBps,algorithm,protocol,channels,"
      "bottleneck_kind,bottleneck_name,time_low_us,time_high_us,range_basis,range_widened_by\n"
      "all_reduce,1048576," +
      result["time_us"].dump()));
}

TEST_CASE("a scenario finds its topology and profile beside it, and flags override it") {
  const Scratch scratch;
  scratch.write("machine.yaml", sim("topo hgx-a100 --format yaml").out);
  scratch.write("slow.yaml", "format: 1\ncosts: {host: {launch: 500us}}");
  const std::string file =
      scratch.write("s.yaml", "topology: machine.yaml\ncalibration: slow.yaml\nsizes: [1K]");
  const auto document = sim_json("run " + file + " --set topology.nodes=2 --set job.gpus_per_node=2");
  CHECK(document["ranks"] == 4);
  CHECK(document["results"][0]["time_us"].get<double>() == doctest::Approx(500).epsilon(0.02));
}

TEST_CASE("warnings reach standard error and the JSON") {
  const std::string line = "run --topology hgx-h100 -e 8 --set nccl.env.NCCL_ALGOO=Ring";
  CHECK(mentions(sim(line).err, "did you mean NCCL_ALGO?"));
  CHECK(sim_json(line)["warnings"].size() == 1);
}

TEST_CASE("bad usage and bad input exit with 2 and say why") {
  expect_refusal("", "Examples");
  expect_refusal("rnu", "Did you mean 'run'?");
  expect_refusal("run", "--topology");
  expect_refusal("run missing.yaml", "cannot read missing.yaml");
  expect_refusal("run --topology hgx-h100 --exatc", "Did you mean '--exact'?");
  expect_refusal("run --topology hgx-h10", "Did you mean 'hgx-h100'?");
  expect_refusal("run --topology hgx-h100 --format xml", "table, json, csv");
  expect_refusal("run --topology hgx-h100 --set nodes", "key.path=value");
  expect_refusal("run --topology hgx-h100 --set topology.network.speed=400", "400Gb/s");
  expect_refusal("run --topology hgx-a100 --set nccl.env.NCCL_ALGO=NVLS", "NCCL_ALGO");
  CHECK(sim("run --help").status == 0);
}

TEST_CASE("topo counts what the file describes, and lists the presets") {
  const auto document = sim_json("topo hgx-h100");
  CHECK(document["gpus"] == 8);
  CHECK(document["nics"] == 8);
  CHECK(document["numa_nodes"] == 2);
  CHECK(document["nvlinks_per_gpu"] == 18);
  CHECK(mentions(sim("topo").out, "gb200-nvl72"));
}

TEST_CASE("seeds and the culprit are in every format") {
  const std::string line =
      "run scenarios/one-slow-pair.yaml --set job.placement=1-2 --set topology.fabric.seeds=3";
  const auto document = sim_json(line);
  const auto& result = document["results"][0];
  CHECK(result["time_us"] == result["seeds"]["median"]["time_us"]);
  CHECK(document["culprit"]["name"] == "the cable of net2 on node 1 at 50%");
  CHECK(document["culprit"] == result["culprit"]);
  CHECK(mentions(sim(line + " --format csv").out, "seeds_worst_time_us"));
  const std::string table = sim(line).out;
  CHECK((mentions(table, "worst") && mentions(table, "# culprit: the cable of net2")));

  const auto elsewhere = sim_json("run scenarios/one-slow-pair.yaml --set job.placement=2-3");
  CHECK(elsewhere["culprit"].is_null());
  CHECK(mentions(elsewhere["warnings"].dump(), "no traffic"));
  CHECK(sim_json("topo scenarios/one-slow-pair.yaml")["fabric"]["links"] == 16);  // 2 leaves of 8 ports
}

TEST_CASE("every example scenario runs") {
  int examples = 0;
  for (const auto& file : std::filesystem::directory_iterator("scenarios")) {
    CHECK_FALSE(sim_json("run " + file.path().string())["results"].empty());
    ++examples;
  }
  CHECK(examples > 0);
}

TEST_CASE("a what-if says that NCCL would not run it") {
  const std::string scenario =
      " --topology hgx-h100 --collective alltoall --set sizes=1KiB --set algorithm=bruck";
  const nlohmann::json document = sim_json("run" + scenario + " --plan-only");
  CHECK(document["results"][0]["algorithm"] == "Bruck");
  CHECK(document["results"][0]["what_if"] == true);
  CHECK(mentions(document["warnings"][0].get<std::string>(), "NCCL would not run Bruck"));
  expect_refusal("tune" + scenario, "`sim sweep` compares what-ifs");
  expect_refusal("validate sockets --collective alltoallv", "found 'alltoallv'");
}

TEST_CASE("an alltoallv reads its matrix from a CSV file beside the scenario") {
  const Scratch scratch;
  const std::string scenario = scratch.write("s.yaml",
                                             "{topology: hgx-h100, job: {gpus_per_node: 2}, collective: "
                                             "alltoallv, sizes: 1MB, traffic: {file: t.csv}}");
  scratch.write("t.csv", "\xEF\xBB\xBF# tokens\r\n1, 0\r\n\r\n3, 0\r\n");
  const nlohmann::json result = sim_json("run " + scenario)["results"][0];
  // Rank 0 receives 3/4 of the 2 MB.
  CHECK(result["hot_rank"] == 0);
  CHECK(result["busbw_GBps"].get<double>() == doctest::Approx(1.5e3 / result["time_us"].get<double>()));
  scratch.write("t.csv", "1,0\n3,many\n");
  expect_refusal("run " + scenario, "t.csv:2: found 'many'");
}

}  // namespace
}  // namespace collsim::cli
