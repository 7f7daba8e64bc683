#include "model/nccl/expert_routing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "model/nccl/traffic.hpp"

namespace collsim::inline nccl {
namespace {

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Where a rising function reaches a value.
template <class Rising>
double solve_for(double value, double low, double high, Rising rising) {
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (low + high) / 2;
    (rising(middle) < value ? low : high) = middle;
  }
  return high;
}

/// The chance that a token picks any of so many experts, which get `picks` of its `top_k` on average. It
/// draws without replacement, from as many equally popular experts as give that average.
double chance_of_any(double experts, double picks, int top_k) {
  if (picks <= 0) return 0;
  const double pool = top_k * experts / picks;
  double none = 1;
  for (int drawn = 0; drawn < top_k; ++drawn) {
    if (pool - drawn <= experts) return 1;
    none *= 1 - experts / (pool - drawn);
  }
  return 1 - none;
}

/// The mean number of equal nodes that a token's picks lie in. A gate ranks nodes by their best expert, so
/// it keeps the first `most` that the picks meet.
double mean_nodes(double nodes, const ExpertLayer& layer, int most) {
  std::vector<double> chances(most + 1);  // of having met so many
  chances[0] = 1;
  for (int drawn = 0; drawn < layer.top_k; ++drawn) {
    for (int met = most - 1; met >= 0; --met) {
      const double elsewhere = layer.experts * (1 - met / nodes) / (layer.experts - drawn);
      const double moved = chances[met] * std::clamp(elsewhere, 0.0, 1.0);
      chances[met] -= moved;
      chances[met + 1] += moved;
    }
  }
  double mean = 0;
  for (int met = 1; met <= most; ++met) mean += met * chances[met];
  return mean;
}

/// Systematic sampling (Madow, 1949): the items lie end to end, each as long as its chance, and points one
/// apart fall on them. Calls `hit(item, offset into it)`, at least once.
template <class Length, class Hit>
void sample_evenly(int items, double first_point, Length length, Hit hit) {
  double point = first_point;
  bool any = false;
  for (int item = 0; item < items; ++item) {
    for (; point < length(item); point += 1, any = true) hit(item, point);
    point -= length(item);
  }
  if (!any) hit(items - 1, 0.0);  // The lengths' sum was rounded to just under one.
}

/// Multiples of an irrational number fill [0, 1) evenly, in any stretch of them.
double spread_evenly(std::int64_t index, double irrational) {
  return std::fmod((static_cast<double>(index) + 0.5) * irrational, 1.0);
}

}  // namespace

ExpertRouting::ExpertRouting(const ExpertLayer& layer, const Layout& layout)
    : layer_(layer), seats_(layout.ranks()) {
  for (int node = 0; node < layout.nodes(); ++node) {
    const std::vector<int>& members = members_.emplace_back(layout.ranks_of(node));
    for (int index = 0; index < std::ssize(members); ++index) seats_[members[index]] = {node, index};
  }
  const auto largest = static_cast<int>(std::ranges::max(members_, {}, &std::vector<int>::size).size());
  const std::int64_t within_reach =
      std::int64_t{layer.max_nodes.value_or(nodes())} * largest * local_experts();
  if (within_reach < layer.top_k) {
    throw CannotRun({.key = "moe.max_nodes"},
                    fmt::format("leaves a token {} experts, and it picks {}", within_reach, layer.top_k));
  }
  std::vector<double> picks = popularities(ranks(), layer.skew, layer.seed);
  const double total = sum_of(picks);
  for (double& of_rank : picks) of_rank *= layer.top_k / total;
  if (layer.kernel == ExpertKernel::low_latency) {
    to_rank_ = std::move(picks);
  } else {
    merge_copies(picks);
  }
}

