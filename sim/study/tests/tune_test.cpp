#include <cmath>
#include <regex>

#include "tools/cli/tests/program.hpp"

namespace collsim {
namespace {

using nlohmann::json;

const std::string ethernet =
    " --topology hgx-a100 --nodes 2 --gpus-per-node 1 --set topology.network.kind=tcp"
    " --set topology.network.speed=100Gb/s --set sizes=64M ";

const std::string alone = " --other-calls none ";

double first_time(const json& holder) { return holder["results"][0]["time_us"]; }

std::string as_flags(const json& env) {
  std::string flags;
  for (const auto& [variable, text] : env.items())
    flags += " --set nccl.env." + variable + "=" + text.get<std::string>();
  return flags;
}

/// The largest time with `change` over that without, of each collective from small to large.
double worst_slowdown(const std::string& job, const std::string& change) {
  const std::string line =
      "run " + job + " --collective all_reduce,all_gather,broadcast,sendrecv -b 8K -e 512M -f 4 ";
  const json before = sim_json(line)["results"];
  const json after = sim_json(line + change)["results"];
  double worst = 0;
  for (std::size_t i = 0; i < before.size(); ++i)
    worst = std::max(worst, after[i]["time_us"].get<double>() / before[i]["time_us"].get<double>());
  return worst;
}

/// Comments as one line.
std::string unwrapped(const std::string& text) { return std::regex_replace(text, std::regex("\n# +"), " "); }

TEST_CASE("the proposal gives its time under `sim run`, and no point of a grid is over 2% faster") {
  const json best = sim_json("tune" + alone + ethernet)["best"];
  CHECK(best["env"].contains("NCCL_SOCKET_NTHREADS"));
  const json run = sim_json("run" + ethernet + as_flags(best["env"]));
  CHECK(first_time(run) == first_time(best));
  CHECK(run["warnings"].empty());
  const json grid =
      sim_json("sweep" + ethernet +
               "--vary nccl.env.NCCL_MIN_NCHANNELS+nccl.env.NCCL_MAX_NCHANNELS=1,2,4,8,16 "
               "--vary nccl.env.NCCL_SOCKET_NTHREADS=0,1,2 --vary nccl.env.NCCL_NSOCKS_PERTHREAD=1,4");
  for (const json& point : grid["points"]) CHECK(first_time(best) <= 1.02 * first_time(point));
  CHECK(sim("tune" + alone + ethernet + "--jobs 1").out == sim("tune" + alone + ethernet + "--jobs 5").out);
}

TEST_CASE("channels are preferred to threads, unless the channels are limited") {
  const auto threads = [](const std::string& flags) {
    return std::stoi(sim_json("tune" + alone + ethernet + flags)["best"]["env"]["NCCL_SOCKET_NTHREADS"]
                         .get<std::string>());
  };
  // Several threads fill this NIC, whether they share a channel or each has its own.
  const std::string slower = "--set topology.network.speed=32Gb/s --set sizes=1G --collective all_gather ";
  CHECK(threads(slower) == 1);
  CHECK(threads(slower + "--max-channels 1") > 1);
}

TEST_CASE("over busy sockets tune keeps Ring, which real NCCL ran faster than Tree") {
  const json best = sim_json(
      "tune" + alone + " --topology h100-loopback --nodes 2 --nccl 2.28.9 -n 5 --set sizes=64M")["best"];
  CHECK(best["results"][0]["algorithm"] == "Ring");
}

TEST_CASE("the limits hold, even where the defaults break them") {
  CHECK(sim_json("tune" + alone + ethernet + "--max-cores 3")["best"]["busy_threads_per_node"] <= 3);
  const json narrow =
      sim_json("tune --topology hgx-h100 --set sizes=[1M,1G] --max-channels 6 --other-calls none");
  for (const json& result : narrow["best"]["results"]) CHECK(result["channels"] <= 6);
  CHECK(mentions(narrow["notes"].dump(), "past the limit of 6"));
  expect_refusal("tune" + alone + ethernet + "--set topology=h100-loopback --max-cores 1",
                 "no setting keeps to 1");
  expect_refusal("tune" + alone + ethernet + "--max-channels 0", "--max-channels");
}

TEST_CASE("where the defaults are best it says so, and undoes a harmful setting") {
  // The default ring keeps every NIC busy, and no algorithm sends less, so nothing is left to gain.
  const std::string line = "tune --topology hgx-a100 --nodes 4 --collective all_gather --set sizes=8G";
  const json plain = sim_json(line);
  CHECK(plain["defaults_are_best"] == true);
  CHECK(plain["best"]["env"].empty());
  CHECK_FALSE(mentions(plain["searched"].dump(), "SOCK"));
  const std::string text = sim(line + " --set nccl.env.NCCL_MAX_NCHANNELS=2").out;
  CHECK(mentions(text, "NCCL's defaults are best"));
  CHECK(mentions(text, "moves from channel"));
  CHECK(mentions(text, "\nunset NCCL_MAX_NCHANNELS\n"));
}

TEST_CASE("where the search is screened, the times shown are those of sim run") {
  const std::string job = " --topology hgx-a100 --nodes 32 --collective all_gather --set sizes=1G";
  const json tuned = sim_json("tune" + job + alone + " --set nccl.env.NCCL_MAX_NCHANNELS=2");
  const json& best = tuned["best"]["results"][0];
  CHECK(best["channels"] > 2);
  CHECK(best["time_us"] == sim_json("run" + job + as_flags(tuned["best"]["env"]))["results"][0]["time_us"]);
}

TEST_CASE("where the finalists are ranked roughly, the winner's times are still those of sim run") {
  const std::string job = " --topology hgx-a100 --nodes 32 -b 1K -e 8G ";
  const json tuned = sim_json("tune" + job + alone + " --set nccl.env.NCCL_MAX_NCHANNELS=2");
  const json run = sim_json("run" + job + as_flags(tuned["best"]["env"]))["results"];
  const json defaults = sim_json("run" + job)["results"];
  double log_gain = 0;
  for (std::size_t i = 0; i < run.size(); ++i) {
    CHECK(tuned["best"]["results"][i]["time_us"] == run[i]["time_us"]);
    log_gain += std::log(defaults[i]["time_us"].get<double>() / run[i]["time_us"].get<double>());
  }
  CHECK(log_gain >= 0);
}

TEST_CASE("nothing unsafe is kept or proposed") {
  const json pcie = sim_json("tune --topology pcie --set sizes=4M --set nccl.env.NCCL_PROTO=LL128");
  CHECK(pcie["best"]["results"][0]["protocol"] != "LL128");
  CHECK(mentions(pcie["notes"].dump(), "corrupt"));

  const json tree =
      sim_json("tune --topology hgx-a100 --nodes 4 --set sizes=1M --set nccl.env.NCCL_ALGO=Tree" + alone);
  CHECK(sim("run --topology hgx-a100 --nodes 4 --plan-only --collective all_gather,broadcast" +
            as_flags(tree["best"]["env"]))
            .status == 0);

  const json tcpx = sim_json("tune --topology gcp-a3-high --nodes 2 --set sizes=1K" + alone)["best"]["env"];
  CHECK(tcpx["NCCL_PROTO"] == "Simple");
  CHECK(tcpx.contains("NCCL_DYNAMIC_CHUNK_SIZE"));

  const json tcpxo = sim_json(
      "tune --topology gcp-a3-mega --nodes 2 --set sizes=1M --set nccl.env.NCCL_BUFFSIZE=8388608" + alone);
  CHECK(tcpxo["best"]["env"]["NCCL_BUFFSIZE"] == "8388608");
  CHECK(tcpxo["best"]["env"]["NCCL_MIN_NCHANNELS"] == "4");
  CHECK(mentions(tcpxo["notes"].dump(), "checker"));
}

TEST_CASE("the output is a script whose values stay text, or an nccl.conf") {
  const std::string line = "tune" + alone + ethernet + "--set nccl.env.NCCL_DEBUG_FILE=it's;$HOME";
  const std::string text = sim(line).out;
  CHECK(mentions(text, "\nexport NCCL_DEBUG_FILE='it'\\''s;$HOME'\n"));
  for (const std::string_view row : split(text, '\n'))
    CHECK((row.empty() || row[0] == '#' || row.starts_with("export ")));
  expect_refusal("tune" + alone + ethernet + "--set nccl.env.A;B=1", "a variable's name");

  const Scratch scratch;
  CHECK_FALSE(mentions(sim(line + " --conf " + scratch.write("nccl.conf", "old")).out, "export"));
  CHECK(mentions(scratch.read("nccl.conf"), "\nNCCL_DEBUG_FILE=it's;$HOME\n"));
  expect_refusal(line + " --conf " + scratch.path("missing/nccl.conf"), "cannot write");
}

TEST_CASE("what gains between nodes and slows a node is held back") {
  const std::string pairs = "--topology hgx-a100 --gpus-per-node 2 ";
  const std::string job =
      pairs + "--nodes 2 --set topology.network.kind=tcp --set topology.network.speed=100Gb/s ";
  const std::string line = "tune " + job + "--set sizes=32M";
  const json in_node = sim_json(line + " --other-calls in-node");
  CHECK(in_node["mean_gain"] > 2);
  for (const std::string& node : {pairs, std::string("--topology hgx-a100")})
    CHECK(worst_slowdown(node, as_flags(in_node["best"]["env"])) <= 1.05);

  // Socket threads slow the smallest calls between nodes. By default only the scenario's sizes are spared
  // there.
  const json usual = sim_json(line);
  CHECK(usual["best"]["env"] == in_node["best"]["env"]);
  CHECK(mentions(sim(line).out, "--other-calls any"));
  const json any = sim_json(line + " --other-calls any");
  CHECK(worst_slowdown(job, as_flags(in_node["best"]["env"])) > 1.05);
  for (const std::string& other : {pairs, job, ethernet})
    CHECK(worst_slowdown(other, as_flags(any["best"]["env"])) <= 1.05);
  CHECK(any["held_back"][0]["env"] == in_node["best"]["env"]);
  CHECK(any["held_back"][0]["mean_gain"] == in_node["mean_gain"]);
  CHECK(any["held_back"][0]["other_calls"] == "similar");
  expect_refusal(line + " --other-calls some", "in-node");
}

TEST_CASE("tune and explain propose only the gains that slow no other call") {
  const std::string job = "--topology hgx-a100 --gpus-per-node 4 --set costs.gpu.ampere.ll.hop=20us ";
  const std::string safe = "--set nccl.env.NCCL_BUFFSIZE=65536 ";
  for (const std::string& scenario : {job, job + safe}) {
    const json tuning = sim_json("tune --set sizes=4K " + scenario);
    std::string change = as_flags(tuning["best"]["env"]);
    if (!tuning["best"]["env"].contains("NCCL_BUFFSIZE")) change += " --set nccl.env.NCCL_BUFFSIZE=";
    CHECK(worst_slowdown(scenario, change) <= 1.05);
    CHECK(tuning["mean_gain"] > 1.5);
  }

  const std::string tcp = "--topology hgx-a100 --nodes 2 --gpus-per-node 2 --set topology.network.kind=tcp ";
  const json found = sim_json("explain --set sizes=16M " + tcp);
  const auto slowdown = [&](const std::string& other, const json& change) {
    std::string flags;
    for (const json& assignment : change["set"]) flags += " --set " + assignment.get<std::string>();
    return worst_slowdown(other, flags);
  };
  int with_a_loss = 0;
  for (const json& change : found["changes"]) {
    if (change["kind"] != "setting" || change["gain"] < 1.02) continue;
    CHECK(slowdown("--topology hgx-a100", change) <= 1.05);
    if (slowdown(tcp, change) <= 1.05) continue;
    CHECK(mentions(change["caveats"].dump(), "times as long"));
    ++with_a_loss;
  }
  CHECK(with_a_loss > 0);

  const json held = sim_json("explain --set sizes=4K " + job).at("held_back").at(0);
  CHECK(held["gain"] > 1.5);
  CHECK(slowdown(job, held) > 1.05);
}

TEST_CASE("settings that leave other collectives no algorithm can be tuned") {
  const json tuning =
      sim_json("tune --topology hgx-a100 --gpus-per-node 2 --set sizes=1M --set nccl.env.NCCL_ALGO=Tree");
  CHECK(tuning["baseline"]["results"][0]["algorithm"] == "Tree");
  CHECK(tuning["best"]["env"].value("NCCL_ALGO", "") != "Tree");
}

TEST_CASE("a variable that only other calls need is kept") {
  // All 4 GPUs have more channels than this anyway, but one GPU of each node has not.
  const std::string line =
      "tune --topology hgx-a100 --nodes 2 --gpus-per-node 4 --set sizes=8 --set "
      "nccl.env.NCCL_MIN_NCHANNELS=8";
  CHECK_FALSE(sim_json(line + alone)["best"]["env"].contains("NCCL_MIN_NCHANNELS"));
  CHECK(sim_json(line)["best"]["env"].contains("NCCL_MIN_NCHANNELS"));
}

TEST_CASE("every file has the doubts as comments, and nccl.conf has only what NCCL reads from it") {
  const Scratch scratch;
  const std::string long_name = "NCCL_" + std::string(600, 'X');
  const Outcome outcome =
      sim("tune" + alone + ethernet +
          "--set nccl.env.NCCL_MAX_NCHANNELS=1 --set nccl.env.CUDA_VISIBLE_DEVICES=GPU-0 --set nccl.env." +
          long_name + "=1 --set nccl.env.NCCL_DEBUG_FILE=" + std::string(1024, 'a') + " --conf " +
          scratch.path("nccl.conf") + " --tuner-table " + scratch.path("t.csv"));
  REQUIRE(outcome.status == 0);
  const std::string conf = scratch.read("nccl.conf");
  const std::string table = scratch.read("t.csv");
  for (const std::string& text : {outcome.out, conf, table}) {
    CHECK(mentions(unwrapped(text), "No other call was timed"));
    CHECK(mentions(unwrapped(text), "Warning: --set: nccl.env.CUDA_VISIBLE_DEVICES"));
    CHECK(mentions(unwrapped(text), "NCCL 2.30.3 or later"));
  }
  for (const std::string_view row : split(table, '\n')) CHECK(row.size() < 255);
  // NCCL takes all before the first '=' of a line for a name, and all after it for the value.
  for (const std::string_view row : split(conf, '\n')) {
    if (row.find('=') != std::string_view::npos)
      CHECK(std::regex_match(std::string(row), std::regex("NCCL_\\w+=\\d+")));
  }
  CHECK(mentions(conf, "\nNCCL_SOCKET_NTHREADS="));
  CHECK(mentions(unwrapped(conf), "unset NCCL_MAX_NCHANNELS"));
  CHECK(mentions(outcome.out, "\nexport CUDA_VISIBLE_DEVICES=GPU-0\n"));
  CHECK(mentions(outcome.out, "\nexport NCCL_DEBUG_FILE=aaa"));
}

TEST_CASE("the tuner table gives what was claimed, and leaves other communicators as they were") {
  const Scratch scratch;
  const std::string job = "--topology hgx-h100 --nodes 2 --gpus-per-node 4 ";
  const std::string sizes = "-b 64K -e 16M -f 4 ";
  const std::string line = "tune " + job + sizes + "--tuner-table " + scratch.path("t.csv");
  const json tuning = sim_json(line);
  CHECK(tuning["tuner_table"]["mean_gain"] > 1.02 * tuning["mean_gain"].get<double>());

  const std::string env = as_flags(tuning["best"]["env"]) + " ";
  const std::string table = " --set nccl.tuner=" + scratch.path("t.csv");
  const json run = sim_json("run " + job + sizes + env + table);
  for (std::size_t i = 0; i < run["results"].size(); ++i)
    CHECK(run["results"][i]["time_us"] == tuning["tuner_table"]["results"][i]["time_us"]);
  CHECK(worst_slowdown(job, env + table) <= 1.05);

  const auto picks = [&](const std::string& flags) {
    const std::string calls =
        "--collective all_reduce,all_gather,reduce_scatter,broadcast,reduce -b 1000 -e 4G -f 3 ";
    json results = sim_json("run --plan-only --topology hgx-h100 " + calls + env + flags)["results"];
    for (json& result : results) result = {result["algorithm"], result["protocol"], result["channels"]};
    return results;
  };
  for (const std::string other : {"--nodes 1", "--gpus-per-node 4", "--nodes 2 --gpus-per-node 1",
                                  "--nodes 2 --gpus-per-node 2", "--op prod"})
    CHECK_MESSAGE(picks(other + table) == picks(other), other);

  expect_refusal(line + " --collective alltoall", "no say in sends and receives");
  expect_refusal(line + " --nccl 2.18.5", "came with NCCL 2.19");
}

TEST_CASE("a table says that it replaces a vendor's tuner, and repeats its picks") {
  const Scratch scratch;
  const std::string job = "--topology aws-p5 --nodes 4 ";
  const json tuning =
      sim_json("tune " + job + alone + "--set sizes=1K --tuner-table " + scratch.path("t.csv"));
  CHECK(mentions(unwrapped(scratch.read("t.csv")), "replaces that of aws-p5"));
  const std::string line = "run --plan-only -b 1M -e 8G " + job + as_flags(tuning["best"]["env"]);
  const json vendors = sim_json(line)["results"];
  const json ours = sim_json(line + " --set nccl.tuner=" + scratch.path("t.csv"))["results"];
  for (std::size_t i = 0; i < vendors.size(); ++i) {
    for (const char* field : {"algorithm", "protocol", "channels"})
      CHECK(ours[i][field] == vendors[i][field]);
  }
}

}  // namespace
}  // namespace collsim
