#include <doctest/doctest.h>

#include "model/base/tests/expect_error.hpp"
#include "model/nccl/tests/nccl_fixture.hpp"
#include "model/nccl/traffic.hpp"
#include "model/scenario/scenario.hpp"

namespace collsim {
namespace {

Planned with_sharp(const std::string& preset, const std::string& env = "", const std::string& network = "") {
  return Planned("{preset: " + preset + ", nodes: 16, network: {sharp: true, " + network + "}}",
                 "{env: {NCCL_COLLNET_ENABLE: 1, " + env + "}}");
}

std::optional<double> estimate_us(const Planned& planned, const Call& call, Algorithm algorithm) {
  for (const Candidate& candidate : planned.plan.candidates(call)) {
    if (candidate.algorithm == algorithm) return candidate.estimate.us();
  }
  return std::nullopt;
}

TEST_CASE("NCCL's estimates with SHARP") {
  // All three searches give 8 channels of 48 GB/s, but NVLS has 40 GB/s inside the node.
  const Planned h100 = with_sharp("hgx-h100");
  const Call gigabyte{Collective::all_reduce, Bytes(1'000'000'000)};
  const auto us = [&](Algorithm algorithm) { return estimate_us(h100, gigabyte, algorithm).value(); };
  CHECK(us(Algorithm::collnet_chain) == doctest::Approx(2 * 7 * 2.8 + 30 + 1e6 / (8 * 48 / 2.0)));
  CHECK(us(Algorithm::collnet_direct) ==
        doctest::Approx(2 * (3.7 + 7 * 0.4) + 31 + 1e6 / (8 * 48 * 0.85 / 2)));
  CHECK(us(Algorithm::nvls) == doctest::Approx(25 + 18 + 1e6 / (8 * 48 * 128 / 254.0)));
  CHECK(estimate_us(h100, {Collective::all_gather, gigabyte.size}, Algorithm::collnet_direct).value() ==
        doctest::Approx(2 * (3.7 + 7 * 0.4) + 31 + 1e6 / (8 * 0.9 * 48)));
}

TEST_CASE("each machine gets the SHARP algorithm that it can run") {
  CHECK(with_sharp("hgx-h100").pick(Collective::all_reduce, 1_GiB) == "NVLS/Simple");
  CHECK(with_sharp("hgx-a100").pick(Collective::all_reduce, 1_GiB) == "CollNetDirect/Simple");
  CHECK(with_sharp("dgx1-v100").pick(Collective::all_reduce, 1_GiB) == "CollNetChain/Simple");

  expect_input_error(
      [] { with_sharp("dgx1-v100", "NCCL_ALGO: CollNetDirect").pick(Collective::all_reduce, 1_GiB); },
      {"needs an NVSwitch"});
  expect_input_error(
      [] {
        with_sharp("hgx-h100", "NCCL_ALGO: NVLS", "nics_per_node: 4").pick(Collective::all_gather, 1_GiB);
      },
      {"a NIC for each GPU"});
  CHECK_FALSE(
      estimate_us(with_sharp("hgx-a100"), {.size = 1_GiB, .op = ReduceOp::prod}, Algorithm::collnet_chain));
  CHECK(mentions(with_sharp("dgx2-v100").warnings, "at most 8 GPUs"));
  const Planned few = with_sharp("hgx-a100", "NCCL_COLLNET_NODE_THRESHOLD: 17");
  CHECK(mentions(few.warnings, "fewer nodes"));
  CHECK_FALSE(few.plan.collnet_chain_search());
}

TEST_CASE("CollNet's channels and chunks") {
  // A chain has more room inside an A100 node than on its NIC, so 16 channels become 24.
  const Planned a100 = with_sharp("hgx-a100");
  CHECK(a100.plan.channels() == 24);
  const auto with = [&](Bytes size, Algorithm algorithm) {
    const Choice choice = a100.plan.choose({Collective::all_reduce, size}, algorithm, Protocol::simple);
    return std::pair(choice.channels, choice.chunk);
  };
  // A chain takes a channel for each 640 threads x 512 B. A third of 1 MiB is under 8 chunks of 64 KiB.
  CHECK(with(1_MiB, Algorithm::collnet_chain) == std::pair(3, 32_KiB));
  CHECK(with(8_GiB, Algorithm::collnet_chain) == std::pair(24, 256_KiB));
  // Direct needs 8 heads x 320 KiB for a channel, halved below 24 and below 12: 6 x 640 KiB fit in 4 MiB.
  CHECK(with(4_MiB, Algorithm::collnet_direct) == std::pair(6, 32_KiB));
  // A head's part of a share of 8 GiB is 42.7 MiB, which first holds 128 chunks at 256 KiB.
  CHECK(with(8_GiB, Algorithm::collnet_direct) == std::pair(24, 256_KiB));
}

Call first_call(const std::string& rest, Warnings& warnings) {
  return read_scenario(parse_yaml("topology: hgx-h100\njob: {gpus_per_node: 2}\n" + rest, "s.yaml"), warnings)
      .calls.front();
}

void expect_refusal(const std::string& rest, std::string_view part) {
  Warnings ignored;
  expect_input_error([&] { first_call(rest, ignored); }, {part});
}

TEST_CASE("a what-if must suit every collective") {
  expect_refusal("algorithm: hierarchical\ncollective: [all_reduce, broadcast]",
                 "s.yaml:3: algorithm: 'hierarchical' is a what-if for all_reduce and alltoall, and cannot "
                 "run broadcast");
  expect_refusal("algorithm: ring", "NCCL_ALGO=Ring");
}

TEST_CASE("a size scales the weights of a matrix") {
  Warnings warnings;
  const std::string call = "collective: alltoallv\nsizes: 400\ntraffic: {matrix: [[1, 5], [2, 0]]";
  const Call plain = first_call(call + "}", warnings);
  // Two ranks send 800 B in all, 100 B for each unit.
  CHECK(plain.traffic->message(plain, 0, 1).size == 500_B);
  CHECK(plain.traffic->message(plain, 1, 1).size == 0_B);
  CHECK(plain.traffic->hottest().rank == 1);
  CHECK(bus_factor(plain, 2) == 500.0 / 400);
  const Call back = first_call(call + ", transpose: true}", warnings);
  CHECK(back.traffic->message(back, 0, 1).size == 200_B);
  CHECK(warnings.messages().empty());
  first_call("traffic: {skew: 2}", warnings);
  CHECK(mentions(warnings, "has no effect unless"));
}

TEST_CASE("a skew is the hottest rank's load over the mean, and its seed moves that rank") {
  const auto skewed = [](const std::string& text) { return read_traffic(parse_yaml(text, "t"), 32); };
  // Of its column, 31 of the 32 senders are others.
  CHECK(skewed("{skew: 3}")->hottest().relative == doctest::Approx(3 * 31 / 32.0));
  CHECK(skewed("{skew: 32}")->hottest().relative == doctest::Approx(31));
  CHECK(skewed("{skew: 3}")->hottest().rank != skewed("{skew: 3, seed: 2}")->hottest().rank);
  CHECK_FALSE(skewed("{skew: 3, transpose: true}")->hottest().receives);
}

TEST_CASE("pairs are the matrix without its zeros, and add up") {
  const Call call{.size = 1_KiB};
  const auto matrix = read_traffic(parse_yaml("matrix: [[0, 5, 1], [0, 0, 0], [2, 0, 0]]", "t"), 3);
  const auto pairs = read_traffic(parse_yaml("pairs: [[2, 0, 2], [0, 1, 4], '0,2,1', [0, 1, 1]]", "t"), 3);
  CHECK(pairs->pairs()->size() == 3);
  for (int cell = 0; cell < 9; ++cell) {
    CHECK(pairs->message(call, cell / 3, cell % 3).size == matrix->message(call, cell / 3, cell % 3).size);
    CHECK(pairs->message(call, cell / 3, cell % 3).offset ==
          matrix->message(call, cell / 3, cell % 3).offset);
  }
}

TEST_CASE("generated and listed traffic fit any number of ranks") {
  constexpr int ranks = 131'072;
  const Call call{.size = 1_GiB};
  for (const char* text : {"{skew: 2}", "{skew: 2, transpose: true}", "{pairs: [[131071, 7, 1]]}"}) {
    const auto traffic = read_traffic(parse_yaml(text, "t"), ranks);
    const Traffic::Extent last = traffic->message(call, ranks - 1, ranks - 1);
    CHECK(last.offset + last.size == call.size * ranks);
    const Traffic::Extent end_of_row = traffic->message(call, 500, ranks - 1);
    CHECK(end_of_row.offset + end_of_row.size == traffic->message(call, 501, 0).offset);
  }
}

TEST_CASE("bad traffic is refused") {
  const auto refuse = [](const std::string& traffic, std::string_view part) {
    expect_refusal("collective: alltoallv\n" + traffic, part);
  };
  refuse("", "exactly one of");
  refuse("traffic: {skew: 2, matrix: [[1, 1], [1, 1]]}", "exactly one of");
  refuse("traffic: {skew: 3}", "from 1 to 2");
  refuse("traffic: {pairs: [[0, 2, 1]]}", "from 0 to 1");
  refuse("traffic: {pairs: [[0, 1]]}", "sender, receiver and weight");
  refuse("traffic: {pairs: ['from,to,bytes']}", "no headings");
  refuse("traffic: {pairs: []}", "nothing is sent");
  refuse("traffic: {matrix: [[0, 1, 5]]}", "under 'pairs'");
  refuse("traffic: {matrix: [[1, 1]]}", "found 1 rows");
  refuse("traffic: {matrix: [[1, 1], [1]]}", "found a row of 1");
  refuse("traffic: {matrix: [[1, -1], [1, 1]]}", "'-1'");
  refuse("traffic: {matrix: [[0, 0], [0, 0]]}", "nothing is sent");
  refuse("traffic: {matrix: [[1, 1], [1, 1]], seed: 2}", "only with 'skew'");
}

}  // namespace
}  // namespace collsim
