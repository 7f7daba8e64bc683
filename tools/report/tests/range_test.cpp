#include <fmt/core.h>

#include "tools/cli/tests/program.hpp"

namespace collsim::report {
namespace {

using nlohmann::json;

double width_of(const json& timed) {
  return timed["time_high_us"].get<double>() / timed["time_low_us"].get<double>();
}

void check_in_own_range(const json& timed) {
  CHECK(timed["time_low_us"] < timed["time_us"]);
  CHECK(timed["time_high_us"] > timed["time_us"]);
}

const std::string large_call = " --topology hgx-h100 --nodes 2 -b 1G -e 1G";

TEST_CASE("ranges: every timed answer has one") {
  const json run = sim_json("run --topology hgx-h100 -b 1K -e 1G -f 1024");
  for (const json& result : run["results"]) {
    check_in_own_range(result);
    CHECK(result["range_widened_by"].empty());
  }
  CHECK(width_of(run["results"][2]) < width_of(run["results"][0]));
  CHECK(mentions(sim("run" + large_call).out, "80% of runs"));
  CHECK(mentions(sim("run --format csv" + large_call).out, ",time_low_us,time_high_us,"));
  CHECK_FALSE(sim_json("run --plan-only" + large_call)["results"][0].contains("time_low_us"));

  const json step = sim_json("run scenarios/gradient-buckets.yaml");
  check_in_own_range(step["workload"]);
  check_in_own_range(step["results"][0]);
  check_in_own_range(sim_json("run --set startup.roots=1" + large_call)["startup"]);
}

TEST_CASE("ranges: what no measurement backs widens one, and says why") {
  const std::string ring = "run --set nccl.env.NCCL_ALGO=Ring --set nccl.env.NCCL_PROTO=Simple" + large_call;
  const std::string faster = ring + " --set topology.network.speed=800Gb/s";
  const json run = sim_json(faster);
  CHECK(run["results"][0]["range_widened_by"][0] == "fast_ports");
  CHECK(width_of(run["results"][0]) > width_of(sim_json(ring)["results"][0]));
  CHECK(mentions(run["range_notes"]["fast_ports"].get<std::string>(), "400 Gb/s"));
  CHECK(mentions(sim(faster).out, "wider because no measured cluster"));

  const json tcpx =
      sim_json("run --topology gcp-a3-high --nodes 2 -b 1M -e 1M --set nccl.env.NCCL_NSOCKS_PERTHREAD=2");
  CHECK(tcpx["range_notes"].contains("tcpx_settings"));
}

TEST_CASE("ranges: a sweep tells a gain from noise") {
  const json sweep = sim_json("sweep --vary topology.network.speed=390Gb/s,25Gb/s" + large_call);
  CHECK(sweep["baseline"]["mean_gain_low"].is_null());
  CHECK(sweep["points"][0]["mean_gain_within_noise"] == true);
  CHECK(sweep["points"][1]["mean_gain_within_noise"] == false);
  for (const json& point : sweep["points"]) {
    const json& result = point["results"][0];
    CHECK(result["gain_low"] < result["gain"]);
    CHECK(result["gain_high"] > result["gain"]);
    // Errors that were wholly opposed would multiply the two widths.
    CHECK(result["gain_high"].get<double>() / result["gain_low"].get<double>() <
          width_of(result) * width_of(sweep["baseline"]["results"][0]));
  }
}

TEST_CASE("ranges: a profile narrows those of calls like its runs, and names the runs that it lacks") {
  const Scratch scratch;
  const json scenario{{"topology", {{"preset", "hgx-h100"}, {"nodes", 1}}}, {"collective", "all_reduce"}};
  const std::string sizes = "run --topology hgx-h100 -b 1K -e 1G -f 4";
  const json plain = sim_json(sizes);
  json points = json::array();
  for (const json& result : plain["results"])
    points.push_back({result["size_bytes"], 1.01 * result["time_us"].get<double>()});
  const json sweeps = json::array({{{"name", "one node"}, {"scenario", scenario}, {"points", points}}});
  const std::string command = fmt::format(
      "calibrate --measured {} -o {}",
      scratch.write("times.json", json{{"format", 1}, {"source", "a test"}, {"sweeps", sweeps}}.dump()),
      scratch.path("profile.yaml"));
  const std::string wanted = sim_json(command)["next_runs"].dump();
  for (const char* part : {"nothing ran across nodes", "limited by a NIC", "alltoall_perf"})
    CHECK_MESSAGE(mentions(wanted, part), part);

  const std::string with_profile = " --calibration " + scratch.path("profile.yaml");
  const json fitted = sim_json(sizes + with_profile);
  for (const std::size_t i : {std::size_t{0}, points.size() - 1}) {
    CHECK(fitted["results"][i]["range_basis"] == "profile");
    CHECK(width_of(fitted["results"][i]) < width_of(plain["results"][i]));
  }
  for (const char* unseen : {"run --topology hgx-h100 --nodes 16 -b 1G -e 1G",
                             "run --topology hgx-h100 --collective alltoall -b 1G -e 1G"}) {
    const json run = sim_json(unseen + with_profile);
    CHECK(run["range_notes"].contains("beyond_profile"));
    CHECK(width_of(run["results"][0]) ==
          doctest::Approx(width_of(sim_json(unseen)["results"][0])).epsilon(0.01));
  }

  const json elsewhere = sim_json("run --topology hgx-a100 -b 1K -e 1K" + with_profile);
  CHECK(elsewhere["results"][0]["range_basis"] != "profile");

  // With nothing held out, the fit does not know its error.
  sim_json(command + " --hold-out 0");
  CHECK_FALSE(mentions(scratch.read("profile.yaml"), "regimes"));
}

}  // namespace
}  // namespace collsim::report
