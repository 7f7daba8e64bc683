#include <fmt/core.h>

#include <cmath>
#include <random>

#include "tools/cli/tests/program.hpp"

namespace collsim::calibrate {
namespace {

using nlohmann::json;

/// Cases whose times are simulated with other costs, and then spoilt: 2% of noise, and every 11th time
/// tripled.
json noisy_cases(const Scratch& scratch, const std::string& name, const json& scenario, const json& costs) {
  json truth = scenario;
  truth["costs"] = costs;
  truth["sizes"] = {{"min", "1KiB"}, {"max", "64MiB"}};
  // Only Simple fills the links, and only with large messages.
  if (scenario["nccl"]["env"]["NCCL_PROTO"] == "Simple")
    truth["sizes"] = {{"min", "1KiB"}, {"max", "4GiB"}, {"factor", 4}};
  std::mt19937 random(7);
  json cases = json::array();
  const json run = sim_json("run " + scratch.write("truth.json", truth.dump()));
  for (const json& result : run["results"]) {
    const double noise = 1 + (static_cast<double>(random() % 2001) - 1000) / 1000 * 0.02;
    cases.push_back(
        {{"name", name},
         {"status", "ok"},
         {"size_bytes", result["size_bytes"]},
         {"measured_us", result["time_us"].get<double>() * noise * (cases.size() % 11 == 5 ? 3 : 1)},
         {"scenario", scenario}});
  }
  return cases;
}

std::string write_cases(const Scratch& scratch, const std::string& file, const json& cases) {
  return scratch.write(file, json{{"format", 1}, {"cases", cases}}.dump());
}

json parameter(const json& fit, const std::string& key) {
  for (const json& found : fit["parameters"]) {
    if (found["key"] == key) return found;
  }
  return {};
}

json ring(int gpus, const std::string& protocol, const std::string& executor = "nccl") {
  return {{"topology", "hgx-h100"},
          {"job", {{"gpus_per_node", gpus}, {"executor", executor}}},
          {"nccl", {{"env", {{"NCCL_ALGO", "Ring"}, {"NCCL_PROTO", protocol}}}}}};
}

// Two ranks, whose busbw equals algbw.
constexpr const char* log_text = R"(# Collective test starting: all_reduce_perf
#  Rank 0 Group 0 Pid 1 on a device 0 [0x1b] NVIDIA H100
#  Rank 1 Group 0 Pid 1 on a device 1 [0x2b] NVIDIA H100
   1000    250 float sum -1 12.50  0.08  0.08 0
  10000   2500 float sum -1 12.50  0.80  0.80 0
 100000  25000 float sum -1 12.50  8.00  8.00 0
1000000 250000 float sum -1 20.00 50.00 50.00 0
)";

TEST_CASE("calibrate recovers known costs from noisy times with outliers") {
  const Scratch scratch;
  const json truth{
      {"gpu",
       {{"hopper",
         {{"kernel_gap", "9us"}, {"nvlink_efficiency", 0.6}, {"ll", {{"warp_rate", "0.5GB/s"}}}}}}}};
  std::string files;
  for (const int gpus : {2, 4, 8}) {
    for (const std::string protocol : {"LL", "Simple"}) {
      files += " " + write_cases(scratch, fmt::format("{}{}.json", protocol, gpus),
                                 noisy_cases(scratch, "nccl/all_reduce", ring(gpus, protocol), truth));
    }
  }
  const std::string command = "calibrate --measured" + files + " -o " + scratch.path("profile.yaml");
  const json fit = sim_json(command + " --jobs 2");
  // A ring's steps nearly all pay extra_load and extra_store too, so the warps' rate is known less well.
  for (const auto& [key, value, tolerance] :
       {std::tuple{"kernel_gap", 9.0, 0.03}, {"nvlink_efficiency", 0.6, 0.03}, {"ll.warp_rate", 0.5, 0.2}}) {
    const json found = parameter(fit, fmt::format("gpu.hopper.{}", key));
    CAPTURE(found.dump());

    const double error = std::abs(std::log(found["after"].get<double>() / value));
    CHECK(error < tolerance);
    CHECK(error < 3 * found["uncertainty"].get<double>());
  }
  // The noise alone has a median of 1%.
  for (const char* points : {"held_out_sizes", "held_out_settings", "all"}) {
    CHECK(fit["error"][points]["before"]["median"] > 0.1);
    CHECK(fit["error"][points]["after"]["median"] < 0.03);
  }

  // Nothing ran with LL128.
  CHECK(parameter(fit, "gpu.hopper.ll128.hop")["determined"] == false);
  const std::string profile = scratch.read("profile.yaml");
  CHECK_FALSE(mentions(profile, "ll128"));

  // The profile gives the times that the report promised, whatever the thread count.
  json last = ring(8, "Simple");
  last["sizes"] = "4GiB";
  last["calibration"] = "profile.yaml";
  const json run = sim_json("run " + scratch.write("last.json", last.dump()));
  CHECK(run["results"][0]["time_us"].get<double>() ==
        doctest::Approx(fit["points"].back()["after_us"].get<double>()));
  CHECK(run["warnings"].empty());
  sim_json(command + " --jobs 1");
  CHECK(scratch.read("profile.yaml") == profile);
}

TEST_CASE("held-out points have no say in the fit that predicts them") {
  const Scratch scratch;
  json cases = noisy_cases(scratch, "nccl/all_reduce", ring(2, "LL"),
                           {{"gpu", {{"hopper", {{"kernel_gap", "9us"}}}}}});
  const auto points = [&] {
    return sim_json("calibrate --measured " + write_cases(scratch, "m.json", cases))["points"];
  };
  const json first = points();
  const std::size_t changed = 8;
  cases[changed]["measured_us"] = cases[changed]["measured_us"].get<double>() * 1.05;
  const json second = points();
  int same_fit = 0;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    CHECK(first[i]["held_out"] == "size");
    if (first[i]["held_out_us"] == second[i]["held_out_us"]) ++same_fit;
  }
  CHECK(first[changed]["held_out_us"] == second[changed]["held_out_us"]);
  CHECK(same_fit < 8);  // The other four trials saw the change.
}

