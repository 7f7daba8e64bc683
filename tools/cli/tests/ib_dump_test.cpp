#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "tools/cli/tests/program.hpp"

namespace collsim {
namespace {

/// A made-up fabric, which it prints as each tool would.
class MadeFabric {
 public:
  enum class Tool { discover, port_list, link_info, link_lines };
  struct Mode {
    int lanes = 4;
    std::string speed = "NDR";
    std::string note;
  };

  /// Hosts gpu8 to gpu11, with mlx5_2 on leaf0 and mlx5_10 on leaf1. Each leaf has four links to the spine.
  static MadeFabric usual(const std::map<std::string, Mode>& odd = {}) {
    MadeFabric made;
    const auto mode = [&](const std::string& name) { return odd.contains(name) ? odd.at(name) : Mode(); };
    for (const int rail : {1, 0}) {
      const std::string leaf = fmt::format("MF0;leaf{}:MQM9700/U1", rail);
      for (int link = 0; link < 4; ++link)
        made.join(leaf, "spine", mode(fmt::format("leaf{} {}", rail, link)));
      for (const int host : {10, 8, 11, 9}) {
        const std::string hca = fmt::format("gpu{} mlx5_{}", host, rail == 0 ? 2 : 10);
        if (mode(hca).lanes > 0) made.plug(hca, leaf, mode(hca));
      }
    }
    return made;
  }

  void join(const std::string& one, const std::string& other, const Mode& mode) {
    const int first = switch_called(one);
    connect(first, switch_called(other), mode);
  }
  void plug(const std::string& hca, const std::string& leaf, const Mode& mode) {
    const int to = switch_called(leaf);
    nodes_.push_back({false, hca});
    connect(static_cast<int>(nodes_.size()) - 1, to, mode);
  }

  std::string print(Tool tool = Tool::discover) const {
    std::string text;
    for (int id = 0; id < std::ssize(nodes_); ++id) {
      const Node& node = nodes_[id];
      if (tool == Tool::discover)
        text += fmt::format("\nvendid=0x2c9\n{}\t64 {}\t\t# \"{}\"\n", node.is_switch ? "Switch" : "Ca",
                            tag(id), node.name);
      if (tool == Tool::link_info)
        text += node.is_switch ? fmt::format("Switch: {} {}:\n", guid(id), node.name)
                               : "CA: " + node.name + ":\n";
      for (int port = 1; port <= std::ssize(node.ports); ++port) text += print_port(tool, id, port);
      if (node.is_switch && tool == Tool::link_info)
        text += fmt::format("  {} 64[  ] ==(      Down/ Polling)==>      [  ] \"\" ( )\n", id + 1);
    }
    return text;
  }

 private:
  struct Peer {
    int node;
    int port;
    Mode mode;
  };
  struct Node {
    bool is_switch;
    std::string name;
    std::vector<Peer> ports;
  };

  static std::string guid(int id) { return fmt::format("0x{:016x}", id + 1); }
  std::string tag(int id) const {
    return fmt::format("\"{}-{:016x}\"", nodes_[id].is_switch ? 'S' : 'H', id + 1);
  }
  const char* kind(int id) const { return nodes_[id].is_switch ? "SW" : "CA"; }

  int switch_called(const std::string& name) {
    const auto id = static_cast<int>(std::ranges::find(nodes_, name, &Node::name) - nodes_.begin());
    if (id == std::ssize(nodes_)) nodes_.push_back({true, name});
    return id;
  }
  void connect(int one, int other, const Mode& mode) {
    nodes_[one].ports.push_back({other, static_cast<int>(nodes_[other].ports.size()) + 1, mode});
    nodes_[other].ports.push_back({one, static_cast<int>(nodes_[one].ports.size()), mode});
  }

  std::string print_port(Tool tool, int id, int port) const {
    const Node& node = nodes_[id];
    const auto& [far, far_port, mode] = node.ports[port - 1];
    const std::string& far_name = nodes_[far].name;
    if (tool == Tool::discover)
      return fmt::format("[{}]\t{}[{}]\t\t# \"{}\" lid {} {}x{}\n", port, tag(far), far_port, far_name,
                         far + 1, mode.lanes, mode.speed);
    if (tool == Tool::port_list)
      return fmt::format("{} {:5} {:2} {} {}x {} - {} {:5} {:2} {} ( '{}' - '{}' )\n", kind(id), id + 1, port,
                         guid(id), mode.lanes, mode.speed, kind(far), far + 1, far_port, guid(far), node.name,
                         far_name);
    const bool alone = tool == Tool::link_lines;
    const std::string start = alone            ? fmt::format("{} \"{:>30}\"", guid(id), node.name)
                              : node.is_switch ? ""
                                               : guid(id);
    return fmt::format(
        "{} {:6} {:4}[  ] ==( {}X {:>13} Gbps Active/  LinkUp)==>  {} {:6} {:4}[  ] \"{}\" ({} )\n", start,
        id + 1, port, mode.lanes, mode.speed == "NDR" ? "106.25" : "53.125", alone ? guid(far) : "", far + 1,
        far_port, far_name, mode.note);
  }

