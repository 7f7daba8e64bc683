#include <doctest/doctest.h>

#include <functional>
#include <numeric>
#include <random>

#include "model/nccl/expert_routing.hpp"
#include "model/nccl/p2p.hpp"
#include "model/nccl/traffic.hpp"
#include "model/schedule/check.hpp"

namespace collsim {
namespace {

class Shapes {
 public:
  explicit Shapes(unsigned seed) : random_(seed) {}

  int between(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }

  Layout layout(int machines, int per_node, bool every_rank_a_head = false) {
    NodeLayout node{std::vector<int>(per_node)};
    std::iota(node.ranks.begin(), node.ranks.end(), 0);
    const int searched = 2 * between(1, 2);
    for (int i = 0; i < searched; ++i) {
      node.rings.push_back(shuffled(node.ranks));
      node.chains.push_back(shuffled(node.ranks));
    }
    node.heads = shuffled(node.ranks);
    node.heads.resize(every_rank_a_head ? per_node : between(1, per_node));
    node.collnet_chains = node.rings;
    node.collnet_heads = shuffled(node.heads);
    const bool balanced = per_node > 1 && between(0, 1) == 1;
    return {{node},
            machines,
            balanced ? TreePattern::balanced : TreePattern::plain,
            between(0, 1) == 1,
            4 << between(0, 2),
            4,
            static_cast<P2pStyle>(between(0, 2))};
  }

  /// Shares of unequal, odd sizes, from less than a chunk to many.
  Choice choice(Algorithm algorithm, Protocol protocol) {
    Choice choice{algorithm, protocol};
    choice.chunk = 64_B * between(1, 16);
    choice.network_chunk = 64_B * between(1, 16);
    choice.channels = between(1, 4);
    for (int i = 0; i < choice.channels; ++i) choice.shares.emplace_back(between(1, 3 << between(0, 11)));
    return choice;
  }

  Call call(Collective collective, const Choice& choice, int ranks) {
    const Bytes block = std::accumulate(choice.shares.begin(), choice.shares.end(), Bytes());
    return {collective, has_blocks(collective) ? block * ranks : block, DataType::int8, ReduceOp::sum,
            between(0, ranks - 1)};
  }

 private:
  std::vector<int> shuffled(std::vector<int> ranks) {
    for (int i = 1; i < std::ssize(ranks); ++i) std::swap(ranks[i], ranks[between(0, i)]);
    return ranks;
  }

