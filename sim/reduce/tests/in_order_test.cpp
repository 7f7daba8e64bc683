#include "sim/experiment/tests/case.hpp"

namespace collsim {
namespace {

TEST_CASE("in order: the results before the first failure come out, with any number of threads") {
  const Case job{"{topology: hgx-a100-4, sizes: [1K, 8, 64K, 2K, 4K, 1M]}"};
  for (const int jobs : {1, 2, 6}) {
    CAPTURE(jobs);
    std::vector<Bytes> seen;
    const auto fail_twice = [](std::size_t index, CallResult&) {
      if (index == 3 || index == 5) throw CannotRun(std::to_string(index));
    };
    const auto keep = [&](const CallResult& result) { seen.push_back(result.call.size); };
    CHECK_THROWS_WITH(run_calls(job.system, job.scenario.calls, {.jobs = jobs}, {fail_twice, keep}), "3");
    CHECK(seen == std::vector{1_KiB, 8_B, 64_KiB});
  }
}

}  // namespace
}  // namespace collsim
