#include "tools/cli/tests/program.hpp"

namespace collsim::cli {
namespace {

TEST_CASE("NCCL that cannot run is skipped with the reason, and the file is still written") {
  const Scratch scratch;
  const auto document = sim_json("validate nccl --library /no/such/libnccl.so -o " + scratch.path("m.json"));
  REQUIRE(document["cases"].size() == 1);
  CHECK(document["cases"][0]["status"] == "skipped");
  CHECK(document["cases"][0]["measured_us"].is_null());
  CHECK_FALSE(document["cases"][0]["note"].get<std::string>().empty());
  CHECK(mentions(scratch.read("m.json"), "skipped"));
}

TEST_CASE("validate refuses bad usage before it measures") {
  expect_refusal("validate", "nccl");
  expect_refusal("validate ncl", "Did you mean 'nccl'?");
  expect_refusal("validate nccl --calibration missing.yaml", "cannot read missing.yaml");
  expect_refusal("validate nccl --env PATH=x", "NCCL_");
}

}  // namespace
}  // namespace collsim::cli