  std::mt19937 random_;
};

void check_data_flow(const Layout& layout, const Call& call, const Choice& choice) {
  CHECK(find_data_flow_fault(*make_schedule(layout, call, choice)).value_or("") == "");
}

struct Sizes {
  int most_machines;
  int most_per_node;
  int least_machines = 1;
};

void check_random_shapes(Algorithm algorithm, std::initializer_list<Collective> collectives, Sizes sizes) {
  for (const Collective collective : collectives) {
    for (unsigned seed = 0; seed < 60; ++seed) {
      Shapes shapes(seed);
      const int machines = shapes.between(sizes.least_machines, sizes.most_machines);
      const Layout layout = shapes.layout(machines, shapes.between(1, sizes.most_per_node),
                                          machines > 1 && has_blocks(collective));
      const bool any_protocol = algorithm == Algorithm::ring || algorithm == Algorithm::tree ||
                                is_symmetric(algorithm) || is_what_if(algorithm);
      Choice choice =
          shapes.choice(algorithm, static_cast<Protocol>(any_protocol ? shapes.between(0, 2) : 2));
      if (algorithm == Algorithm::hierarchical_alltoall) choice.channels *= shapes.between(1, machines);
      const Call call = shapes.call(collective, choice, layout.ranks());
      INFO(name(collective), ", seed ", seed, ", ", layout.ranks(), " ranks");
      check_data_flow(layout, call, choice);
    }
  }
}

using enum Collective;

TEST_CASE("rings give every rank exactly the right contributions") {
  check_random_shapes(Algorithm::ring, {all_reduce, all_gather, reduce_scatter, broadcast, reduce}, {4, 5});
}

TEST_CASE("double binary trees give every rank exactly the right contributions") {
  check_random_shapes(Algorithm::tree, {all_reduce}, {13, 4});
}

TEST_CASE("symmetric kernels give every rank exactly the right contributions") {
  for (const Algorithm algorithm : {Algorithm::symmetric, Algorithm::symmetric_multicast})
    check_random_shapes(algorithm, {all_reduce, all_gather, reduce_scatter}, {1, 9});
}

TEST_CASE("NVLS and NVLSTree give every rank exactly the right contributions") {
  check_random_shapes(Algorithm::nvls, {all_reduce, all_gather, reduce_scatter}, {1, 9});
  check_random_shapes(Algorithm::nvls_tree, {all_reduce}, {7, 5});
}

TEST_CASE("PAT gives every rank exactly the right contributions") {
  check_random_shapes(Algorithm::pat, {all_gather, reduce_scatter}, {45, 1});
}

TEST_CASE("grouped sends and receives deliver every block") {
  check_random_shapes(Algorithm::p2p, {alltoall, sendrecv, gather, scatter}, {5, 4});
}

TEST_CASE("the algorithms over SHARP give every rank exactly the right contributions") {
  check_random_shapes(Algorithm::collnet_chain, {all_reduce}, {5, 4, 2});
  for (const Algorithm algorithm : {Algorithm::collnet_direct, Algorithm::nvls})
    check_random_shapes(algorithm, {all_reduce, all_gather, reduce_scatter}, {4, 4, 2});
}

TEST_CASE("a hierarchical all-reduce gives every rank exactly the right contributions") {
  check_random_shapes(Algorithm::hierarchical_all_reduce, {all_reduce}, {7, 4});
}

TEST_CASE("all-to-alls that forward through other ranks deliver every block") {
  check_random_shapes(Algorithm::ring_alltoall, {alltoall}, {3, 3});
  check_random_shapes(Algorithm::bruck, {alltoall}, {6, 2});
  check_random_shapes(Algorithm::hierarchical_alltoall, {alltoall}, {4, 3});
}

TEST_CASE("an alltoallv delivers every message, whatever its size") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Shapes shapes(seed);
    const int machines = shapes.between(1, 4);
    const Layout layout = shapes.layout(machines, shapes.between(1, 4));
    const int ranks = layout.ranks();
    std::vector<Traffic::Pair> pairs{{0, 0, 1}};
    for (int cell = 1; cell < ranks * ranks; ++cell)
      pairs.push_back(
          {cell / ranks, cell % ranks, 1.0 * std::max(0, shapes.between(-3, 1 << shapes.between(0, 6)))});
    Choice choice = shapes.choice(Algorithm::p2p, Protocol::simple);
    choice.messages = std::make_shared<MessageRules>(
        MessageRules{1_KiB, 4_KiB, 2, 4, 512_B, false, seed % 2 == 0, 256_B, 2_KiB});
    Call call = shapes.call(alltoallv, choice, ranks);
    call.traffic = seed % 5 == 0 ? skewed_traffic(ranks, (1 + ranks) / 2.0, seed, seed % 2 == 0)
                                 : listed_traffic(ranks, pairs);
    INFO("seed ", seed, ", ", ranks, " ranks");
    check_data_flow(layout, call, choice);
  }
}

TEST_CASE("a transfer delivers each buffer to its twin") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Shapes shapes(seed);
    const Layout layout = shapes.layout(2, shapes.between(1, 4));
    const Choice choice = shapes.choice(Algorithm::p2p, Protocol::simple);
    check_data_flow(layout, shapes.call(transfer, choice, layout.ranks()), choice);
  }
}