TEST_CASE("a setting is held out at every size, however many calls were timed") {
  const Scratch scratch;
  json cases = json::array();
  for (const int ranks : {2, 3, 4}) {
    json scenario = ring(ranks, "LL");
    for (const int iterations : {5, 20}) {
      scenario["job"]["iterations"] = iterations;
      cases.push_back({{"name", "nccl/all_reduce"},
                       {"status", "ok"},
                       {"size_bytes", 1024 * iterations},
                       {"measured_us", 10},
                       {"scenario", scenario}});
    }
  }
  const json fit = sim_json("calibrate --measured " + write_cases(scratch, "m.json", cases));
  CHECK(fit["error"]["held_out_settings"]["points"] == 4);  // two of the three
  for (std::size_t i = 0; i < cases.size(); i += 2)
    CHECK(fit["points"][i]["held_out"] == fit["points"][i + 1]["held_out"]);
}

TEST_CASE("our own kernels leave NCCL's predictions alone") {
  const Scratch scratch;
  const json cases =
      noisy_cases(scratch, "kernels/ring", ring(2, "Simple", "kernels"),
                  {{"own", {{"kernels", {{"kernel_gap", "30us"}}}}}, {"host", {{"wait", "40us"}}}});
  const std::string profile = scratch.path("profile.yaml");
  CHECK(sim_json("calibrate --measured " + write_cases(scratch, "m.json", cases) + " -o " +
                 profile)["error"]["all"]["after"]["median"] < 0.03);
  const std::string run = "run --topology hgx-h100 -e 1M -f 32";
  CHECK(sim_json(run + " --calibration " + profile)["results"] == sim_json(run)["results"]);
}

TEST_CASE("a profile says when it meets other hardware") {
  const Scratch scratch;
  const std::string profile = scratch.path("profile.yaml");
  sim_json("calibrate --topology hgx-h100 --measured " + scratch.write("a.log", log_text) + " -o " + profile);
  const std::string run = "run -e 8 --calibration " + profile;
  CHECK(sim(run + " --topology hgx-h100 --nodes 4 --collective broadcast").err.empty());
  CHECK(mentions(sim(run + " --topology hgx-a100").err, "fitted to NCCL on 'h100', and may not hold"));

  const std::string loopback = " --calibration " + scratch.write("loopback.yaml", R"(
hardware: [{gpu: h100, network: tcp, loopback: true}]
costs: {network: {tcp: {latency: 900us}}, gpu: {hopper: {kernel_gap: 90us}}})");
  const std::string real = "run -e 8 --topology hgx-h100 --nodes 2 --set topology.network.kind=tcp";
  CHECK(sim_json(real + loopback)["results"] == sim_json(real)["results"]);
  CHECK(mentions(sim(real + loopback).err, "those of the loopback interface"));
  CHECK(sim_json("run -e 8 --topology h100-loopback --nodes 2" + loopback)["results"][0]["time_us"] > 900);
}