/// A limit on nodes is taken as a pool of them that a token picks from. Each node is in it with a chance
/// that follows its popularity, and the pool is as wide as gives the mean number of nodes that a gate does.
void ExpertRouting::merge_copies(const std::vector<double>& picks) {
  const int top_k = layer_.top_k;
  std::vector<double> of_node(nodes());
  std::vector<double> least_in_pool(nodes());  // A token picks an expert only once.
  for (int rank = 0; rank < ranks(); ++rank) {
    of_node[node_of(rank)] += picks[rank];
    least_in_pool[node_of(rank)] = std::max(least_in_pool[node_of(rank)], picks[rank] / local_experts());
  }
  std::vector<double> in_pool(nodes(), 1);
  const auto chance = [&](int node, double experts, double mean_picks) {
    return in_pool[node] > 0 ? in_pool[node] * chance_of_any(experts, mean_picks / in_pool[node], top_k) : 0;
  };
  to_node_.resize(nodes());
  const auto nodes_met = [&] {
    for (int node = 0; node < nodes(); ++node)
      to_node_[node] =
          chance(node, static_cast<double>(members_[node].size()) * local_experts(), of_node[node]);
    return sum_of(to_node_);
  };
  const auto nodes_met_in_pool = [&](double log_width) {
    for (int node = 0; node < nodes(); ++node)
      in_pool[node] =
          std::min(std::max(std::exp(log_width) * of_node[node] / top_k, least_in_pool[node]), 1.0);
    return nodes_met();
  };

  const double unlimited = nodes_met();
  if (const int most = layer_.max_nodes.value_or(top_k); most < std::min(top_k, nodes())) {
    if (nodes_met_in_pool(0) > most * (1 + 1e-9)) {
      throw CannotRun({.key = "moe.max_nodes"},
                      "is too few for this skew: the popular experts lie in more nodes than a token may use");
    }
    const double as_if_equal = solve_for(unlimited, 1, layer_.experts,
                                         [&](double count) { return mean_nodes(count, layer_, top_k); });
    constexpr double log_of_widest = 40;
    nodes_met_in_pool(solve_for(mean_nodes(as_if_equal, layer_, most), 0, log_of_widest, nodes_met_in_pool));
  }

  to_rank_.resize(ranks());
  for (int node = 0; node < nodes(); ++node) {
    double all = 0;
    for (const int rank : members_[node])
      all += to_rank_[rank] = std::min(chance(node, local_experts(), picks[rank]), to_node_[node]);
    to_node_[node] = std::min(to_node_[node], all);
  }
}

double ExpertRouting::counted_copies() const { return sum_of(forwards() ? to_node_ : to_rank_); }

int ExpertRouting::hottest_rank() const {
  return static_cast<int>(std::ranges::max_element(to_rank_) - to_rank_.begin());
}

std::vector<int> ExpertRouting::destinations(int source, int token) const {
  std::vector<int> found;
  if (layer_.kernel == ExpertKernel::low_latency) {
    for (const int expert : experts_of(source, token)) found.push_back(expert / local_experts());
    return found;
  }
  const std::int64_t number = layer_.number_of(source, token);
  const auto enter = [&](int node, double /*offset*/) {
    const std::vector<int>& members = members_[node];
    sample_evenly(
        static_cast<int>(members.size()), spread_evenly(number + node, std::numbers::sqrt2),
        [&](int index) { return to_rank_[members[index]] / to_node_[node]; },
        [&](int index, double /*offset*/) { found.push_back(members[index]); });
  };
  sample_evenly(
      nodes(), spread_evenly(number, std::numbers::phi), [&](int node) { return to_node_[node]; }, enter);
  return found;
}

std::vector<int> ExpertRouting::experts_of(int source, int token) const {
  std::vector<int> found;
  const int local = local_experts();
  sample_evenly(
      ranks(), spread_evenly(layer_.number_of(source, token), std::numbers::phi),
      [&](int rank) { return to_rank_[rank]; },
      [&](int rank, double offset) {
        found.push_back(rank * local +
                        std::min(static_cast<int>(offset / to_rank_[rank] * local), local - 1));
      });
  return found;
}

}  // namespace collsim::inline nccl
