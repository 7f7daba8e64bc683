#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <future>

#include "sim/experiment/experiment.hpp"
#include "sim/timing/system.hpp"
#include "validate/run/data/test_data.hpp"
#include "validate/run/host.hpp"
#include "validate/run/socket/proxy.hpp"
#include "validate/run/socket/sockets.hpp"

namespace collsim::run::net {
namespace {

std::vector<logs::MeasuredCase> measure(const std::vector<Trial>& trials) {
  std::vector<logs::MeasuredCase> cases;
  validate_sockets(trials, {},
                   {{}, [&](logs::MeasuredCase measured) { cases.push_back(std::move(measured)); }});
  return cases;
}

/// Host memory that, like a GPU's, sockets may not use in place.
class StagedMemory final : public Memory {
 public:
  bool on_host() const override { return false; }
  Areas reserve(Bytes in, Bytes out, Bytes slots, int channels) override {
    return host_->reserve(in, out, slots, channels);
  }
  void write(std::byte* to, std::span<const float> values) override { host_->write(to, values); }
  void read(const std::byte* from, std::span<float> values) override { host_->read(from, values); }
  void copy(int channel, std::byte* to, const std::byte* from, Bytes size) override {
    host_->copy(channel, to, from, size);
  }
  void add(int channel, std::byte* sum, const std::byte* a, const std::byte* b, Bytes size) override {
    host_->add(channel, sum, a, b, size);
  }
  void finish(int /*channel*/) override {}

 private:
  std::unique_ptr<Memory> host_ = make_host_memory();
};

TEST_CASE("staging every request in a slot gives the right data too") {
  for (const Trial& trial :
       {Trial{.ranks = 3}, Trial{.collective = Collective::all_gather},
        Trial{.collective = Collective::reduce_scatter}, Trial{.algorithm = Algorithm::tree, .ranks = 4},
        Trial{.collective = Collective::alltoall, .ranks = 3}}) {
    Warnings warnings;
    const Experiment experiment(trial.scenario(loopback_topology(trial.ranks, 2)), warnings);
    const System& system = experiment.system();
    const Call call{trial.collective, 9_MiB};
    const auto schedule = make_schedule(system.layout(), call, system.plan().choose(call));
    const auto take_part = [&](Group group) {
      StagedMemory memory;
      Proxy proxy(group, memory, {system.plan().sockets().value()});
      const TestData data(call, group.ranks(), group.rank(), memory, proxy.load(*schedule, 2).back());
      data.fill_input();
      proxy.run(1);
      group.barrier();
      return data.find_fault().value_or("right");
    };
    std::vector<std::future<std::string>> others;
    const auto start_others = [&](const UniqueId& id) {
      while (std::ssize(others) < trial.ranks - 1)
        others.push_back(
            std::async(std::launch::async, [&, id] { return take_part(Group::join(id, {}, {})); }));
    };
    CHECK(take_part(Group::found(trial.ranks, {}, start_others)) == "right");
    for (std::future<std::string>& other : others) CHECK(other.get() == "right");
  }
}

TEST_CASE("every collective gives the right data, at sizes that do not divide evenly") {
  std::vector<Trial> trials;
  for (std::size_t index = 0; index < names_through(Collective::transfer).size(); ++index) {
    const auto collective = static_cast<Collective>(index);
    trials.push_back({collective, 3, 2, 2, Algorithm::ring, collective == Collective::transfer ? 4 : 3});
    trials.push_back({collective, 1, 0});
  }
  trials.push_back({.channels = 2, .algorithm = Algorithm::tree, .ranks = 5});
  trials.push_back({.collective = Collective::transfer, .window = 1, .chunk = 3_KiB});
  for (Trial& trial : trials) trial.sizes = {100_B, 700004_B};
  trials.push_back({.sizes = {21_MiB}});  // Several rounds, so that slots are used again.

  const std::vector<logs::MeasuredCase> cases = measure(trials);
  CHECK(cases.size() == 2 * trials.size() - 1);
  for (const logs::MeasuredCase& measured : cases) {
    CHECK_MESSAGE(measured.status == logs::CaseStatus::ok, measured.name, ": ", measured.note);
    CHECK(measured.measured.value() > Time());
    CHECK(measured.scenario.at("job").at("executor").as_text() == "threads");
  }
}

TEST_CASE("a transfer among three ranks is skipped, with the reason") {
  const std::vector<logs::MeasuredCase> cases =
      measure({{.collective = Collective::transfer, .ranks = 3, .sizes = {1_KiB}}});
  REQUIRE(cases.size() == 1);
  CHECK(cases[0].status == logs::CaseStatus::skipped);
  CHECK(cases[0].note == "a transfer needs an even number of ranks");
}

TEST_CASE("the check finds data that is missing or in the wrong place") {
  const auto memory = make_host_memory();
  const Memory::Areas areas = memory->reserve(1_KiB, 1_KiB, {}, 1);
  const TestData data({Collective::broadcast, 1_KiB}, 2, 0, *memory, areas);
  data.fill_input();
  data.clear_output();
  CHECK(data.find_fault() == "element 0 of rank 0 is 0, and should be 1");
  std::memcpy(areas.output, areas.input, 1024);
  CHECK_FALSE(data.find_fault());
  std::memcpy(areas.output + 512, areas.input, 64);
  CHECK(data.find_fault().value().starts_with("element 128 "));
}

TEST_CASE("on host buffers only a step that adds passes over memory") {
  Warnings warnings;
  const Experiment experiment(Trial().scenario(loopback_topology(2, 2)), warnings);
  const System& system = experiment.system();
  const Call call{Collective::all_reduce, 4_MiB};
  const auto memory = make_host_memory();
  const Program program =
      compile(*make_schedule(system.layout(), call, system.plan().choose(call)), 0, *memory, 1).front();
  Bytes passed;
  for (const Program::Action& action : program.lanes.at(0).at(0).actions)
    passed += action.size * std::ssize(action.targets);
  CHECK(passed == 2_MiB);  // Each of two ranks adds up half of the message.
}

}  // namespace
}  // namespace collsim::run::net
