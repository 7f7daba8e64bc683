#pragma once

#include "model/hardware/cluster.hpp"
#include "validate/logs/assumption.hpp"
#include "validate/logs/case.hpp"
#include "validate/logs/nccl_tests.hpp"

namespace collsim::logs {

/// How the names of these cases start.
inline constexpr std::string_view nccl_tests_prefix = "nccl-tests/";

/// What a run says about its job.
struct TestJob {
  Collective collective = Collective::all_reduce;
  int nodes = 1;
  Value scenario;  // the one given, with all that laid over it
  std::vector<Assumption> assumptions;
  bool ranks_guessed = false;
  std::optional<Collective> other_collective;  // that prints the same rows, if nothing tells the two apart
};

/// What to do where the ranks cannot be told from the run, or laid out as it lists them.
enum class UnclearRanks { refuse, guess };

/// That of a program such as "all_reduce_perf". Empty for a test that the model lacks.
std::optional<Collective> named_collective(std::string_view program);
/// Why the model has nothing to say about a run; empty if it has.
std::string obstacle_to(const TestRun& run);
/// For a run with no obstacle.
TestJob job_of_run(const TestRun& run, const Value& scenario, UnclearRanks unclear, Warnings& warnings);

/// The rows of a run as cases, each with the scenario of its job.
/// Adds a warning for each thing assumed. A run that failed, or that the model does not cover, gives a
/// warning and no cases.
std::vector<MeasuredCase> cases_of_run(const TestRun& run, const Value& scenario, Warnings& warnings);

/// Where hosts lie on a fabric that names its nodes. Names match whatever their case, and with or without a
/// domain.
std::vector<std::optional<int>> find_nodes(std::span<const std::string> hosts, const Cluster& cluster);

}  // namespace collsim::logs
