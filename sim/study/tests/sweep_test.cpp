#include <cmath>

#include "tools/cli/batch/journal.hpp"
#include "tools/cli/tests/program.hpp"

namespace collsim {
namespace {

const std::string two_nodes = " --topology hgx-a100 --nodes 2 --set sizes=[1M,1G] ";

TEST_CASE("each point of a sweep is what `sim run` predicts, in grid order") {
  const auto sweep =
      sim_json("sweep" + two_nodes +
               "--vary topology.network.nics_per_node=2,8 --vary topology.network.gdr=true,false");
  REQUIRE(sweep["points"].size() == 4);
  const auto& point = sweep["points"][1];
  CHECK(point["set"] ==
        nlohmann::json{{"topology.network.nics_per_node", 2}, {"topology.network.gdr", false}});
  const auto run =
      sim_json("run" + two_nodes + "--set topology.network.nics_per_node=2 --set topology.network.gdr=false");
  double product = 1;
  for (const int i : {0, 1}) {
    CHECK(point["results"][i]["time_us"] == run["results"][i]["time_us"]);
    product *=
        sweep["baseline"]["results"][i]["time_us"].get<double>() / run["results"][i]["time_us"].get<double>();
  }
  CHECK(point["mean_gain"].get<double>() == doctest::Approx(std::sqrt(product)));
  CHECK(sweep["points"][2]["mean_gain"] == 1);  // 8 NICs with GPUDirect is the preset
}

TEST_CASE("the table is ranked, shows the bottleneck move, and does not depend on --jobs") {
  const std::string line =
      "sweep --topology hgx-a100 -b 1G -e 1G --vary "
      "nccl.env.NCCL_MIN_NCHANNELS+nccl.env.NCCL_MAX_NCHANNELS=2,4";
  const std::string text = sim(line + " --jobs 1").out;
  CHECK(text == sim(line + " --jobs 5").out);
  CHECK(text.find("Ring/Simple/4") < text.find("Ring/Simple/2 "));
  CHECK(mentions(text, "nvlink -> channel"));
}

TEST_CASE("commas in brackets and quotes do not split, and a release stays text") {
  const auto points = sim_json(
      "sweep --topology hgx-a100 --vary sizes=[1K,2K],{min:\t1M,max:\t1M} --vary "
      "nccl.env.NCCL_ALGO='Ring,Tree' "
      "--vary nccl.version=2.20")["points"];
  REQUIRE(points.size() == 2);
  CHECK(points[0]["results"].size() == 2);
  CHECK(points[1]["set"]["sizes"]["max"] == "1M");
  CHECK(points[1]["set"]["nccl.env.NCCL_ALGO"] == "Ring,Tree");
  CHECK(points[1]["set"]["nccl.version"] == "2.20");
}

TEST_CASE("a file's named points cross its grid, and --vary replaces an axis") {
  const Scratch scratch;
  const std::string file = scratch.write("s.yaml", R"(
topology: hgx-a100
sizes: [1M]
sweep:
  points: [{name: ring, nccl.env.NCCL_ALGO: Ring}, {nccl.env.NCCL_ALGO: Tree}]
  vary: {topology.nodes: [1, 2]}
)");
  const auto points = sim_json("sweep " + file)["points"];
  REQUIRE(points.size() == 4);
  CHECK(points[1]["name"] == "ring");
  CHECK(points[1]["ranks"] == 16);
  CHECK(points[2]["name"].is_null());
  CHECK(points[2]["results"][0]["algorithm"] == "Tree");
  CHECK(mentions(sim("sweep " + file).out, "The number of ranks differs"));
  CHECK(sim_json("sweep " + file + " --vary topology.nodes=3")["points"].size() == 2);
  CHECK(mentions(sim("sweep " + file + " --format csv").out, "\nring,Ring,2,16,"));
  expect_refusal("sweep " + file + " --vary nccl.env.NCCL_ALGO=Ring", "varied twice");
}

TEST_CASE("a point that cannot run keeps its error, and the rest go on") {
  const auto points = sim_json("sweep" + two_nodes + "--vary nccl.env.NCCL_ALGO=NVLS,Ring")["points"];
  CHECK(mentions(points[0]["error"].get<std::string>(), "no algorithm"));
  CHECK(points[0]["results"].empty());
  CHECK(points[1]["results"].size() == 2);
  // Eight GPUs a node are too many for only one of the machines.
  const auto mixed =
      sim_json("sweep" + two_nodes + "--vary topology=hgx-a100,hgx-a100-4 --vary job.gpus_per_node=4,8");
  CHECK(mixed["points"][1]["error"].is_null());
  CHECK(mixed["points"][3]["error"].is_string());
  CHECK(sim("sweep" + two_nodes + "--vary nccl.env.NCCL_ALGO=NVLS").status == 2);
}

TEST_CASE("a point with other sizes has no gain") {
  const std::string line = "sweep" + two_nodes + "--vary sizes=1M,2M";
  const auto points = sim_json(line)["points"];
  CHECK(points[0]["mean_gain"] == 1);
  CHECK(points[1]["mean_gain"].is_null());
  CHECK(mentions(sim(line).out, "# Points that do other work (sizes: 1MiB, 1GiB -> 2MiB):\n  2M "));
}

TEST_CASE("a warning comes once, with the points that it is about") {
  const auto warnings = sim_json(
      "sweep" + two_nodes + "--vary nccl.env.NCCL_MAX_NCHANNELS=2,99 --vary dtype=half,float")["warnings"];
  REQUIRE(warnings.size() == 1);
  CHECK(mentions(warnings[0].get<std::string>(),
                 "(at NCCL_MAX_NCHANNELS=99, dtype=half; NCCL_MAX_NCHANNELS=99, dtype=float)"));
}

TEST_CASE("a rerun with -o takes the finished points from the file, and drops damaged ones") {
  const Scratch scratch;
  const std::string plain = "sweep" + two_nodes + "--format json --vary nccl.env.NCCL_ALGO=Ring,NVLS";
  const std::string keep = " -o " + scratch.path("points");
  const std::string expected = sim(plain).out;
  CHECK(sim(plain + keep).out == expected);
  const std::string whole = scratch.read("points");
  const auto resumes = [&](const std::string& text, const std::string& note) {
    scratch.write("points", text);
    const Outcome outcome = sim(plain + keep);
    CHECK(outcome.out == expected);
    CHECK_MESSAGE(mentions(outcome.err, note), outcome.err);
    CHECK(mentions(sim(plain + keep).err, "3 of 3 points are done"));
  };
  resumes(whole, "3 of 3");
  CHECK(scratch.read("points") == whole);
  resumes(whole.substr(0, whole.size() - 9), "2 of 3");
  CHECK(scratch.read("points") == whole);
  resumes(whole.substr(0, 9), "");
  resumes(std::string(whole).insert(whole.find("time_us") + 9, "1"), "2 of 3");
  CHECK(mentions(sim(plain + ",Tree" + keep).err, "3 of 4"));
}

TEST_CASE("points from other inputs are not reused") {
  const Scratch scratch;
  scratch.write("base.yaml", "{preset: hgx-a100, network: {speed: 200Gb/s}}");
  scratch.write("machine.yaml", "file: base.yaml");
  const std::string scenario = "{topology: {file: machine.yaml, nodes: 2}, sizes: [64M]}";
  const std::string line = "sweep " + scratch.write("s.yaml", scenario) + " --vary dtype=half";
  const auto reuses_nothing = [&](const std::string& flags) {
    const Outcome outcome = sim(line + flags + " -o " + scratch.path("points"));
    CHECK_MESSAGE(mentions(outcome.err, "0 of 2 points"), outcome.err);
    CHECK(outcome.out == sim(line + flags).out);
  };
  REQUIRE(sim(line + " -o " + scratch.path("points")).status == 0);
  reuses_nothing(" --set job.iterations=3");
  reuses_nothing(" -n 1");
  reuses_nothing(" -n 1 --exact");
  scratch.write("base.yaml", "{preset: hgx-a100, network: {speed: 100Gb/s}}");
  reuses_nothing("");
}

TEST_CASE("-o leaves other files alone, and still names a reduction") {
  const Scratch scratch;
  const std::string line = "sweep" + two_nodes + "--vary dtype=half";
  expect_refusal(line + " -o " + scratch.write("notes", "mine\n"), "is not a file of points");
  CHECK(scratch.read("notes") == "mine\n");
  expect_refusal(line + " -o " + scratch.path("no/such/folder"), "cannot write");
  const cli::Journal held(scratch.path("held"), {});
  expect_refusal(line + " -o " + scratch.path("held"), "another sweep is writing");
  CHECK(mentions(sim(line + " --collective broadcast -o max").err, "no collective here reduces"));
}

TEST_CASE("a bad sweep is refused") {
  const std::string sweep = "sweep" + two_nodes;
  expect_refusal(sweep, "nothing is varied");
  expect_refusal(sweep + "--vary topology.nodse=1,2", "Did you mean 'nodes'");
  expect_refusal(sweep + "--vary nccl.env.NCCL_BUFSIZE=1048576", "NCCL_BUFFSIZE");
  expect_refusal(sweep + "--vary topology.nodes=1,many", "'many'");
  expect_refusal(sweep + "--vary topology.nodes=1,,2", "between commas");
  expect_refusal(sweep + "--vary topology..nodes=1", "expected a scenario key");
  expect_refusal(sweep + "--set sweep.vary.dtype=half", "a list of values");
  std::string huge = sweep;
  for (const std::string key : {"a", "b", "c", "d", "e"}) huge += " --vary " + key + "=1,2,3,4,5,6,7";
  expect_refusal(huge, "16807 points, past the limit of 10000");  // 7^5
}

}  // namespace
}  // namespace collsim
