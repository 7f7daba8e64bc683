#include "model/nccl/expert_routing.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "model/nccl/traffic.hpp"

namespace collsim {
namespace {

Layout nodes_of_eight(int nodes) { return {{{{0, 1, 2, 3, 4, 5, 6, 7}}}, nodes}; }

ExpertLayer usual_layer() {
  return {.tokens = 512, .hidden = 7168, .experts = 256, .top_k = 8, .max_nodes = 4};
}

struct Copies {
  double nodes = 0;
  double ranks = 0;
};

Copies expected_copies(const ExpertRouting& routing) {
  Copies copies;
  for (int node = 0; node < routing.nodes(); ++node) copies.nodes += routing.copies_to_node(node);
  for (int rank = 0; rank < routing.ranks(); ++rank) copies.ranks += routing.copies_to_rank(rank);
  return copies;
}

/// The gate of DeepEP's tests: the experts in a random order, less those past the first `max_nodes` nodes.
Copies copies_of_gate(const ExpertLayer& layer, int nodes) {
  constexpr int tokens = 20'000;
  std::mt19937 random(1);
  Copies copies;
  for (int token = 0; token < tokens; ++token) {
    std::set<int> experts;
    std::set<int> ranks;
    std::set<int> met;
    while (std::ssize(experts) < layer.top_k) {
      const auto expert = static_cast<int>(random() % layer.experts);
      const int rank = expert / (layer.experts / nodes / 8);
      if (std::ssize(met) == layer.max_nodes && !met.contains(rank / 8)) continue;
      experts.insert(expert);
      ranks.insert(rank);
      met.insert(rank / 8);
    }
    copies.nodes += static_cast<double>(met.size()) / tokens;
    copies.ranks += static_cast<double>(ranks.size()) / tokens;
  }
  return copies;
}

TEST_CASE("a token reaches as many nodes and ranks as under a random gate") {
  for (const int nodes : {1, 2, 4, 8, 16}) {
    for (const int most : {1, 2, 4, 8}) {
      ExpertLayer layer = usual_layer();
      layer.max_nodes = most;
      const Copies expected = expected_copies({layer, nodes_of_eight(nodes)});
      const Copies sampled = copies_of_gate(layer, nodes);
      INFO(nodes, " nodes, at most ", most);
      CHECK(expected.nodes == doctest::Approx(sampled.nodes).epsilon(0.005));
      CHECK(expected.ranks == doctest::Approx(sampled.ranks).epsilon(0.01));
    }
  }
}

TEST_CASE("the tokens that are dealt follow the chances, and keep to the limit on nodes") {
  for (const ExpertKernel kernel : {ExpertKernel::normal, ExpertKernel::low_latency}) {
    ExpertLayer layer = usual_layer();
    layer.kernel = kernel;
    layer.skew = 3;
    const ExpertRouting routing(layer, nodes_of_eight(8));
    std::vector<double> received(64);
    std::size_t most_nodes = 0;
    for (int source = 0; source < 64; ++source) {
      for (int token = 0; token < layer.tokens; ++token) {
        std::set<int> nodes;
        for (const int rank : routing.destinations(source, token)) {
          received[rank] += 1.0 / 64 / layer.tokens;
          nodes.insert(rank / 8);
        }
        most_nodes = std::max(most_nodes, nodes.size());
      }
    }
    for (int rank = 0; rank < 64; ++rank)
      CHECK(std::abs(received[rank] / routing.copies_to_rank(rank) - 1) < 0.01);
    if (kernel == ExpertKernel::normal) CHECK(most_nodes == 4);
  }
}

TEST_CASE("a skew means for experts what it means for an alltoallv") {
  ExpertLayer layer = usual_layer();
  layer.kernel = ExpertKernel::low_latency;
  layer.skew = 3;
  layer.seed = 7;
  const ExpertRouting routing(layer, nodes_of_eight(4));
  CHECK(routing.hottest_rank() == skewed_traffic(32, 3, 7, false)->hottest().rank);
  // The mean rank gets 8 / 32 copies of a token.
  CHECK(routing.copies_to_rank(routing.hottest_rank()) == doctest::Approx(3 * 0.25));
}

}  // namespace
}  // namespace collsim