  std::vector<Node> nodes_;
};

using DumpTool = MadeFabric::Tool;
using nlohmann::json;
constexpr std::array dump_tools{DumpTool::discover, DumpTool::port_list, DumpTool::link_info,
                                DumpTool::link_lines};
const std::string dumped_job = "run --topology hgx-h100 --collective alltoall -b 256M -e 256M --fabric ";

TEST_CASE("dumps: each tool's output gives the same fabric, in natural order") {
  const Scratch scratch;
  for (const DumpTool tool : dump_tools) {
    const std::string path =
        scratch.write("dump", "ibwarn: [7] mad_rpc: timeout\n\x1b[1;32m" + MadeFabric::usual().print(tool));
    const json shown = sim_json("topo " + path);
    CHECK(shown["nics"] == 2);
    CHECK(shown["fabric"]["hosts"] == json{"gpu8", "gpu9", "gpu10", "gpu11"});
    CHECK(shown["fabric"]["hcas"] == json{"mlx5_2", "mlx5_10"});
    CHECK(shown["fabric"]["defects"].empty());
    CHECK(mentions(shown["warnings"].dump(), "the tool printed 1 warning"));
    const std::string yaml = sim("topo " + path + " --format yaml").out;
    CHECK(mentions(yaml, "leaf1: {nodes: [0-3], rails: [1]}"));
    CHECK(mentions(yaml, "spine: {switches: {leaf0: 4, leaf1: 4}, speed: 400Gb/s}"));
  }
}

TEST_CASE("dumps: a slow link and a missing HCA are faults, as if they were written") {
  const Scratch scratch;
  const MadeFabric sick = MadeFabric::usual(
      {{"gpu9 mlx5_10", {1}}, {"gpu11 mlx5_2", {0}}, {"leaf0 1", {4, "HDR"}}, {"leaf0 3", {1}}});
  const std::string healthy = dumped_job + scratch.write("healthy", MadeFabric::usual().print());
  const auto time_of = [](const std::string& line) { return sim_json(line)["results"][0]["time_us"]; };
  // Of leaf0's links, one is at a half and one at a half of that.
  const json written = time_of(healthy + R"( --set faults=[{"node":"gpu9","nic":"net1","speed":"25%"},)"
                                         R"({"node":"gpu11","nic":"net0","down":true},)"
                                         R"({"link":["leaf0","spine"],"count":2,"speed":"50%"},)"
                                         R"({"link":["leaf0","spine"],"count":1,"speed":"50%"}])");
  CHECK(written > time_of(healthy));
  for (const DumpTool tool : dump_tools) {
    const std::string path = scratch.write("sick", sick.print(tool));
    const json defects = sim_json("topo " + path)["fabric"]["defects"];
    REQUIRE(defects.size() == 4);
    CHECK(defects[0]["name"] == "mlx5_10 of gpu9 at 1x NDR (100Gb/s of 400Gb/s)");
    CHECK(defects[1]["name"] == "mlx5_2 of gpu11 down");
    CHECK(defects[1]["switches"] == json{"leaf0"});
    CHECK(defects[2]["name"] == "1 link between leaf0 and spine at 4x HDR (200Gb/s of 400Gb/s)");
    CHECK(time_of(dumped_job + path) == written);
    CHECK(time_of(dumped_job + path + " --set topology.fabric.defects=false") == time_of(healthy));
  }
}

TEST_CASE("dumps: a defect is named as the culprit, can be mended, and is passed over outside the job") {
  const Scratch scratch;
  const std::string job =
      dumped_job + scratch.write("dump", MadeFabric::usual({{"gpu9 mlx5_10", {1}}}).print());
  const std::string beside = job + R"( --set faults={"rank":0,"late":"1us"})";
  const json culprit = sim_json(beside)["results"][0]["culprit"];
  CHECK(culprit["fault"] == 1);
  CHECK(mentions(culprit["name"].get<std::string>(), "mlx5_10 of gpu9"));
  CHECK(mentions(sim_json("explain" + beside.substr(3))["changes"].dump(), "topology.fabric.defects"));
  CHECK(!mentions(sim(job + " --set job.placement=gpu[10-11]").out, "fault:"));
}

TEST_CASE("dumps: what iblinkinfo says that most links could be is their healthy rate") {
  const Scratch scratch;
  const MadeFabric::Mode narrow{2, "NDR", "Could be 4X"};
  const MadeFabric made = MadeFabric::usual({{"leaf0 0", narrow},
                                             {"leaf0 1", narrow},
                                             {"leaf0 2", narrow},
                                             {"leaf0 3", narrow},
                                             {"leaf1 0", narrow}});
  const json shown = sim_json("topo " + scratch.write("dump", made.print(DumpTool::link_info)));
  CHECK(shown["fabric"]["defects"][0]["links"] == 4);
  const json unsaid = sim_json("topo " + scratch.write("dump", made.print()));
  CHECK(unsaid["fabric"]["defects"].empty());
  CHECK(mentions(unsaid["warnings"].dump(), "3 links with a higher one"));
}

TEST_CASE("dumps: what is no compute node is left out and listed, and keys choose otherwise") {
  const Scratch scratch;
  MadeFabric made = MadeFabric::usual();
  made.join("disks", "spine", {1});
  for (const char* hca :
       {"ufm1 mlx5_2", "ufm1 mlx5_10", "ddn1 mlx5_0", "gpu8 mlx5_11",
        "MT4129 ConnectX7   Mellanox Technologies", "Mellanox Technologies Aggregation Node"})
    made.plug(hca, "disks", {});
  const std::string topo = "topo " + scratch.write("dump", made.print());
  const json shown = sim_json(topo);
  CHECK(shown["nodes"] == 4);
  CHECK(shown["fabric"]["switches"] == 3);
  CHECK(shown["fabric"]["defects"].empty());
  for (const char* part :
       {"ddn1,ufm1", "1 HCA with no unique name", "1 SHARP", "mlx5_11 of gpu8", "without disks"})
    CHECK_MESSAGE(mentions(shown["assumed"].dump(), part), part);
  CHECK(sim_json(topo + " --set fabric.hosts=gpu8,ufm1")["fabric"]["hosts"] == json{"gpu8", "ufm1"});
  CHECK(sim_json(topo + " --set fabric.hcas=mlx5_10")["nics"] == 1);
  expect_refusal(topo + " --set fabric.hosts=gpu7", "'gpu7'");
  expect_refusal(topo + " --set network.nics_per_node=4", "2 HCAs");
  expect_refusal("topo hgx-h100 --set nodes=2 --set fabric.defects=false", "ibnetdiscover");
}

TEST_CASE("dumps: one host with a further HCA does not make the others lack theirs") {
  const Scratch scratch;
  MadeFabric made;
  for (const char* hca : {"n1 mlx5_0", "n2 mlx5_0", "n3 mlx5_0", "n4 mlx5_0", "n4 mlx5_1"})
    made.plug(hca, "leaf", {});
  const json shown = sim_json("topo " + scratch.write("dump", made.print()));
  CHECK(shown["fabric"]["hcas"] == json{"mlx5_0"});
  CHECK(shown["fabric"]["defects"].empty());
}

TEST_CASE("dumps: crossed cables and unnamed switches survive conversion") {
  const Scratch scratch;
  const std::string bare = "Quantum-2 Mellanox Technologies";
  MadeFabric made;
  made.join("007", bare, {4, "HDR"});
  made.plug("a HCA-1", "007", {4, "HDR"});
  made.plug("a HCA-2", bare, {4, "HDR"});
  made.plug("b HCA-1", bare, {4, "HDR"});
  made.plug("b HCA-2", "007", {4, "HDR"});
  const std::string yaml = sim("topo " + scratch.write("dump", made.print()) + " --format yaml").out;
  CHECK(mentions(yaml, "0x0000000000000002"));
  CHECK(mentions(yaml, "nodes_by_rail: {0: [1], 1: [0]}"));
  CHECK(mentions(yaml, "speed: 200Gb/s"));
  const std::string beside = "topo hgx-h100 --set fabric=" + scratch.path("dump");
  CHECK(mentions(sim(beside).out, "network.speed: 200Gb/s, as the dump shows"));
  CHECK(mentions(sim(beside + " --set network.speed=100Gb/s").err, "this file shows network.speed: 200Gb/s"));
  CHECK(sim("topo " + scratch.write("again", yaml) + " --format yaml").out ==
        yaml.substr(yaml.find("format: 1")));
}

TEST_CASE("dumps: one that is cut off, doubled, nameless or too long is refused") {
  const Scratch scratch;
  const auto refuses = [&](const std::string& text, const std::string& part) {
    expect_refusal("topo " + scratch.write("dump", text), part);
  };
  for (const DumpTool tool : dump_tools) {
    const std::string text = MadeFabric::usual().print(tool);
    refuses(text.substr(0, text.find('\n', text.size() / 2)), "cut off");
    refuses(text.substr(0, text.rfind("leaf0")), "cut off");
    refuses(text + text, "listed twice");
  }
  MadeFabric nameless;
  nameless.plug("MT4129 ConnectX7   Mellanox Technologies", "leaf", {});
  refuses(nameless.print(), "rdma-ndd");
  refuses(nameless.print() + std::string(1'000'000, '\n'), "limit of 1000000 lines");
}

}  // namespace
}  // namespace collsim