TEST_CASE("calibrate keeps the costs of a starting profile, and fits none that the scenario fixes") {
  const Scratch scratch;
  const json fit =
      sim_json("calibrate --topology hgx-h100 --set costs.gpu.hopper.kernel_gap=4us --measured " +
               scratch.write("a.log", log_text) + " -o " + scratch.path("profile.yaml") + " --calibration " +
               scratch.write("start.yaml", "costs: {network: {efa: {latency: 7us}}}"));
  CHECK(parameter(fit, "gpu.hopper.kernel_gap")["determined"] == false);
  CHECK(mentions(scratch.read("profile.yaml"), "latency: 7us"));
}

TEST_CASE("calibrate refuses what it cannot fit, and never writes over its input") {
  const Scratch scratch;
  const std::string log = scratch.write("a.log", log_text);
  const std::string start = "calibrate --topology hgx-h100 --measured ";
  std::filesystem::create_symlink(log, scratch.path("link"));
  expect_refusal(start + log + " -o " + scratch.path("link"), "would be overwritten");
  CHECK(scratch.read("a.log") == log_text);
  expect_refusal("calibrate --topology hgx-h100", "--measured");
  expect_refusal("calibrate --measured " + log, "give a scenario file or --topology");
  expect_refusal(start + log + " --hold-out 0.9", "from 0 to 0.5");
  expect_refusal(start + scratch.write("notes.txt", "hello"), "found no measurements");
  expect_refusal(start + scratch.write("failed.log", "# nThread 1 nGpus 8\n"), "no measured time");
}

/// A file of one sweep, simulated with the given costs of Hopper GPUs.
std::string write_sweep(const Scratch& scratch, const std::string& name, const json& scenario,
                        const json& hopper) {
  json truth = scenario;
  truth["costs"]["gpu"]["hopper"] = hopper;
  truth["sizes"] = {{"min", "64B"}, {"max", "256KiB"}};
  json points = json::array();
  const json run = sim_json("run " + scratch.write("truth.json", truth.dump()));
  for (const json& result : run["results"]) points.push_back({result["size_bytes"], result["time_us"]});
  const json sweep{{"name", name}, {"grade", "firm"}, {"scenario", scenario}, {"points", points}};
  return " " + scratch.write(name + ".json", json{{"format", 1}, {"sweeps", {sweep}}}.dump());
}

TEST_CASE("a file that is left out is predicted by what the others teach") {
  const Scratch scratch;
  const json slow{{"kernel_gap", "20us"}};
  const std::string two = write_sweep(scratch, "two", ring(2, "LL"), slow);
  const std::string prior =
      " --prior " + scratch.write("prior.yaml", "costs: {gpu: {hopper: {kernel_gap: 15us}}}");
  const auto fit_with = [&](const std::string& others) {
    return sim_json("calibrate --hold-out files" + prior + " --measured" + two + others);
  };
  const auto error_of_two = [](const json& fit, const char* points) {
    return fit["groups"][0]["error"][points]["after"]["median"].get<double>();
  };

  const json alike = fit_with(write_sweep(scratch, "four", ring(4, "LL"), slow) +
                              write_sweep(scratch, "eight", ring(8, "LL"), slow));
  CHECK(error_of_two(alike, "held_out_files") < 0.08);
  CHECK(parameter(alike, "gpu.hopper.kernel_gap")["before"] == doctest::Approx(15));
  CHECK(alike["points"][0]["held_out"] == "file");

  const std::string skip = scratch.write("skip.yaml", "{fit: {skip: gpu.hopper.kernel_gap}, costs: {}}");
  CHECK(parameter(sim_json("calibrate --prior " + skip + " --measured" + two), "gpu.hopper.kernel_gap")
            .is_null());
  expect_refusal("calibrate --prior " + scratch.write("slip.yaml", "{fit: {skip: gap}, costs: {}}") +
                     " --measured" + two,
                 "dotted key of a cost");

  // Another generation teaches nothing, so the gap goes back to the prior's 15 us.
  json ampere = ring(4, "LL");
  ampere["topology"] = "hgx-a100";
  const json unlike = fit_with(write_sweep(scratch, "ampere", ampere, slow));
  CHECK(error_of_two(unlike, "all") < 0.03);
  CHECK(error_of_two(unlike, "held_out_files") > 0.1);
}

TEST_CASE("a bad file of sweeps is refused") {
  const Scratch scratch;
  const auto with_points = [&](const std::string& points) {
    const std::string sweep =
        R"({"name": "a", "scenario": {"topology": "hgx-h100"}, "points": )" + points + "}";
    return "calibrate --measured " + scratch.write("bad.json", R"({"sweeps": [)" + sweep + "]}");
  };
  expect_refusal(with_points("[[8]]"), "[bytes, microseconds]");
  expect_refusal(with_points("[]"), "at least one point");
  expect_refusal(with_points("[[8, 10]]") + " --hold-out files", "two or more");
}

}  // namespace
}  // namespace collsim::calibrate
