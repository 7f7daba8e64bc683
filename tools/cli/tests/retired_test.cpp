#include "tools/cli/tests/program.hpp"

namespace collsim::cli {
namespace {

const std::string retired = "channels.lockstep is retired and has no effect";
const std::string fit_again = "run `sim calibrate` again";
const std::string released = "tools/cli/tests/format1/";
const std::string one_call = " --topology hgx-h100 --nodes 2 -n 1 -b 1M -e 1M ";

TEST_CASE("retired: a released profile keeps its other costs, and asks for another fit") {
  const Scratch scratch;
  std::ostringstream stored;
  stored << std::ifstream(released + "profile.yaml").rdbuf();
  std::string by_hand = stored.str();
  by_hand.replace(by_hand.find("format: 1"), 9, "format: 2");
  by_hand.erase(by_hand.find("  channels:"), by_hand.find("  host:") - by_hand.find("  channels:"));

  const Outcome old = sim("run" + one_call + "--calibration " + released + "profile.yaml");
  const Outcome same = sim("run" + one_call + "--calibration " + scratch.write("new.yaml", by_hand));
  CHECK(old.out == same.out);
  CHECK(old.out != sim("run" + one_call).out);
  CHECK(mentions(old.err, "profile.yaml: " + retired));
  CHECK(mentions(old.err, fit_again));
  CHECK(same.err.empty());
  // This one was fitted beside the built-in value.
  CHECK(
      mentions(sim("run" + one_call + "--calibration " + released + "profile-sockets.yaml").err, fit_again));
  expect_refusal("run" + one_call + "--calibration " + scratch.write("next.yaml", "{format: 3, costs: {}}"),
                 "newer");
}

TEST_CASE("retired: wherever else a cost is named, it gets a warning and changes nothing") {
  const Scratch scratch;
  const std::string costs = "costs: {channels: {lockstep: 0.1}}\n";
  const std::string plain = sim("run" + one_call).out;
  for (const std::string& source :
       {scratch.write("scenario.yaml", costs), std::string("--set costs.channels.lockstep=0.1"),
        std::string("--set topology.costs.channels.lockstep=0.1"),
        "--calibration " + scratch.write("profile.yaml", "format: 2\n" + costs)}) {
    CAPTURE(source);
    const Outcome outcome = sim(("run" + one_call).append(source));
    CHECK(outcome.out == plain);
    CHECK(mentions(outcome.err, retired));
    CHECK_FALSE(mentions(outcome.err, fit_again));
  }
  const std::string machine = scratch.write("machine.yaml", "preset: hgx-a100\n" + costs);
  CHECK(mentions(sim("run -e 8 --topology " + machine).err, "machine.yaml: " + retired));
  const Outcome swept = sim("sweep" + one_call + "--vary costs.channels.lockstep=0,1");
  CHECK(swept.status == 0);
  CHECK(mentions(swept.err, retired));
  expect_refusal("run" + one_call + scratch.write("typo.yaml", "costs: {channels: {lockstop: 1}}"),
                 "lockstop");
  CHECK(mentions(sim("keys costs.channels.lockstep").out, "retired"));
  CHECK_FALSE(mentions(sim("keys costs").out, "channels.lockstep"));
}

TEST_CASE("retired: a new fit leaves the cost behind") {
  const Scratch scratch;
  const std::string fit =
      "calibrate --hold-out 0 --measured " + released + "measured.json -o " + scratch.path("fit.yaml");
  const std::string start =
      scratch.write("start.yaml", "{format: 1, costs: {channels: {lockstep: 1}, host: {launch: 9us}}}");
  CHECK(mentions(sim(fit + " --calibration " + start).err, retired));
  const std::string written = scratch.read("fit.yaml");
  CHECK(mentions(written, "format: 2"));
  CHECK(mentions(written, "launch: 9us"));
  CHECK_FALSE(mentions(written, "channels"));
  CHECK_FALSE(mentions(sim("run" + one_call + "--calibration " + scratch.path("fit.yaml")).err, fit_again));

  const Outcome skipping =
      sim(fit + " --prior " + scratch.write("prior.yaml", "{fit: {skip: [channels.lockstep]}, costs: {}}"));
  CHECK(skipping.status == 0);
  CHECK(mentions(skipping.err, retired));
}

}  // namespace
}  // namespace collsim::cli
