#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>

#include "sim/system.hpp"
#include "validate/host.hpp"
#include "validate/socket/pattern.hpp"
#include "validate/socket/sockets.hpp"

namespace collsim::net {
namespace {

std::vector<MeasuredCase> measure(const std::vector<Trial>& trials) {
  std::vector<MeasuredCase> cases;
  validate_sockets(trials, {}, {{}, [&](MeasuredCase measured) { cases.push_back(std::move(measured)); }});
  return cases;
}

TEST_CASE("every collective gives the right data, at sizes that do not divide evenly") {
  std::vector<Trial> trials;
  for (std::size_t index = 0; index < collective_names.size(); ++index) {
    const auto collective = static_cast<Collective>(index);
    trials.push_back({collective, 3, 2, 2, Algorithm::ring, collective == Collective::transfer ? 4 : 3});
    trials.push_back({collective, 1, 0});
  }
  trials.push_back({.channels = 2, .algorithm = Algorithm::tree, .ranks = 5});
  trials.push_back({.collective = Collective::transfer, .window = 1, .chunk = 3_KiB});
  for (Trial& trial : trials) trial.sizes = {100_B, 700004_B};
  trials.push_back({.sizes = {21_MiB}});  // Several rounds, so that slots are used again.

  const std::vector<MeasuredCase> cases = measure(trials);
  CHECK(cases.size() == 2 * trials.size() - 1);
  for (const MeasuredCase& measured : cases) {
    CHECK_MESSAGE(measured.status == CaseStatus::ok, measured.name, ": ", measured.note);
    CHECK(measured.measured.value() > Time());
    CHECK(measured.scenario.at("job").at("executor").as_text() == "threads");
  }
}

TEST_CASE("a transfer among three ranks is skipped, with the reason") {
  const std::vector<MeasuredCase> cases =
      measure({{.collective = Collective::transfer, .ranks = 3, .sizes = {1_KiB}}});
  REQUIRE(cases.size() == 1);
  CHECK(cases[0].status == CaseStatus::skipped);
  CHECK(cases[0].note == "a transfer needs an even number of ranks");
}

TEST_CASE("the check finds data that is missing or in the wrong place") {
  const auto memory = make_host_memory();
  const Memory::Areas areas = memory->reserve(1_KiB, 1_KiB, {}, 1);
  const Pattern pattern({Collective::broadcast, 1_KiB}, 2, 0, *memory, areas);
  pattern.fill_input();
  pattern.clear_output();
  CHECK(pattern.find_fault() == "element 0 of rank 0 is 0, and should be 1");
  std::memcpy(areas.output, areas.input, 1024);
  CHECK_FALSE(pattern.find_fault());
  std::memcpy(areas.output + 512, areas.input, 64);
  CHECK(pattern.find_fault().value().starts_with("element 128 "));
}

TEST_CASE("on host buffers only a step that adds passes over memory") {
  Warnings warnings;
  const Scenario scenario = read_scenario(Trial().scenario(loopback_topology(2, 2)), warnings);
  const System system(scenario, warnings);
  const Call call{Collective::all_reduce, 4_MiB};
  const auto memory = make_host_memory();
  const Program program =
      compile(*make_schedule(system.layout(), call, system.plan().choose(call)), 0, *memory);
  Bytes passed;
  for (const Program::Action& action : program.lanes.at(0).at(0).actions)
    passed += action.size * std::ssize(action.targets);
  CHECK(passed == 2_MiB);  // Each of two ranks adds up half of the message.
}

}  // namespace
}  // namespace collsim::net
