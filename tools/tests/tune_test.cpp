#include <limits>
#include <map>

#include "tools/tests/program.hpp"

namespace collsim {
namespace {

using nlohmann::json;

const std::string ethernet =
    " --topology hgx-a100 --nodes 2 --gpus-per-node 1 --set topology.network.kind=tcp"
    " --set topology.network.speed=100Gb/s --set sizes=64M ";

double first_time(const json& holder) { return holder["results"][0]["time_us"]; }

std::string as_flags(const json& env) {
  std::string flags;
  for (const auto& [variable, text] : env.items())
    flags += " --set nccl.env." + variable + "=" + text.get<std::string>();
  return flags;
}

TEST_CASE("the proposal gives its time under `sim run`, and no point of a grid is over 2% faster") {
  const json best = sim_json("tune" + ethernet)["best"];
  CHECK(best["env"].contains("NCCL_SOCKET_NTHREADS"));
  const json run = sim_json("run" + ethernet + as_flags(best["env"]));
  CHECK(first_time(run) == first_time(best));
  CHECK(run["warnings"].empty());
  const json grid =
      sim_json("sweep" + ethernet +
               "--vary nccl.env.NCCL_MIN_NCHANNELS+nccl.env.NCCL_MAX_NCHANNELS=1,2,4,8,16 "
               "--vary nccl.env.NCCL_SOCKET_NTHREADS=0,1,2 --vary nccl.env.NCCL_NSOCKS_PERTHREAD=1,4");
  for (const json& point : grid["points"]) CHECK(first_time(best) <= 1.02 * first_time(point));
  CHECK(sim("tune" + ethernet + "--jobs 1").out == sim("tune" + ethernet + "--jobs 5").out);
}

TEST_CASE("channels are preferred to threads, unless the channels are limited") {
  const auto threads = [](const std::string& flags) {
    return std::stoi(
        sim_json("tune" + ethernet + flags)["best"]["env"]["NCCL_SOCKET_NTHREADS"].get<std::string>());
  };
  // Several threads fill this NIC, whether they share a channel or each has its own.
  const std::string slower = "--set topology.network.speed=32Gb/s --set sizes=1G --collective all_gather ";
  CHECK(threads(slower) == 1);
  CHECK(threads(slower + "--max-channels 1") > 1);
}

TEST_CASE("on crowded cores Tree is not forced for a small predicted gain") {
  const std::string crowded = " --topology h100-loopback --nodes 2 --nccl 2.28.9 -n 5 --set sizes=64M ";
  const json best = sim_json("tune" + crowded)["best"];
  CHECK(best["results"][0]["algorithm"] == "Ring");
  CHECK(first_time(sim_json("run" + crowded + as_flags(best["env"]) + " --set nccl.env.NCCL_ALGO=Tree")) <
        first_time(best));
}

TEST_CASE("the limits hold, even where the defaults break them") {
  CHECK(sim_json("tune" + ethernet + "--max-cores 3")["best"]["busy_threads_per_node"] <= 3);
  const json narrow = sim_json("tune --topology hgx-h100 --set sizes=[1M,1G] --max-channels 6");
  for (const json& result : narrow["best"]["results"]) CHECK(result["channels"] <= 6);
  CHECK(mentions(narrow["notes"].dump(), "past the limit of 6"));
  expect_refusal("tune" + ethernet + "--set topology=h100-loopback --max-cores 1", "no setting keeps to 1");
  expect_refusal("tune" + ethernet + "--max-channels 0", "--max-channels");
}

TEST_CASE("where the defaults are best it says so, and undoes a harmful setting") {
  const std::string line = "tune --topology hgx-a100 --set sizes=8G";
  const json plain = sim_json(line);
  CHECK(plain["defaults_are_best"] == true);
  CHECK(plain["best"]["env"].empty());
  CHECK_FALSE(mentions(plain["searched"].dump(), "SOCK"));
  const std::string text = sim(line + " --set nccl.env.NCCL_MAX_NCHANNELS=2").out;
  CHECK(mentions(text, "NCCL's defaults are best"));
  CHECK(mentions(text, "moves from channel"));
  CHECK(mentions(text, "\nunset NCCL_MAX_NCHANNELS\n"));
}

TEST_CASE("nothing unsafe is kept or proposed") {
  const json pcie = sim_json("tune --topology pcie --set sizes=4M --set nccl.env.NCCL_PROTO=LL128");
  CHECK(pcie["best"]["results"][0]["protocol"] != "LL128");
  CHECK(mentions(pcie["notes"].dump(), "corrupt"));

  const json tree =
      sim_json("tune --topology hgx-a100 --nodes 4 --set sizes=1M --set nccl.env.NCCL_ALGO=Tree");
  CHECK(sim("run --topology hgx-a100 --nodes 4 --plan-only --collective all_gather,broadcast" +
            as_flags(tree["best"]["env"]))
            .status == 0);

  const json tcpx = sim_json("tune --topology gcp-a3-high --nodes 2 --set sizes=1K")["best"]["env"];
  CHECK(tcpx["NCCL_PROTO"] == "Simple");
  CHECK(tcpx.contains("NCCL_DYNAMIC_CHUNK_SIZE"));

  const json tcpxo =
      sim_json("tune --topology gcp-a3-mega --nodes 2 --set sizes=1M --set nccl.env.NCCL_BUFFSIZE=8388608");
  CHECK(tcpxo["best"]["env"]["NCCL_BUFFSIZE"] == "8388608");
  CHECK(mentions(tcpxo["notes"].dump(), "checker"));
}

TEST_CASE("the output is a script whose values stay text, or an nccl.conf") {
  const std::string line = "tune" + ethernet + "--set nccl.env.NCCL_DEBUG_FILE=it's;$HOME";
  const std::string text = sim(line).out;
  CHECK(mentions(text, "\nexport NCCL_DEBUG_FILE='it'\\''s;$HOME'\n"));
  for (const std::string_view row : split(text, '\n'))
    CHECK((row.empty() || row[0] == '#' || row.starts_with("export ")));
  expect_refusal("tune" + ethernet + "--set nccl.env.A;B=1", "a variable's name");

  const Scratch scratch;
  CHECK_FALSE(mentions(sim(line + " --conf " + scratch.write("nccl.conf", "old")).out, "export"));
  CHECK(mentions(scratch.read("nccl.conf"), "\nNCCL_DEBUG_FILE=it's;$HOME\n"));
  expect_refusal(line + " --conf " + scratch.path("missing/nccl.conf"), "cannot write");
}

TEST_CASE("the tuner table covers every size of every collective, each with its channels") {
  const Scratch scratch;
  const std::string line =
      "tune --topology hgx-h100 --nodes 2 -b 4K -e 64M -f 4 --tuner-table " + scratch.path("t.csv");
  const json tuning = sim_json(line);
  CHECK(tuning["tuner_table"]["mean_gain"] >= tuning["mean_gain"]);

  const std::string text = scratch.read("t.csv");
  std::map<std::string_view, std::uint64_t> next_size;
  int fallbacks = 0;
  for (const std::string_view row : split(text, '\n')) {
    if (row.empty() || row[0] == '#') continue;
    const std::vector<std::string_view> cells = split(row, ',');
    const auto number = [&](int i) { return std::stoull(std::string(cells[i])); };
    REQUIRE(cells.size() == 8);
    CHECK((number(5) >= 1 && number(5) <= 32));
    if (cells[7] == "-1") {
      ++fallbacks;
      continue;
    }
    CHECK(number(1) == std::exchange(next_size[cells[0]], number(2) + 1));
    for (const json& result : tuning["tuner_table"]["results"]) {
      if (cells[0] != "allreduce" || result["size_bytes"] < number(1) || result["size_bytes"] > number(2))
        continue;
      CHECK(cells[4] == lower_case(result["protocol"].get<std::string>()));
      CHECK(result["channels"] == number(5));
    }
  }
  CHECK(fallbacks == 5);
  CHECK(next_size.size() == 5);
  for (const auto& [collective, end] : next_size) CHECK(end - 1 == std::numeric_limits<std::int64_t>::max());
  expect_refusal(line + " --collective alltoall", "no say in sends and receives");
}

}  // namespace
}  // namespace collsim
