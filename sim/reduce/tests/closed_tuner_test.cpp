#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

const std::string two_megas =
    "{topology: {preset: gcp-a3-mega, nodes: 2}, job: {gpus_per_node: 2, iterations: 2}}";

Time time_with(const System& system, const Call& call, const Candidate& candidate) {
  const Choice choice = system.plan().choose(call, candidate.algorithm, candidate.protocol);
  return run_call(system, call, choice, {}).time();
}

TEST_CASE("a closed tuner picks the fastest that is allowed, which is not always NCCL's pick") {
  const Case tuned{two_megas, "sizes: [4KiB, 256KiB, 4MiB, 32MiB]"};
  const Case plain{two_megas, "nccl: {tuner: none}"};
  int differing = 0;
  for (const CallResult& result : run_calls(tuned.system, tuned.scenario.calls, {.jobs = 2})) {
    CHECK(result.choice.chooser == Chooser::closed_tuner);
    const std::vector<Candidate> candidates = plain.system.plan().candidates(result.call);
    for (const Candidate& candidate : candidates)
      CHECK(result.timing->time <= time_with(plain.system, result.call, candidate));
    differing += result.timing->time < time_with(plain.system, result.call, candidates.front()) ? 1 : 0;
  }
  CHECK(differing > 0);
}

TEST_CASE("a closed tuner keeps within NCCL_ALGO, and a plan alone goes by NCCL's estimates") {
  CHECK(Case{two_megas, "sizes: 1KiB", "nccl: {env: {NCCL_ALGO: Ring}}"}.run().choice.algorithm ==
        Algorithm::ring);
  const Case tuned{two_megas, "sizes: [4KiB, 256KiB, 4MiB, 32MiB]"};
  const Case plain{two_megas, "nccl: {env: {NCCL_TUNER_PLUGIN: none}}"};
  for (const CallResult& result : run_calls(tuned.system, tuned.scenario.calls, {.plan_only = true})) {
    const Choice own = plain.system.plan().choose(result.call);
    CHECK(own.chooser == Chooser::nccl);
    CHECK(result.choice.algorithm == own.algorithm);
    CHECK(result.choice.protocol == own.protocol);
  }
}

TEST_CASE("a closed tuner also picks for the groups of a split") {
  const std::string split = "{sizes: 4MiB, nccl: {env: {NCCL_TESTS_SPLIT_MASK: 1}}}";
  const Case groups{two_megas, "topology: {nodes: 4}", split};
  const Case alone{two_megas, "topology: {nodes: 4}", "{sizes: 4MiB, job: {gpus_per_node: 1}}"};
  const Choice choice = groups.run().choice;
  CHECK(choice.chooser == Chooser::closed_tuner);
  CHECK(choice.algorithm == alone.run().choice.algorithm);
  CHECK(choice.protocol == alone.run().choice.protocol);
}

TEST_CASE("an unknown tuner library counts as closed") {
  const Case other{two_megas, "{topology: {preset: hgx-a100}, sizes: 1KiB}",
                   "nccl: {env: {NCCL_TUNER_PLUGIN: libmine.so}}"};
  CHECK(other.warns("taken to pick the fastest"));
}

}  // namespace
}  // namespace collsim