std::unique_ptr<Schedule> schedule_of_layer(const Layout& layout, const ExpertLayer& layer,
                                            Collective direction) {
  const Call call{
      .collective = direction, .size = layer.size(direction), .moe = std::make_shared<ExpertLayer>(layer)};
  return make_schedule(
      layout, call,
      {.algorithm = layer.kernel == ExpertKernel::normal ? Algorithm::deepep : Algorithm::deepep_low_latency,
       .shares = {call.size},
       .channels = layer.sms,
       .routing = std::make_shared<ExpertRouting>(layer, layout)});
}

TEST_CASE("DeepEP's kernels take each token to its experts, and bring back the sum of their results") {
  for (unsigned seed = 0; seed < 120; ++seed) {
    Shapes shapes(seed);
    Layout layout = shapes.layout(shapes.between(1, 5), shapes.between(2, 5));
    if (seed % 3 == 0) {  // One more node, of another size.
      const int first = layout.ranks_per_machine();
      const int last = shapes.between(1, 7);
      layout.machine_nodes.push_back(shapes.layout(1, last).machine_nodes.front());
      layout.runs = {{0, 0, 0, 0, 1, first},
                     {layout.machines, layout.machines, layout.machines * first, 1, 1, last}};
      ++layout.machines;
    }
    ExpertLayer layer{.tokens = shapes.between(1, 3 << shapes.between(0, 6)),
                      .hidden = 512,
                      .experts = layout.ranks() * shapes.between(2, 4),
                      .kernel = static_cast<ExpertKernel>(seed % 2),
                      .seed = static_cast<int>(seed),
                      .sms = 2 * shapes.between(1, 3)};
    layer.top_k = shapes.between(1, std::min(8, layer.experts / 2));
    if (shapes.between(0, 1) == 1) layer.skew = 1.8;
    if (layer.top_k <= 4 && shapes.between(0, 1) == 1) layer.max_nodes = 2;
    for (const Collective direction : {moe_dispatch, moe_combine}) {
      INFO(name(direction), ", seed ", seed, ", ", layout.ranks(), " ranks");
      CHECK(find_data_flow_fault(*schedule_of_layer(layout, layer, direction)).value_or("") == "");
    }
  }
}

/// A right schedule whose rank 1 changes one of its steps, or else the parcels of all of them.
class Tampered final : public Schedule {
 public:
  Tampered(const Schedule& original, std::int64_t index, std::function<void(Step&)> change,
           std::function<void(Parcel&)> repack = {})
      : Schedule(original.call(), original.choice(), original.ranks()),
        original_(original),
        index_(index),
        change_(std::move(change)),
        repack_(std::move(repack)) {
    for (const Connection& connection : original.connections()) add(connection);
    for (const Lane& lane : original.lanes()) add(lane);
  }

  Step step(const Lane& lane, std::int64_t index) const override {
    Step step = original_.step(lane, index);
    if (lane.rank == 1 && index == index_) change_(step);
    return step;
  }

  std::vector<Parcel> parcels(const Lane& lane, std::int64_t index) const override {
    if (!repack_) return Schedule::parcels(lane, index);
    std::vector<Parcel> parcels = original_.parcels(lane, index);
    if (lane.rank == 1) std::ranges::for_each(parcels, repack_);
    return parcels;
  }

 private:
  const Schedule& original_;
  std::int64_t index_;
  std::function<void(Step&)> change_;
  std::function<void(Parcel&)> repack_;
};

