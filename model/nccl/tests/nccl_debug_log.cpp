#include <doctest/doctest.h>

#include "model/base/yaml.hpp"
#include "model/hardware/import/debug_log.hpp"
#include "model/hardware/import/nearest_preset.hpp"
#include "model/nccl/logged_tuning.hpp"

namespace collsim {
namespace {

DebugLog log_of(std::string_view text) { return read_debug_log(split_log(text, "log")); }

TEST_CASE("a debug log gives its version, settings, network and plan") {
  const DebugLog log = log_of(R"(
0: a:7:7 [0] NCCL INFO NCCL version 2.26.2+cuda12.2
0: a:7:9 [0] NCCL INFO NCCL_BUFFSIZE set by environment to 8388608.
0: a:7:9 [0] NCCL INFO NET/IB : Made virtual device [0] name=mlx5_7 speed=200000 ndevs=1
0: a:7:9 [0] NCCL INFO NET/IB : Using [0]mlx5_7:1/RoCE [1]mlx5_8:1/RoCE [RO]; OOB eth0:192.0.2.1<0>
0: a:7:9 [0] NCCL INFO Using network IB
0: a:7:9 [0] NCCL INFO Pattern 4, crossNic 0, nChannels 3, bw 20.000000/10.000000, type NVL/PXN, sameChannels 1
0: a:7:9 [0] NCCL INFO comm 0x1 rank 0 nRanks 12 nNodes 3 localRanks 4 localRank 0 MNNVL 0
0: a:7:9 [0] NCCL INFO   Algorithm   |   Ring   |
0: a:7:9 [0] NCCL INFO     AllReduce |   7.5/  20.0 |   9.0/   0.0 |   30.0/  60.0 |
0: a:7:9 [0] NCCL INFO 6 coll channels, 6 collnet channels, 0 nvls channels, 8 p2p channels, 2 p2p channels per peer
0: a:7:9 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[1] via P2P/CUMEM
0: a:7:9 [0] NCCL INFO Channel 00/0 : 3[3] -> 4[0] [send] via NET/IB/1(0)/GDRDMA
0: a:7:7 [0] NCCL INFO AllReduce: 4096 Bytes -> Algo TREE proto LL128 channel{Lo..Hi}={2..5}
0: a:7:7 [0] misc/x.cc:1 NCCL WARN Out of luck
)");
  CHECK(log.version == Version{2, 26, 2});
  CHECK(log.env == std::map<std::string, std::string>{{"NCCL_BUFFSIZE", "8388608"}});
  CHECK(log.nodes == 3);
  CHECK(log.gpus_per_node == 4);
  CHECK(log.network == NetworkKind::roce);
  REQUIRE(log.nics.size() == 2);
  CHECK(log.nics[0].speed == Rate::from_gigabits(200));
  CHECK(!log.nics[1].speed);
  CHECK(log.gdr == true);
  CHECK(log.hops.p2p == 1);
  CHECK(log.plan.channels == 6);
  REQUIRE(log.plan.searches.size() == 1);
  CHECK(log.plan.searches[0].bw_inter == 10_GBps);
  CHECK(log.plan.searches[0].type_inter == "PXN");
  const LoggedTuning tuning = read_logged_tuning(log.plan);
  CHECK(tuning.choices ==
        std::vector<LoggedChoice>{{Collective::all_reduce, 4_KiB, Algorithm::tree, Protocol::ll128}});
  REQUIRE(tuning.estimates.size() == 2);
  CHECK(tuning.estimates[1].protocol == Protocol::simple);
  CHECK(log.warnings == std::vector<std::string>{"Out of luck"});
}

TEST_CASE("a debug log's plan is that of its largest communicator, and a message cut short is skipped") {
  const DebugLog log = log_of(R"(
a:1:2 [0] NCCL INFO 24 coll channels, 32 p2p channels, 2 p2p channels per peer
a:1:2 [0] NCCL INFO comm 0x1 rank 0 nranks 1 cudaDev 0 busId 1000 - Init COMPLETE
a:1:3 [0] NCCL INFO NCCL_ALGO set by environment to Trb:1:3 [0] NCCL INFO 2 coll channels, 2 p2p channels, 1 p2p
b:1:3 [0] NCCL INFO comm 0x2 rank 1 nranks 2 cudaDev 0 busId 1000 - Init COMPLETE
a:1:3 [0] NCCL INFO comm 0x2 rank 0 nranks 2 cudaDev 0 busId 1000 - Init COMPLETE
a:1:3 [0] NCCL INFO Channel 00 : 0[0] -> 1[0] [send] via NET/Socket/0
)");
  CHECK(log.env.empty());
  CHECK(log.ranks == 2);
  CHECK(log.nodes == 2);
  CHECK(log.plan.channels == 2);
  CHECK(log.network == NetworkKind::tcp);
  CHECK(log.gdr == false);
}

TEST_CASE("the nearest preset follows the GPU, its count and the network") {
  const auto nearest = [](const HostClues& clues) { return to_flow_yaml(nearest_preset(clues, {}).value()); };
  CHECK(nearest({"NVIDIA H100 80GB HBM3"}) == "{preset: hgx-h100}");
  CHECK(nearest({"NVIDIA H100 80GB HBM3", 8, NetworkKind::efa}) == "{preset: aws-p5}");
  CHECK(nearest({"NVIDIA H100 80GB HBM3", 4}) == "{preset: hgx-h100-4}");
  CHECK(nearest({"NVIDIA H100 80GB HBM3", 4, {}, true}) == "{preset: hgx-h100}");
  CHECK(nearest({"NVIDIA H200", 8, NetworkKind::efa}) == "{preset: aws-p5, gpu: h200}");
  CHECK(nearest({"NVIDIA H200", 8, NetworkKind::efa, {}, "p5en.48xlarge"}) == "{preset: aws-p5en}");
  CHECK(nearest({"NVIDIA H200", 8, NetworkKind::roce, {}, "gIB"}) == "{preset: gcp-a3-ultra}");
  CHECK(nearest({"NVIDIA B200", 8, NetworkKind::roce, {}, "gIB"}) == "{preset: gcp-a4}");
  CHECK(nearest({"NVIDIA B200", 8, NetworkKind::efa}) == "{preset: aws-p6-b200}");
  CHECK(nearest({"NVIDIA H20"}) == "{preset: hgx-h20}");
  CHECK(nearest({"NVIDIA GB10", 1}) == "{preset: dgx-spark}");
  CHECK(nearest({"NVIDIA GH200 120GB", 4}) == "{preset: gh200-4}");
  CHECK(nearest({"NVIDIA L40S", 4}) == "{preset: pcie, gpu: l40s, gpus: 4}");
  CHECK(nearest({"NVIDIA A100-PCIE-40GB", 2}) == "{preset: pcie, gpu: a100, gpus: 2}");
  CHECK(!nearest_preset({"AMD Instinct MI300X"}, {}));
}

}  // namespace
}  // namespace collsim
