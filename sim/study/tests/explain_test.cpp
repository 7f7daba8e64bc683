#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "tools/cli/tests/program.hpp"

namespace collsim {
namespace {

using nlohmann::json;

const std::string two_pairs = " --topology hgx-a100 --nodes 2 --gpus-per-node 2 ";

double time_of(const std::string& flags) { return sim_json("run" + flags)["results"][0]["time_us"]; }

json entry_with(const json& list, const std::string& key, const json& value) {
  const auto found =
      std::find_if(list.begin(), list.end(), [&](const json& entry) { return entry[key] == value; });
  REQUIRE_MESSAGE(found != list.end(), value.dump());
  return *found;
}

TEST_CASE("unsetting a variable is offered even where the forced value suits some other call") {
  const json found = sim_json("explain" + two_pairs + "--set sizes=64M --set nccl.env.NCCL_PROTO=LL");
  CHECK(entry_with(found["changes"], "shell", "unset NCCL_PROTO")["gain"] > 2);
}

TEST_CASE("an expert layer is explained by its kernels and hardware, and has nothing to tune") {
  const std::string layer =
      " --topology hgx-h800 --nodes 4 --collective moe_dispatch --set moe.kernel=low_latency ";
  const json found = sim_json("explain" + layer);
  const json other = entry_with(found["changes"], "algorithm", "DeepEP");
  CHECK(other["time_us"] == time_of(layer + "--set moe.kernel=normal"));
  CHECK(other["gain"] > 1.5);
  for (const json& change : found["changes"]) CHECK(change["kind"] != "setting");
  const auto tuned = sim("tune" + layer);
  CHECK(tuned.status == 2);
  CHECK(tuned.err.find("NCCL's variables do not apply") != std::string::npos);
}

TEST_CASE("each change, and each candidate, gives its time again in sim run") {
  const std::string scenario =
      two_pairs + "--set sizes=64M --set topology.network.gdr=false --set nccl.env.NCCL_BUFFSIZE=262144";
  const json found = sim_json("explain" + scenario);
  const double before = time_of(scenario);
  CHECK(found["call"]["time_us"] == before);
  CHECK(entry_with(found["changes"], "flags", "--set topology.network.gdr=true")["gain"] > 1.1);
  CHECK(entry_with(found["changes"], "shell", "unset NCCL_BUFFSIZE")["kind"] == "setting");
  for (const json& change : found["changes"]) {
    std::string flags = scenario;
    for (const json& assignment : change["set"]) flags += " --set " + assignment.get<std::string>();
    CHECK_MESSAGE(change["time_us"] == time_of(flags), flags);
    CHECK(change["gain"] == doctest::Approx(before / change["time_us"].get<double>()));
  }
  CHECK(found["candidates"].size() >= 4);
  for (const json& candidate : found["candidates"]) {
    CHECK(candidate["time_us"] ==
          time_of(scenario + " --set nccl.env.NCCL_ALGO=" + candidate["algorithm"].get<std::string>() +
                  " --set nccl.env.NCCL_PROTO=" + candidate["protocol"].get<std::string>()));
  }
  double parts = 0;
  for (const json& part : found["time"]) parts += part["time_us"].get<double>();
  CHECK(parts == doctest::Approx(before).epsilon(0.001));
}

TEST_CASE("hardware that the topology cannot change is named as not tried") {
  const Scratch scratch;
  const std::string dump = scratch.write("topo.xml", R"(<system version="1">
<cpu numaid="0" arch="x86_64" vendor="GenuineIntel" familyid="6" modelid="106">
  <pci busid="0000:01:00.0" class="0x030200" link_speed="16 GT/s" link_width="16">
    <gpu dev="0" sm="89" rank="0" gdr="1"/></pci>
  <pci busid="0000:02:00.0" class="0x030200" link_speed="16 GT/s" link_width="16">
    <gpu dev="1" sm="89" rank="1" gdr="1"/></pci>
</cpu></system>)");
  const std::string flags = " -b 64M -e 64M --topology ";
  CHECK(sim_json("explain" + flags + dump)["not_tried"] == json{"faster PCIe"});
  const json preset = sim_json("explain" + flags + "pcie --gpus-per-node 2");
  CHECK(entry_with(preset["changes"], "name", "PCIe gen5")["kind"] == "hardware");
  CHECK(preset["not_tried"].empty());
}

TEST_CASE("a pick that loses is named, with the setting that mends it") {
  // NCCL's estimates know nothing of this cost.
  const json found = sim_json(
      "explain --topology hgx-a100 --gpus-per-node 2 -b 8 -e 64M -f 64 --size 8 --set "
      "costs.gpu.ampere.ll.hop=1ms");
  CHECK(found["call"]["protocol"] == "LL");
  CHECK(found["call"]["pick_loses"] > 1);
  CHECK(found["sizes"].size() == 4);
  CHECK(mentions(found["changes"][0]["shell"].get<std::string>(), "NCCL_PROTO=allreduce:"));
  CHECK(found["changes"][0]["time_us"] ==
        doctest::Approx(found["call"]["fastest"]["time_us"].get<double>()).epsilon(0.02));
}

TEST_CASE("on two nodes a tree's busbw is above the wire's rate, and a ring's is that rate") {
  const auto busbw_over_wire = [](const std::string& algorithm) {
    const json found =
        sim_json("explain" + two_pairs +
                 "--set sizes=64M --set nccl.env.NCCL_PROTO=Simple --set nccl.env.NCCL_ALGO=" + algorithm);
    return found["call"]["busbw_GBps"].get<double>() /
           entry_with(found["wire"], "kind", "nic")["rate_GBps"].get<double>();
  };
  CHECK(busbw_over_wire("Ring") == doctest::Approx(1));
  CHECK(busbw_over_wire("Tree") ==
        doctest::Approx(1.5));  // It sends the size once, and busbw counts 2 x 3/4.
}

TEST_CASE("the size at 90% of the peak reaches that, and three quarters of it do not") {
  const std::string node = " --topology pcie --set topology.gpu=l40s --set topology.gpus=2 --set sizes=";
  const json peak = sim_json("explain" + node + "1K")["peak"];
  const auto share = [&](std::int64_t size) {
    return sim_json("run" + node + std::to_string(size))["results"][0]["busbw_GBps"].get<double>() /
           peak["busbw_GBps"].get<double>();
  };
  const std::int64_t size = peak["size_at_90_percent_bytes"];
  CHECK(share(size) >= 0.9);
  CHECK(share(size / 4 * 3) < 0.9);
}

TEST_CASE("routes say each thing once, and a faulty node apart") {
  const json found = sim_json(
      "explain --topology hgx-a100 --nodes 4 --gpus-per-node 2 --set sizes=64M --set "
      "faults={node:\t2,gdr:\tfalse}");
  const json& kinds = found["routes"]["nodes"];
  CHECK(entry_with(kinds, "nodes", "2")["rings"][0]["out"]["gdr"] == false);
  CHECK(kinds[0]["rings"][0]["out"]["gdr"] == true);
  CHECK(kinds[0]["rings"][0]["hops"] == json{"nvlink"});
  CHECK(entry_with(found["changes"], "kind", "repair")["flags"] == "--set 'faults=[]'");
}

TEST_CASE("every kind of scenario is explained, or refused with a reason") {
  for (const std::string flags :
       {"--collective alltoall", "--set algorithm=hierarchical", "--set nccl.env.NCCL_TESTS_SPLIT=MOD2",
        "--size 0", "--nodes 1 --gpus-per-node 1"}) {
    const std::string nodes = flags.starts_with("--nodes") ? " --topology hgx-a100 " : two_pairs;
    const Outcome outcome = sim(fmt::format("explain{}--set sizes=1M {}", nodes, flags));
    CHECK_MESSAGE(outcome.status == 0, flags, outcome.err);
    CHECK_MESSAGE(!mentions(outcome.out, "nan"), flags);
  }
  CHECK(sim("explain" + two_pairs + "--set sizes=1M --format csv").out.starts_with("section,collective,"));
  expect_refusal("explain scenarios/gradient-buckets.yaml --size 1M", "does not apply to a workload");
  expect_refusal("explain" + two_pairs + "--size big", "--size");
  expect_refusal("run" + two_pairs + "--trace-size 1M", "needs --trace");
  expect_refusal("run" + two_pairs + "--trace t.json --plan-only", "nothing to trace");
}

/// Checks what Perfetto's importer needs, and returns the events by their phase.
std::map<std::string, std::vector<json>> read_trace(const std::string& text) {
  std::map<std::string, std::vector<json>> events;
  const json trace = json::parse(text);
  for (const json& event : trace["traceEvents"]) events[event["ph"]].push_back(event);
  std::map<int, std::map<double, double>> spans;  // by thread and start
  for (const json& slice : events["X"]) {
    std::map<double, double>& before = spans[slice["tid"]];
    CHECK((before.empty() || before.rbegin()->second < slice["ts"]));
    before[slice["ts"]] = slice["ts"].get<double>() + slice["dur"].get<double>();
  }
  REQUIRE(events["s"].size() == events["f"].size());
  for (std::size_t i = 0; i < events["s"].size(); ++i) {
    CHECK(events["s"][i]["id"] == events["f"][i]["id"]);
    CHECK(events["s"][i]["ts"] < events["f"][i]["ts"]);
    for (const json& end : {events["s"][i], events["f"][i]}) {
      const std::map<double, double>& slices = spans.at(end["tid"]);
      const auto next = slices.upper_bound(end["ts"]);
      REQUIRE(next != slices.begin());
      CHECK(end["ts"] < std::prev(next)->second);
    }
  }
  return events;
}

TEST_CASE("a trace has slices that do not overlap, arrows that bind, and counters") {
  const Scratch scratch;
  const std::string topology = scratch.write("odd.yaml", R"(
gpu: a100
nvlink: {mesh: 4}
numa_nodes: [{devices: [{switch: [gpu, gpu, {nic, name: 'a"b\c'}]}]}]
network: {speed: 200Gb/s})");
  const Outcome outcome =
      sim("run --topology " + topology +
          " --nodes 2 -b 1K -e 4M --set nccl.env.NCCL_ALGO=Tree --trace-size 2M --trace " +
          scratch.path("t.json"));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(mentions(outcome.err, "one all_reduce of 2MiB, Tree/"));
  auto events = read_trace(scratch.read("t.json"));
  std::set<std::string> names;
  for (const char* phase : {"s", "C"}) {
    for (const json& event : events[phase]) names.insert(event["name"].get<std::string>());
  }
  for (const json& event : events["M"]) names.insert(event["args"].value("name", ""));
  for (const char* expected : {"nvlink", "net", R"(node0/a"b\c out)", "rank 3", "channel 0, lane 1"})
    CHECK_MESSAGE(names.contains(expected), expected);
}

TEST_CASE("a workload's trace has its streams") {
  const Scratch scratch;
  const std::string scenario = scratch.write("step.yaml", R"(
topology: hgx-a100
workload:
  operations:
    backward: {compute: 1ms}
    gradients: {collective: all_reduce, size: 1MiB, after: backward})");
  const Outcome outcome = sim("run " + scenario + " --trace " + scratch.path("t.json"));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(entry_with(read_trace(scratch.read("t.json"))["X"], "name", "gradients")["ts"] == 1000);
}

}  // namespace
}  // namespace collsim