TEST_CASE("the checker finds each kind of fault") {
  // Three ranks, one round: steps 0 send, 1 reduce, 2 reduce and store, 3 store, 4 the last store.
  const Layout layout{{{{0, 1, 2}, {{0, 1, 2}}, {{0, 1, 2}}}}};
  const auto ring =
      make_schedule(layout, {all_reduce, 96_B}, {Algorithm::ring, Protocol::ll, {96_B}, 1, 32_B});
  const auto fault = [&](std::int64_t index, const std::function<void(Step&)>& change) {
    return find_data_flow_fault(Tampered(*ring, index, change)).value_or("none");
  };
  CHECK(fault(0, [](Step&) {}) == "none");
  CHECK(fault(1, [](Step& step) { step.reads = no_buffer; }).find("wrong 2 terms") != std::string::npos);
  CHECK(fault(3, [](Step& step) { step.reads = input; }).find("wrong 4 terms") != std::string::npos);
  CHECK(fault(4, [](Step& step) { step.writes = no_buffer; }).find("wrong 0 terms") != std::string::npos);
  CHECK(fault(0, [](Step& step) { step.data.size -= 1_B; }).find("not in the message") != std::string::npos);
  CHECK(fault(0, [](Step& step) { step.receives = {0, 1}; }) != "none");
  CHECK(fault(3, [](Step& step) { step.sends = {}; }).find("stuck") != std::string::npos);
  CHECK(fault(4, [](Step& step) { step.sends = {0, 1}; }).find("never received") != std::string::npos);
}

TEST_CASE("the checker follows packed blocks through scratch memory") {
  const Layout layout{{{{0, 1, 2, 3}}}};
  const auto bruck =
      make_schedule(layout, {alltoall, 64_B}, {Algorithm::bruck, Protocol::ll, {16_B}, 1, 32_B});
  const auto fault = [&](const std::function<void(Parcel&)>& change) {
    return find_data_flow_fault(Tampered(*bruck, -1, {}, change)).value_or("none");
  };
  CHECK(fault([](Parcel&) {}) == "none");
  CHECK(fault([](Parcel& parcel) { parcel.data.size -= 1_B; }).find("other parcels") != std::string::npos);
  CHECK(fault([](Parcel& parcel) {
          if (parcel.writes == scratch) parcel.writes = output;
        }).find("not in the message") != std::string::npos);
}

TEST_CASE("the checker follows tokens") {
  const Layout layout{{{{0, 1}}}, 2};
  for (const ExpertKernel kernel : {ExpertKernel::normal, ExpertKernel::low_latency}) {
    const ExpertLayer layer{.tokens = 9, .hidden = 512, .experts = 8, .top_k = 3, .kernel = kernel, .sms = 2};
    for (const Collective direction : {moe_dispatch, moe_combine}) {
      const auto right = schedule_of_layer(layout, layer, direction);
      const auto fault = [&](const std::function<void(Parcel&)>& change) {
        return find_data_flow_fault(Tampered(*right, -1, {}, change)).value_or("none");
      };
      CHECK(fault([](Parcel&) {}) == "none");
      CHECK(fault([](Parcel& parcel) {
              if (parcel.writes == output) parcel.writes = scratch;
            }).find("rank 1 ends with the wrong") != std::string::npos);
      CHECK(fault([](Parcel& parcel) { parcel.data.offset += parcel.data.size; }) != "none");
    }
  }
}

TEST_CASE("a Simple ring signals both slices of a chunk, even an empty one") {
  const Layout layout{{{{0, 1}, {{0, 1}}, {{0, 1}}}}};
  const auto slices = [&](Bytes size) {
    const auto ring =
        make_schedule(layout, {all_reduce, size}, {Algorithm::ring, Protocol::simple, {size}, 1, 2_MiB});
    CHECK(ring->lanes()[0].steps == 6);
    return std::pair(ring->step(ring->lanes()[0], 0).data.size, ring->step(ring->lanes()[0], 1).data.size);
  };
  // Each of the two ranks owns half. Slices are half of that, but at least 32 KiB.
  CHECK(slices(4_MiB) == std::pair(1_MiB, 1_MiB));
  CHECK(slices(96_KiB) == std::pair(32_KiB, 16_KiB));
  CHECK(slices(8_KiB) == std::pair(4_KiB, 0_B));
}

}  // namespace
}  // namespace collsim
