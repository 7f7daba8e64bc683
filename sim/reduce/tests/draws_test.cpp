#include <fmt/core.h>

#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

const std::string small_ecmp = R"(
topology:
  {preset: hgx-h100, nodes: 8, network: {kind: roce},
   fabric: {wiring: top_of_rack, nodes_per_leaf: 2, oversubscription: 8}}
job: {iterations: 1, gpus_per_node: 2}
nccl: {env: {NCCL_ALGO: Ring}}
sizes: [64MiB]
)";

CallResult with_spread(const Case& job, bool exact = false) {
  return job.experiment.predict_call(job.scenario.calls[0], {.exact = exact, .spread = true});
}

TEST_CASE("draws: ranking by loads finds about the median and the range of all 15") {
  for (const std::string call : {"collective: all_reduce", "collective: broadcast", "collective: alltoall"}) {
    INFO(call);
    const SeedSpread ranked = with_spread(Case{small_ecmp, call}).seeds.value();
    const SeedSpread all = Case{small_ecmp, call, "topology: {fabric: {seeds: 15}}"}.run().seeds.value();
    CHECK(ranked.count == 15);
    // The many flows of an all-to-all even out.
    CHECK(ratio(all.worst.time, all.best.time) > (call.ends_with("alltoall") ? 1.04 : 1.2));
    CHECK(ratio(ranked.best.time, all.best.time) == about(1, 0.05));
    CHECK(ratio(ranked.median.time, all.median.time) == about(1, 0.05));
    CHECK(ratio(ranked.worst.time, all.worst.time) == about(1, 0.05));
  }
}

TEST_CASE("draws: each time is that of its seed, and a stated seed is one draw") {
  for (const double effort : {0.0, 1e9}) {
    const auto run = [&](const Case& job) {
      return job.experiment.predict_call(job.scenario.calls[0], {.effort = effort, .spread = true});
    };
    const SeedSpread spread = run(Case{small_ecmp}).seeds.value();
    for (const SeedSpread::Draw& draw : {spread.best, spread.median, spread.worst}) {
      const CallResult one =
          run(Case{small_ecmp, fmt::format("topology: {{fabric: {{seed: {}}}}}", draw.seed)});
      CHECK(one.time() == draw.time);
      CHECK(!one.seeds);
    }
  }
}

TEST_CASE("draws: --exact takes the same seeds, and the spread costs nothing unless it is wanted") {
  const Case job{small_ecmp};
  const CallResult result = with_spread(job);
  const SeedSpread exact = with_spread(job, /*exact=*/true).seeds.value();
  CHECK(exact.best.seed == result.seeds->best.seed);
  CHECK(exact.median.seed == result.seeds->median.seed);
  CHECK(exact.worst.seed == result.seeds->worst.seed);

  const CallResult typical = job.run();
  CHECK(typical.time() == result.time());
  CHECK(typical.seed == exact.median.seed);
  CHECK(typical.timing->stats.events * 2 < result.timing->stats.events);
}

TEST_CASE("draws: there are none under one leaf, and one is predicted where loads cannot matter") {
  CHECK(!with_spread(Case{small_ecmp, "topology: {fabric: {nodes_per_leaf: 8}}"}).seeds);
  const Case tiny{small_ecmp, "sizes: [8B]"};
  CHECK(with_spread(tiny).timing->stats.events == tiny.timing().stats.events);
}

TEST_CASE("draws: a slow link between switches never shortens a call by changing the typical seed") {
  int changed = 0;
  for (const std::string size : {"sizes: [64KiB]", "sizes: [2MiB]"}) {
    const CallResult healthy = Case{small_ecmp, size}.run();
    for (int link = 0; link < 8; ++link) {
      const std::string fault =
          fmt::format("faults: [{{link: [leaf{}, spine{}], speed: 40%}}]", link / 2, link % 2);
      INFO(size, ", ", fault);
      const CallResult faulty = Case{small_ecmp, size, fault}.run();
      // With the same seed, the fault only puts slices in another order where it does not hold them up.
      CHECK(ratio(faulty.time(), healthy.time()) >= (faulty.seed == healthy.seed ? 0.998 : 1));
      changed += faulty.seed != healthy.seed ? 1 : 0;
    }
  }
  CHECK(changed > 0);
}

}  // namespace
}  // namespace collsim
