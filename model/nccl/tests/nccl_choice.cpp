#include <doctest/doctest.h>
#include <fmt/format.h>

#include <numeric>
#include <random>

#include "model/nccl/tests/nccl_fixture.hpp"

namespace collsim {
namespace {

using doctest::Contains;

TEST_CASE("estimates match NCCL's tuning table for eight H100s") {
  struct Cell {
    Algorithm algorithm;
    Protocol protocol;
    double us;
    double gigabytes;
  };
  // For example Ring Simple: 8.4 + 14 hops x 3.4, and 12 x 30 x 8/14.
  const std::vector<Cell> table{
      {Algorithm::nvls, Protocol::simple, 25, 272},    {Algorithm::ring, Protocol::simple, 56, 205.7},
      {Algorithm::ring, Protocol::ll128, 40.6, 189.3}, {Algorithm::tree, Protocol::simple, 64.4, 165.6},
      {Algorithm::tree, Protocol::ll128, 31.5, 128.8}, {Algorithm::ring, Protocol::ll, 15, 80.6},
      {Algorithm::tree, Protocol::ll, 15.2, 43.6}};
  const Planned h100("hgx-h100");
  const std::vector<Candidate> large = h100.plan.candidates({Collective::all_reduce, 1_GiB});
  const std::vector<Candidate> empty = h100.plan.candidates({Collective::all_reduce, 0_B});
  REQUIRE(large.size() == table.size());
  for (std::size_t i = 0; i < table.size(); ++i) {
    const auto same = [&](const Candidate& c) {
      return c.algorithm == table[i].algorithm && c.protocol == table[i].protocol;
    };
    REQUIRE(same(large[i]));
    const Time latency = std::ranges::find_if(empty, same)->estimate;
    CHECK(latency.us() == doctest::Approx(table[i].us));
    CHECK((1_GiB / (large[i].estimate - latency)).gigabytes() ==
          doctest::Approx(table[i].gigabytes).epsilon(1e-3));
  }
  // 15 + 13.0 against 25 + 3.9, then 15 + 26.0 against 25 + 7.7.
  CHECK(h100.pick(Collective::all_reduce, 1_MiB) == "Ring/LL");
  CHECK(h100.pick(Collective::all_reduce, 2_MiB) == "NVLS/Simple");
}

TEST_CASE("algorithms and protocols have their conditions") {
  const auto offers = [](const Planned& planned, const Call& call, auto what, auto member) {
    return std::ranges::count(planned.plan.candidates(call), what, member) > 0;
  };
  const Call gather{Collective::all_gather, 1_MiB};
  CHECK(offers(Planned("{preset: hgx-h100, nodes: 4}", "{}", 1), gather, Algorithm::pat,
               &Candidate::algorithm));
  CHECK(!offers(Planned("{preset: hgx-h100, nodes: 4}", "{}", 2), gather, Algorithm::pat,
                &Candidate::algorithm));
  CHECK(!offers(Planned("hgx-h100"), {.size = 1_MiB, .op = ReduceOp::max}, Algorithm::nvls,
                &Candidate::algorithm));
  const std::string pcie = "{preset: pcie, gpu: l4, gpus: 4}";
  CHECK(!offers(Planned(pcie), gather, Protocol::ll128, &Candidate::protocol));
  CHECK(offers(Planned(pcie, "{env: {NCCL_PROTO: ^LL}}"), gather, Protocol::ll128, &Candidate::protocol));
}

TEST_CASE("before 2.22, a short ring is cut into whole passes of its threads") {
  const auto grain = [](const std::string& version, Bytes size) {
    const Planned planned("hgx-a100", "{version: " + version + "}");
    return planned.plan.choose({Collective::all_reduce, size}, Algorithm::ring, Protocol::simple)
        .short_chunk_grain;
  };
  CHECK(grain("2.19", 1_MiB) == 512 * 8_B);
  CHECK(grain("2.19", 16_KiB) == 256 * 8_B);  // Each thread wants 64 B of the call.
  CHECK(grain("2.21", 8_B) == 64 * 8_B);
  CHECK(grain("2.22", 1_MiB) == 16_B);
}

TEST_CASE("an impossible request is explained, or falls back as its release does") {
  CHECK_THROWS_WITH_AS(
      Planned("hgx-a100", "{env: {NCCL_ALGO: NVLS}}").pick(Collective::all_reduce, 1_MiB),
      Contains("test.yaml:1: nccl.env.NCCL_ALGO: leaves all_reduce no algorithm: NVLS needs"), InputError);
  CHECK_THROWS_WITH_AS(Planned("hgx-h100", "{env: {NCCL_ALGO: Tree}}").pick(Collective::all_gather, 1_MiB),
                       Contains("Tree runs only all_reduce; possible here: Ring, NVLS"), InputError);
  CHECK_THROWS_WITH_AS(
      Planned("hgx-h100", "{env: {NCCL_ALGO: NVLS, NCCL_PROTO: LL}}").pick(Collective::all_reduce, 1_MiB),
      Contains("has only Simple"), InputError);
  const Planned old("hgx-a100", "{version: 2.21, env: {NCCL_ALGO: NVLS}}");
  CHECK(old.pick(Collective::all_reduce, 1_GiB) == "Ring/Simple");
  CHECK(mentions(old.warnings, "falls back to Ring"));
  CHECK(mentions(Planned("{preset: hgx-h100, nodes: 2}", "{env: {NCCL_COLLNET_ENABLE: 1}}").warnings,
                 "no SHARP"));
}

TEST_CASE("shares and chunks") {
  const Planned h100("hgx-h100");
  const auto with = [&](Bytes size, Algorithm algorithm, Protocol protocol) {
    return h100.plan.choose({Collective::all_reduce, size}, algorithm, protocol);
  };
  // Ring LL takes a channel for each 512 threads x 8 B x 8 ranks.
  CHECK(with(256_KiB, Algorithm::ring, Protocol::ll).channels == 8);
  // 1 MiB over 24 channels is 2.7 cells of 16 KiB, so each takes 3, and 22 suffice.
  const Choice cells = with(1_MiB, Algorithm::ring, Protocol::simple);
  CHECK(cells.channels == 22);
  CHECK(cells.shares.front() == 48_KiB);
  CHECK(cells.shares.back() == 16_KiB);
  CHECK(cells.chunk == 2_MiB);
  CHECK(h100.plan.choose({Collective::broadcast, 1_GiB}).chunk == 512_KiB);
  CHECK(with(1_GiB, Algorithm::tree, Protocol::ll128).chunk == 576'000_B);
  CHECK(with(1_MiB, Algorithm::tree, Protocol::ll128).chunk == 17'280_B);  // five halvings, in whole 1,920 B
  CHECK(with(1_GiB, Algorithm::nvls, Protocol::simple).chunk == 128_KiB);
  CHECK(with(1_MiB, Algorithm::nvls, Protocol::simple).chunk == 16_KiB);
  CHECK(Planned("hgx-a100", "{env: {NCCL_BUFFSIZE: 8388608}}").plan.choose({.size = 1_GiB}).chunk == 4_MiB);
  // 2.21 rounds 512 KiB / 24 up to 6 passes of 4 KiB.
  CHECK(Planned("hgx-h100", "{version: 2.21}").plan.choose({Collective::all_gather, 4_MiB}).shares[0] ==
        24_KiB);
}

TEST_CASE("sends and receives") {
  const Planned one("hgx-h100");
  CHECK(one.plan.layout().p2p_channels == 32);
  CHECK(one.pick(Collective::alltoall, 8 * 16_KiB) == "P2P/LL");
  // 8 peers leave each 32 / 8 channels, until a part would pass 32 chunks of 512 KiB.
  CHECK(one.plan.choose({Collective::alltoall, 8 * 64_MiB}).shares == std::vector(4, 16_MiB));
  CHECK(one.plan.choose({Collective::alltoall, 8 * 128_MiB}).shares == std::vector(8, 16_MiB));

  const Planned two("{preset: hgx-h100, nodes: 2}");
  CHECK(two.plan.layout().p2p_channels_per_peer == 4);  // 50 GB/s at 14 a channel
  const Choice small = two.plan.choose({Collective::alltoall, 16 * 1_KiB});
  CHECK(small.protocol == Protocol::ll);
  CHECK(small.network_protocol == Protocol::simple);
  CHECK(small.network_chunk == 32_KiB);
  CHECK(two.plan.choose({Collective::alltoall, 1_GiB}).channels == 8);  // 4 for each of two nodes
  CHECK(Planned("{preset: hgx-h100, nodes: 2}", "{version: 2.27}").plan.layout().p2p_channels_per_peer == 2);
}

TEST_CASE("a single rank plans as a one-share ring") {
  const Choice choice = Planned("hgx-h100", "{env: {NCCL_ALGO: NVLS}}", 1).plan.choose({.size = 1_GiB});
  CHECK(choice.algorithm == Algorithm::ring);
  CHECK(choice.protocol == Protocol::simple);
  CHECK(choice.shares == std::vector{1_GiB});
}

void check_connections(const Plan& plan) {
  const Layout& layout = plan.layout();
  for (int channel = 0; channel < plan.channels(); ++channel) {
    std::vector<int> ring = layout.ring(channel);
    for (int i = 0; i < layout.ranks() && layout.ranks() > 1; ++i) {
      const int next = ring[(i + 1) % layout.ranks()];
      for (const Algorithm algorithm : {Algorithm::ring, Algorithm::p2p}) {
        const Hop hop = plan.hop(algorithm, channel, ring[i], next);
        REQUIRE((hop.transport == Transport::net || layout.node_of(ring[i]) == layout.node_of(next)));
        REQUIRE(hop.send.ports.empty() == (hop.transport != Transport::net));
      }
    }
    std::ranges::sort(ring);
    REQUIRE(std::ssize(ring) == layout.ranks());
    REQUIRE(std::ranges::adjacent_find(ring) == ring.end());
  }
}

void check_choices(const Plan& plan, const Call& call) {
  std::vector<Choice> choices{plan.choose(call)};
  for (const Candidate& c : plan.candidates(call))
    choices.push_back(plan.choose(call, c.algorithm, c.protocol));
  for (const Choice& choice : choices) {
    REQUIRE(std::accumulate(choice.shares.begin(), choice.shares.end(), 0_B) ==
            call.block(plan.layout().ranks()));
    REQUIRE(
        std::ranges::all_of(choice.shares, [](Bytes share) { return share > 0_B && share % 4_B == 0_B; }));
    REQUIRE(choice.chunk > 0_B);
    REQUIRE(choice.channels <= std::max({plan.channels(), plan.nvls_channels(), plan.layout().p2p_channels}));
  }
}

TEST_CASE("random plans connect every rank and deal out every byte") {
  constexpr std::array presets{"dgx1-v100", "hgx-a100-4",  "hgx-h100", "hgx-b200",
                               "gh200-4",   "gb200-nvl72", "aws-p5",   "gcp-a3-high"};
  constexpr std::array environments{"",
                                    "NCCL_PXN_DISABLE: 1",
                                    "NCCL_P2P_DISABLE: 1",
                                    "NCCL_NET: Socket",
                                    "NCCL_MIN_NCHANNELS: 27",
                                    "NCCL_BUFFSIZE: 4096"};
  std::mt19937 random(1);
  const auto below = [&](std::size_t limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 100; ++trial) {
    const char* preset = presets[below(presets.size())];
    const std::string topology = fmt::format("{{preset: {}, nodes: {}}}", preset, 1 + below(3));
    const int minor = 12 + below(19);
    const std::string nccl =
        fmt::format("{{version: 2.{}, env: {{{}}}}}", minor, environments[below(environments.size())]);
    const int gpus = 1 + below(4);
    INFO(topology, " ", nccl, " ", gpus);
    const Planned planned(topology, nccl, gpus);
    check_connections(planned.plan);
    for (std::size_t collective = 0; collective < names_through(Collective::transfer).size(); ++collective) {
      const int elements = below(std::size_t{1} << below(26));
      check_choices(planned.plan,
                    {static_cast<Collective>(collective), 4_B * planned.plan.layout().ranks() * elements});
    }
  }
}

}  // namespace
}  // namespace collsim
