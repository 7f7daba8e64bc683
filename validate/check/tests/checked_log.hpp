#pragma once

#include <fmt/core.h>

#include <random>

#include "model/nccl/collective.hpp"
#include "tools/cli/tests/program.hpp"

namespace collsim::check {

/// A simulated test, to be printed as nccl-tests would.
struct SimulatedLog {
  int nodes = 1;
  std::string flags;  // of `sim run`
  std::string gpu = "NVIDIA H100 80GB HBM3";
  std::string sizes = "-b 1K -e 4G -f 4";
  double slowdown = 1;
  double noise = 0;
  std::string nccl_lines;
  double in_place = 1;  // over the out-of-place time
  int gpus = 8;
  std::string machine = "hgx-h100";
  Collective collective = Collective::all_reduce;

  std::string table() const {
    std::mt19937 random(7);
    std::string text;
    const nlohmann::json run =
        sim_json(fmt::format("run --topology {} --nodes {} --gpus-per-node {} --collective {} {} {}", machine,
                             nodes, gpus, name(collective), sizes, flags));
    for (const nlohmann::json& result : run["results"]) {
      const double draw = static_cast<double>(random()) / std::mt19937::max();
      const double time = result["time_us"].get<double>() * slowdown * (1 + noise * (2 * draw - 1));
      const auto size = result["size_bytes"].get<std::int64_t>();
      const double algbw = static_cast<double>(size) / time / 1e3;
      const double busbw = algbw * bus_factor(collective, gpus * nodes);
      text += fmt::format("{0} {1} float sum -1 {2:.2f} {3:.2f} {4:.2f} 0 {5:.2f} {6:.2f} {7:.2f} 0\n", size,
                          size / 4 / (has_blocks(collective) ? gpus * nodes : 1), time, algbw, busbw,
                          time * in_place, algbw / in_place, busbw / in_place);
    }
    return text;
  }

  std::string header() const {
    std::string text = "# nThread 1 nGpus 1 minBytes 1024 warmup iters: 5 iters: 20 validation: 1\n";
    for (int rank = 0; rank < gpus * nodes; ++rank)
      text += fmt::format("#  Rank {} Group 0 Pid {} on host{} device {} [0x10] {}\n", rank, 100 + rank,
                          rank / gpus, rank % gpus, gpu);
    std::istringstream lines(nccl_lines);
    for (std::string line; std::getline(lines, line);) {
      if (!line.empty()) text += fmt::format("host0:9:9 [0] NCCL INFO {}\n", line);
    }
    return text;
  }

  std::string log() const { return header() + table(); }
};

struct Checked {
  Checked(const std::string& log, const std::string& flags = "") {
    const Scratch scratch;
    outcome = sim(fmt::format("check {} {} --format json", scratch.write("run.log", log), flags));
    REQUIRE_MESSAGE(!outcome.out.empty(), outcome.err);
    runs = nlohmann::json::parse(outcome.out)["runs"];
    run = runs.at(0);
  }

  std::string verdicts() const {
    std::string words;
    for (const nlohmann::json& one : runs)
      words += (words.empty() ? "" : " ") + one.at("verdict").get<std::string>();
    return words;
  }
  bool says(const char* field, std::string_view part) const { return mentions(run.at(field).dump(), part); }
  nlohmann::json cause(std::size_t index) const { return run["causes"].at(index); }

  Outcome outcome;
  nlohmann::json runs;
  nlohmann::json run;
};

}  // namespace collsim::check
