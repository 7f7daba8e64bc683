#include "tools/cli/tests/program.hpp"

namespace collsim {
namespace {

using nlohmann::json;

const std::string two_far_sites =
    " --topology hgx-h100 --nodes 4 --gpus-per-node 1 --set topology.fabric.sites.distance=100km --set "
    "topology.fabric.sites.links=1"
    " --collective all_gather --set sizes=1GiB --set job.iterations=1 --set job.placement=scattered ";

TEST_CASE("tune wins a distance back with larger windows and the order of the ranks") {
  const json tuned = sim_json("tune" + two_far_sites);
  CHECK(tuned["baseline"]["results"][0]["bottleneck"]["name"] == "Simple hops over the distance");
  CHECK(tuned["best"]["results"][0]["bottleneck"]["kind"] == "fabric");
  CHECK(tuned["reordered"]["set"] == "job.placement=packed");
  std::string flags = " --set job.placement=packed";
  for (const auto& entry : tuned["reordered"]["env"].items())
    flags += " --set nccl.env." + entry.key() + "=" + entry.value().get<std::string>();
  const json result = sim_json("run" + two_far_sites + flags)["results"][0];
  CHECK(tuned["reordered"]["mean_gain"] ==
        doctest::Approx(tuned["baseline"]["results"][0]["time_us"].get<double>() /
                        result["time_us"].get<double>()));
  CHECK(result["busbw_GBps"] > 35);  // of the one link's 50
}

TEST_CASE(
    "explain offers the order of the ranks where links between sites are the limit, and never one switch") {
  const json changes =
      sim_json("explain" + two_far_sites + "--set nccl.env.NCCL_BUFFSIZE=67108864")["changes"];
  const auto order = std::find_if(changes.begin(), changes.end(), [](const json& change) {
    return change["flags"] == "--set job.placement=packed";
  });
  REQUIRE(order != changes.end());
  CHECK((*order)["gain"] > 1.5);
  for (const json& change : changes) CHECK_FALSE(mentions(change["flags"].get<std::string>(), "fabric=none"));
}

}  // namespace
}  // namespace collsim
