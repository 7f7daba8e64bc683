#include "sim/timing/record/record.hpp"

#include <map>

#include "sim/experiment/tests/case.hpp"
#include "sim/reduce/record_call.hpp"

namespace collsim {
namespace {

CallRecord record(const Case& scenario, const RecordLimits& limits = {}, bool exact = false) {
  return record_call(scenario.system, scenario.run(), limits, {exact});
}

const LinkLoad& link_named(const CallRecord& record, std::string_view name) {
  const auto found = std::ranges::find(record.links, name, &LinkLoad::name);
  REQUIRE_MESSAGE(found != record.links.end(), name);
  return *found;
}

bool has_note(const Timeline& timeline, std::string_view part) {
  return std::ranges::any_of(timeline.notes,
                             [&](const std::string& note) { return note.find(part) != std::string::npos; });
}

/// Returns the record with shortcuts.
CallRecord check_against_exact(const Case& scenario) {
  const CallRecord exact = record(scenario, {.slices = 0}, true);
  CallRecord quick = record(scenario, {.slices = 0});
  CHECK(!quick.links.empty());
  for (const LinkLoad& link : quick.links) {
    CAPTURE(link.name);
    CHECK(link.bytes.real() == about(link_named(exact, link.name).bytes.real(), 0.02));
  }
  return quick;
}

const std::string simple_ring = "nccl: {env: {NCCL_ALGO: Ring, NCCL_PROTO: Simple, NCCL_MAX_NCHANNELS: 2}}";

TEST_CASE("a ring's links carry 2 (n - 1) / n of the size, with the protocol's flags") {
  const std::string node = "{topology: hgx-h100, job: {gpus_per_node: 4}, sizes: 1GiB}";
  const CallRecord simple = record(Case{node, simple_ring});
  CHECK(simple.links.size() == 8);
  for (const LinkLoad& link : simple.links) CHECK(link.bytes == 1536_MiB);
  CHECK(has_note(simple.timeline, "in place of 1GiB"));
  CHECK(record(Case{node, simple_ring, "nccl: {env: {NCCL_PROTO: LL}}"}).links[0].bytes == 3_GiB);
}

TEST_CASE("one node's links stand for those of a large cluster, over the whole call") {
  const CallRecord big = record(
      Case{"{topology: {preset: hgx-h100, nodes: 1024}, job: {gpus_per_node: 1}, sizes: 8GiB}", simple_ring});
  CHECK(big.links[0].kind == Limit::nic);
  CHECK(big.links[0].bytes.real() == about((8_GiB).real() * 2 * 1023 / 1024, 0.001));
  CHECK(big.links_note.value() == "The links of node0 stand for all 1024 nodes.");
  CHECK(has_note(big.timeline, "ranks in place of 1024"));
}

TEST_CASE("shortcuts give the loads that an exact run gives") {
  for (const std::string call : {"{collective: broadcast, sizes: 2MiB}", "{collective: reduce, sizes: 2MiB}",
                                 "{collective: all_gather, sizes: 4MiB}", "{collective: gather, sizes: 4MiB}",
                                 "{sizes: 64KiB, nccl: {env: {NCCL_ALGO: Tree}}}"}) {
    CAPTURE(call);
    const Case scenario{"{topology: {preset: hgx-h100, nodes: 120}, job: {gpus_per_node: 2, iterations: 1}}",
                        simple_ring, call};
    check_against_exact(scenario);
  }
}

TEST_CASE("so do the shortcuts for unlike machines, for switches and for NVLSTree") {
  const std::string pairs =
      "{topology: {preset: hgx-h100, nodes: 120}, job: {gpus_per_node: 2, iterations: 1}, sizes: 4MiB}";
  const Case last_is_slow{pairs, simple_ring,
                          "{collective: all_gather, faults: {node: 119, cable: net0, speed: 50%}}"};
  CHECK(link_named(check_against_exact(last_is_slow), "node119/net0 out").capacity.gigabits() ==
        doctest::Approx(200));
  const Case switched{pairs, simple_ring,
                      "{collective: all_gather, topology: {fabric: {nodes_per_leaf: 2}}}"};
  CHECK(link_named(check_against_exact(switched), "leaf0 -> spines").kind == Limit::fabric);
  const Case nvls{
      "{topology: {preset: hgx-h100, nodes: 8}, job: {iterations: 1}, sizes: 128MiB, nccl: {env: {NCCL_ALGO: "
      "NVLSTree}}}"};
  check_against_exact(nvls);
}

TEST_CASE("a timeline has every slice in order, and a message for each that was sent") {
  const Case scenario{
      "{topology: {preset: hgx-h100, nodes: 2}, job: {gpus_per_node: 2, iterations: 1}, sizes: 8MiB}",
      simple_ring};
  const CallRecord whole = record(scenario, {}, true);
  const Timeline& timeline = whole.timeline;
  const Timing timing = scenario.timing(true);
  CHECK(timeline.notes.empty());
  CHECK(std::ssize(timeline.messages) == timing.stats.transfers);
  // The meters change no time.
  CHECK(timeline.end.us() == about((timing.time - scenario.system.costs().host.wait).us()));
  std::map<std::array<int, 3>, Time> ends;
  for (const Slice& slice : timeline.slices) {
    Time& end = ends[{slice.rank, slice.channel, slice.lane}];
    CHECK(slice.start - slice.waited == end);
    CHECK((slice.wait == SliceWait::launch) == (end == Time()));
    end = slice.end;
  }
  for (const SliceMessage& message : timeline.messages) {
    const Slice& from = timeline.slices[message.from];
    const Slice& to = timeline.slices[message.to];
    CHECK(from.end < message.arrived);
    CHECK(message.arrived <= to.start);
    CHECK(message.transport == (from.rank / 2 == to.rank / 2 ? "nvlink" : "net"));
  }
  CHECK(timeline.counters.size() == whole.links.size());
  for (const LinkCounter& counter : timeline.counters) {
    double busy_us = 0;
    for (const double share : counter.utilisation) busy_us += share * timeline.interval.us();
    CHECK(busy_us == doctest::Approx(link_named(whole, counter.name).busy.us()));
  }

  const Timeline cut =
      record(scenario, {.slices = 10, .ranks = 2, .channels = 1, .counters = 1}, true).timeline;
  CHECK(cut.slices.size() == 10);
  CHECK(cut.counters.size() == 1);
  CHECK(cut.notes.size() == 4);
}

}  // namespace
}  // namespace collsim
