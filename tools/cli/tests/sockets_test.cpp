#include "tools/cli/tests/program.hpp"

namespace collsim::cli {
namespace {

TEST_CASE("validate sockets crosses its lists, and runs each distinct setting once") {
  const Scratch scratch;
  const Outcome outcome =
      sim("validate sockets --collective transfer,all_reduce --window 1,2 --threads 0,1 "
          "--sizes 4K --duration 0s -o " +
          scratch.path("cases.json"));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  // 2 windows x 2 thread counts for the transfer, and 2 thread counts for the all-reduce.
  CHECK(nlohmann::json::parse(scratch.read("cases.json")).at("cases").size() == 6);
}

TEST_CASE("validate sockets refuses flags that are wrong or would do nothing") {
  expect_refusal("validate sockets --wait spinn", "spin");
  expect_refusal("validate sockets --threads 17", "--threads");
  expect_refusal("validate sockets --threads 16 --sockets 8", "limit of 64");
  expect_refusal("validate sockets --threads 0 --sockets 8", "has no effect without socket threads");
  expect_refusal("validate sockets --window 4", "--collective transfer");
  expect_refusal("validate sockets --sizes 6", "a multiple of 4B");
  expect_refusal("validate sockets --ports 9-5", "--ports");
  expect_refusal("validate sockets --cores 1023", "may not run on core 1023");
  expect_refusal("validate sockets --interface no-such-nic", "lo (127.0.0.1)");
  expect_refusal("validate sockets --connect nonsense", "the id that the root printed");
  expect_refusal("validate sockets --connect nonsense --quick", "the root decides");
  expect_refusal("validate sockets --id-file id", "--listen");
}

TEST_CASE("the id never replaces a file that holds something else") {
  const Scratch scratch;
  expect_refusal("validate sockets --listen --id-file " + scratch.write("notes", "keep me"), "holds no id");
  CHECK(scratch.read("notes") == "keep me");
}

}  // namespace
}  // namespace collsim::cli
