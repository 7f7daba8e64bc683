#include <doctest/doctest.h>
#include <fmt/format.h>

#include <set>

#include "model/nccl/tests/nccl_fixture.hpp"

namespace collsim {
namespace {

std::string summary(const SearchResult& result) {
  return fmt::format("{} x {:g}/{:g}", result.channels, result.bw_intra.gigabytes(),
                     result.bw_inter.gigabytes());
}

/// The hop by which a ring leaves the first machine.
Hop leaving(const Plan& plan, int channel) {
  const std::vector<int> ring = plan.layout().ring(channel);
  const int count = plan.layout().ranks_per_machine();
  return plan.hop(Algorithm::ring, channel, ring[count - 1], ring[count]);
}

TEST_CASE("rings fill the NVLinks of one node") {
  // 6 links of 20 GB/s, or of 22 up to 2.17.
  CHECK(summary(Planned("dgx1-v100").plan.ring_search()) == "6 x 20/20");
  CHECK(summary(Planned("dgx1-v100", "{version: 2.17}").plan.ring_search()) == "6 x 22/22");
  // 6 x 60 fits in 18 x 20.6, and is split in two. NVLS puts 9 x 40 on each GPU's links.
  const Planned h100("hgx-h100");
  CHECK(summary(h100.plan.ring_search()) == "12 x 30/30");
  CHECK(summary(h100.plan.nvls_search().value()) == "8 x 40/60");
  CHECK(h100.plan.channels() == 24);
  CHECK(h100.plan.nvls_channels() == 16);
  CHECK(summary(Planned("{preset: gb200-nvl72, nodes: 18}").plan.ring_search()) == "16 x 45/45");
}

TEST_CASE("rings between nodes take a NIC each") {
  const Planned paired("{preset: hgx-h100, nodes: 2}");
  CHECK(summary(paired.plan.ring_search()) == "8 x 48/48");
  CHECK(paired.plan.layout().paired_rings);
  CHECK(paired.plan.layout().tree_pattern == TreePattern::plain);
  // On one rail a GPU's NVLinks carry 8 rings, the last hop of one of them to its NIC's GPU.
  const Planned relayed("{preset: hgx-h100, nodes: 2}", "{env: {NCCL_CROSS_NIC: 0}}");
  CHECK(summary(relayed.plan.ring_search()) == "8 x 45/45");
  for (const Planned* planned : {&paired, &relayed}) {
    std::set<DeviceId> ports;
    for (int channel = 0; channel < 8; ++channel) {
      const Hop hop = leaving(planned->plan, channel);
      CHECK(hop.send.ports == hop.receive.ports);
      CHECK((hop.send.gdr && hop.receive.gdr && !hop.flush));
      CHECK(hop.relay.has_value() == (planned == &relayed));
      ports.insert(hop.send.ports.at(0));
    }
    CHECK(ports.size() == 8);
  }
}

TEST_CASE("NICs are fused and filtered") {
  const Planned p5("{preset: aws-p5, nodes: 2}", "{version: 2.18}");
  CHECK(p5.plan.ring_search().channels == 8);
  CHECK(leaving(p5.plan, 0).send.ports.size() == 4);
  const Planned merged("{preset: hgx-a100, nodes: 2}", "{env: {NCCL_NET_MERGE_LEVEL: PIX}}");
  CHECK(leaving(merged.plan, 0).send.ports.size() == 2);  // two NICs on each switch
  const Planned filtered("{preset: hgx-h100, nodes: 2}", "{env: {NCCL_IB_HCA: '=net0,net5'}}");
  CHECK(summary(filtered.plan.ring_search()) == "4 x 24/24");  // 2 x 48, split
  CHECK(mentions(filtered.warnings, "matches 2 of"));
}

TEST_CASE("transports follow the paths and the settings") {
  const auto hop = [](const std::string& topology, const std::string& nccl, int to) {
    return Planned(topology, nccl).plan.hop(Algorithm::p2p, 0, 0, to);
  };
  CHECK(hop("hgx-a100", "{}", 1).read);
  CHECK(!hop("hgx-h100", "{}", 1).read);
  CHECK(hop("hgx-h100", "{env: {NCCL_P2P_DISABLE: 1, NCCL_NET_DISABLE_INTRA: 1}}", 7).transport ==
        Transport::shm);
  // Each GPU's NIC, at 48, beats the link between the sockets.
  CHECK(hop("hgx-h100", "{env: {NCCL_P2P_DISABLE: 1}}", 7).transport == Transport::net);
  // GPUs 0 and 5 of the cube mesh share no link.
  CHECK(hop("dgx1-v100", "{}", 5).relay.has_value());
  CHECK(hop("dgx1-v100", "{env: {NCCL_NVB_DISABLE: 1}}", 5).transport != Transport::nvlink);
  CHECK(hop("{preset: pcie, gpu: l40s, gpus: 8}", "{}", 7).transport == Transport::shm);
  CHECK(hop("{preset: pcie, gpu: l40s, gpus: 8}", "{env: {NCCL_P2P_LEVEL: SYS}}", 7).transport ==
        Transport::pcie);
  CHECK(hop("{preset: hgx-a100, nodes: 2}", "{}", 8).flush);

  // A send to GPU 3 of the next node goes out through GPU 3 of this one.
  const Hop railed = hop("{preset: hgx-h100, nodes: 2}", "{}", 11);
  CHECK(railed.relay == 3);
  CHECK(railed.send.ports == railed.receive.ports);
  const Hop direct = hop("{preset: hgx-h100, nodes: 2}", "{env: {NCCL_P2P_PXN_LEVEL: 0}}", 11);
  CHECK(!direct.relay);
  CHECK(direct.send.ports != direct.receive.ports);
}

TEST_CASE("GPUDirect over C2C depends on the release") {
  const auto gdr = [](const std::string& nccl) {
    return leaving(Planned("{preset: gh200-4, nodes: 2}", nccl).plan, 0).receive.gdr;
  };
  CHECK(gdr("{}"));
  CHECK(!gdr("{version: 2.26}"));
  CHECK(gdr("{version: 2.26, env: {NCCL_NET_GDR_C2C: 1}}"));
  CHECK(gdr("{version: 2.23, env: {NCCL_NET_GDR_LEVEL: PHB}}"));
}

TEST_CASE("forcing sockets turns off RDMA and GPUDirect") {
  for (const char* nccl : {"{env: {NCCL_NET: Socket}}", "{env: {NCCL_IB_DISABLE: 1}}"}) {
    const Planned planned("{preset: hgx-h100, nodes: 2}", nccl);
    CHECK(planned.plan.network_kind() == NetworkKind::tcp);
    CHECK(!leaving(planned.plan, 0).send.gdr);
    CHECK(!leaving(planned.plan, 0).receive.gdr);
  }
  CHECK(Planned("{preset: gcp-a3-high, nodes: 2}", "{env: {NCCL_IB_DISABLE: 1}}").plan.network_kind() ==
        NetworkKind::tcpx);
}

TEST_CASE("GPUs that only the network joins are separate nodes") {
  CHECK(Planned("hgx-h100", "{env: {NCCL_P2P_DISABLE: 1, NCCL_SHM_DISABLE: 1}}").plan.layout().nodes() == 8);
  CHECK(Planned("{preset: gb200-nvl72, nodes: 3}").plan.layout().nodes() == 1);
  CHECK(Planned("{preset: gb200-nvl72, nodes: 3}", "{env: {NCCL_MNNVL_ENABLE: 0}}").plan.layout().nodes() ==
        3);
  CHECK_THROWS_WITH_AS(Planned("{preset: pcie, gpu: l4, gpus: 2, network: {nics_per_node: 0}}",
                               "{env: {NCCL_P2P_DISABLE: 1, NCCL_SHM_DISABLE: 1}}"),
                       doctest::Contains("has no NIC"), InputError);
}

TEST_CASE("the channel count follows its bounds, NVLS and TCPX") {
  CHECK(Planned("hgx-h100", "{env: {NCCL_MAX_NCHANNELS: 4}}").plan.channels() == 4);
  CHECK(Planned("hgx-h100", "{env: {NCCL_MAX_NCHANNELS: 4, NCCL_MIN_NCHANNELS: 6}}").plan.channels() == 6);
  CHECK(Planned("{preset: hgx-b200, nodes: 2}").plan.channels() == 16);
  CHECK(Planned("{preset: hgx-b200, nodes: 2}", "{version: 2.27}").plan.channels() == 32);
  // 4 rings, doubled as always, and again to unpack.
  CHECK(Planned("{preset: gcp-a3-high, nodes: 2}").plan.channels() == 16);
  CHECK(Planned("{preset: gcp-a3-high, nodes: 2}", "{env: {NCCL_UNPACK_DOUBLE_NCHANNELS: 0}}")
            .plan.channels() == 8);
}

}  // namespace
}  // namespace collsim
