#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

TEST_CASE("a result names what was left out of its simulation") {
  const auto reduction = [](const std::string& job, bool exact = false) {
    return Case{"{topology: hgx-a100, job: {gpus_per_node: 2, iterations: 1}, sizes: 1M}",
                "nccl: {env: {NCCL_ALGO: Ring}}", job}
        .timing(exact)
        .reduction;
  };
  CHECK(reduction("{}") == "none");
  CHECK(reduction("sizes: 16G") == "fewer chunks");
  CHECK(reduction("job: {iterations: 100}") == "fewer iterations");
  CHECK(reduction("topology: {preset: hgx-a100, nodes: 4}") == "identical nodes merged");
  CHECK(reduction("topology: {preset: hgx-a100, nodes: 512}") == "recurrence");
  CHECK(reduction("{topology: {preset: hgx-a100, nodes: 4}, nccl: {env: {NCCL_TESTS_SPLIT: DIV 2}}}") ==
        "fewer communicators");
  CHECK(reduction("{topology: {preset: hgx-a100, nodes: 4}, job: {iterations: 20}}", /*exact=*/true) ==
        "none");
}

}  // namespace
}  // namespace collsim
