#include "sim/experiment/tests/case.hpp"
#include "sim/reduce/notice.hpp"

namespace collsim {
namespace {

using namespace std::chrono_literals;

TEST_CASE("forecast: the events are within a factor of 5 of those that are simulated") {
  const std::string ring = "nccl: {env: {NCCL_ALGO: Ring}}";
  const std::string tree = "nccl: {env: {NCCL_ALGO: Tree}}";
  const std::string all_to_all = "collective: alltoall";
  const std::string fault = "faults: {node: 1, gdr: false}";
  const std::string hashed = "topology: {fabric: {nodes_per_leaf: 4, routing: ecmp, seeds: 2}}";
  const auto check = [](const Case& job, bool exact) {
    const Timing timing = job.timing(exact);
    const double factor =
        forecast_scenario(job.system, exact).events / static_cast<double>(timing.stats.events);
    CHECK(factor > 0.2);
    CHECK(factor < 5);
  };
  for (const std::string& call : {ring, tree, all_to_all}) {
    const std::string job = "{topology: {preset: hgx-a100, nodes: 16}, job: {gpus_per_node: 4}, sizes: 16M}";
    CAPTURE(call);
    check(Case{job, call, "job: {iterations: 3}"}, /*exact=*/true);
    for (const std::string& change : {std::string("topology: {nodes: 2048}"), fault, hashed}) {
      CAPTURE(change);
      check(Case{job, call, change}, /*exact=*/false);
    }
  }
}

TEST_CASE("forecast: threads share calls, but not the longest one") {
  const Forecast many_calls{.total = 8h, .longest = 30s, .with_shortcuts = 8h};
  CHECK(notice_of_long_run(many_calls, 4, "sizes")
            .starts_with("note: this may take about 2 hours on 4 threads"));
  CHECK(notice_of_long_run(many_calls, 1000, "sizes").empty());
  const Forecast one_call{.total = 22min, .longest = 22min, .with_shortcuts = 22min};
  CHECK(notice_of_long_run(one_call, 1000, "sizes").starts_with("note: this may take about 20 minutes"));
}

}  // namespace
}  // namespace collsim
