#include "validate/run/nccl/child.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <vector>

namespace collsim::run {
namespace {

TEST_CASE("a child's lines are kept whether it ends, throws, dies or hangs") {
  std::vector<std::string> lines;
  const auto run = [&](const std::function<void()>& then, Time patience = Time::from_seconds(60)) {
    lines.clear();
    run_in_child(
        [&](const LineSink& send) {
          send(std::to_string(getpid()));
          then();
        },
        [&](const std::string& line) { lines.push_back(line); }, patience);
  };
  const auto child_is_gone = [&] { return lines.size() == 1 && kill(std::stoi(lines[0]), 0) != 0; };

  run([] {});
  CHECK(child_is_gone());
  CHECK_THROWS_WITH(run([] { throw std::runtime_error("two\nlines"); }), "two lines");
  CHECK(child_is_gone());
  CHECK_THROWS_WITH(run([] { _exit(9); }), "the process that measured died");
  CHECK(child_is_gone());
  CHECK_THROWS_WITH(run([] { pause(); }, Time::from_seconds(2)), "no progress for 2 s");
  CHECK(child_is_gone());
}

}  // namespace
}  // namespace collsim::run
