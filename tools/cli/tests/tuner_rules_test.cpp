#include "tools/cli/tests/program.hpp"
#include "tools/cli/tests/resaved.hpp"

namespace collsim::cli {
namespace {

const std::string four_p5 = "run --plan-only --topology aws-p5 --nodes 4 ";

/// As "Ring/Simple/8 by table".
std::string planned_for(const std::string& flags, const std::string& size) {
  const nlohmann::json result = sim_json(four_p5 + flags + " --set sizes=" + size)["results"][0];
  return result["algorithm"].get<std::string>() + "/" + result["protocol"].get<std::string>() + "/" +
         result["channels"].dump() + " by " + result["chosen_by"].get<std::string>();
}

TEST_CASE("the first row of a tuner's table that matches and is allowed decides") {
  const Scratch scratch;
  const std::string text =
      "# a comment\n"
      "allreduce,0,-1,ring,ll,2,8,-1\n"       // other nodes
      "allreduce,0,-1,ring,ll,2,-1,-1,1,1\n"  // registered buffers
      "allreduce,0,-1,pat,simple,2,-1,-1\n"   // not allowed
      "allreduce, 0, 1048576, tree, simple, 3, 4, 32\n"
      "allreduce,0,67108864,ring,simple,0,-1,-1\n";
  for (const std::string& saved : {text, replaced(text, "\n", "\r\n"), as_utf16(text)}) {
    const std::string table = "--set nccl.tuner=" + scratch.write("table.csv", saved);
    CHECK(planned_for(table, "1M") == "Tree/Simple/3 by table");
    CHECK(planned_for(table, "64M") == "Ring/Simple/16 by table");
    CHECK(planned_for(table, "128M").ends_with("/1 by nccl"));
    CHECK(mentions(sim(four_p5 + table + " --set sizes=128M").err, "one channel"));
  }
}

TEST_CASE("a tuner's table is misread as the plugin misreads it, with a warning") {
  const Scratch scratch;
  const auto expect = [&](const std::string& row, const std::string& plan, const std::string& warning) {
    const std::string table = "--set nccl.tuner=" + scratch.write("table.csv", row);
    CHECK_MESSAGE(planned_for(table, "1M").ends_with(plan), row);
    CHECK_MESSAGE(mentions(sim(four_p5 + table + " --set sizes=1M").err, warning), row);
  };
  expect("AllGather,0,-1,Tree,LL,4,-1,-1", "Ring/Simple/4 by table", "reads 'AllGather' as allreduce");
  expect("allreduce,0,-1,tree,ll,-1,-1,-1", "Tree/LL/1 by table", "0 keeps NCCL's count");
  expect("allreduce,0,4M,tree,ll,4,-1,-1", "/1 by nccl", "reads '4M' as 4");
  expect("allreduce,0,-1,tree,ll,,-1,-1", "/1 by nccl", "drops this row");
  expect(" #allreduce,0,-1,tree,ll,4,-1,-1", "Tree/LL/4 by table", "first column");
  expect(std::string(255, '#') + "allreduce,0,-1,tree,ll,4,-1,-1", "Tree/LL/4 by table", "255 characters");
}

TEST_CASE("a script's variables name a tuner's table, and nccl.tuner wins over them") {
  const Scratch scratch;
  const std::string table = scratch.write("table.csv", "allreduce,0,-1,ring,ll,5,-1,-1\n");
  const std::string file = "--set nccl.env.NCCL_TUNER_CONFIG_FILE=";
  const std::string library = " --set nccl.env.NCCL_TUNER_PLUGIN=libnccl-tuner-example.so";
  CHECK(planned_for(file + table + library, "1M") == "Ring/LL/5 by table");
  CHECK(planned_for(file + table, "1M").ends_with("by vendor_tuner"));
  CHECK(planned_for(file + table + library + " --set nccl.tuner=none", "1M").ends_with("by nccl"));
  expect_refusal(four_p5 + file + scratch.path("absent.csv") + library, "not on this machine");
}

TEST_CASE("the heading names the plugin and its tuner") {
  const std::string text = sim(four_p5 + "--set sizes=1M --set nccl.env.NCCL_BUFFSIZE=4194304").out;
  CHECK(mentions(text, "# plugin: aws-p5, which sets"));
  CHECK(mentions(text, "NCCL_P2P_NET_CHUNKSIZE=524288"));
  CHECK_FALSE(mentions(text, "NCCL_BUFFSIZE"));
  CHECK(mentions(text, "# tuner: aws-p5 chooses"));
}

TEST_CASE("a topology that is written as YAML keeps its plugin, until the kind of network changes") {
  const Scratch scratch;
  const auto plugin_after = [&](const std::string& before, const std::string& after) {
    const std::string file = scratch.write("t.yaml", sim("topo aws-p5 --format yaml " + before).out);
    return sim_json("run --plan-only --nodes 2 --set sizes=1M --topology " + file + " " +
                    after)["plan"]["plugin"];
  };
  CHECK(plugin_after("", "")["name"] == "aws-p5");
  CHECK(plugin_after("--set topology.network.plugin=none", "").is_null());
  CHECK(plugin_after("--set topology.network.plugin_version=1.10", "")["env"].size() == 3);
  CHECK(plugin_after("", "--set topology.network.kind=infiniband").is_null());
  CHECK(plugin_after("", "--set topology.network.kind=tcpx")["name"] == "gcp-tcpx");
}

}  // namespace
}  // namespace collsim::cli
