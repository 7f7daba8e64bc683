#include "model/nccl/traffic.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace collsim::inline nccl {
namespace {

/// Zero, and then the sum of the weights up to each.
std::vector<double> running_sums(const std::vector<double>& weights) {
  std::vector<double> sums(weights.size() + 1);
  std::partial_sum(weights.begin(), weights.end(), sums.begin() + 1);
  return sums;
}

class ListedTraffic final : public Traffic {
 public:
  ListedTraffic(int ranks, std::vector<Pair> listed) : rows_(ranks + 1) {
    const auto place = [](const Pair& pair) { return std::pair(pair.from, pair.to); };
    std::ranges::stable_sort(listed, {}, place);
    for (const Pair& pair : listed) {
      if (!pairs_.empty() && place(pairs_.back()) == place(pair)) {
        pairs_.back().weight += pair.weight;
      } else if (pair.weight > 0) {
        pairs_.push_back(pair);
        ++rows_[pair.from + 1];
      }
    }
    std::partial_sum(rows_.begin(), rows_.end(), rows_.begin());

    std::vector<double> sent(ranks);
    std::vector<double> received(ranks);
    for (const auto& [from, to, weight] : pairs_) {
      before_.push_back(before_.back() + weight);
      if (from == to) continue;
      sent[from] += weight;
      received[to] += weight;
    }
    set_totals(sent, received, before_.back());
  }

  const std::vector<Pair>* pairs() const override { return &pairs_; }

 private:
  Sums sums(int from, int to) const override {
    const auto end = pairs_.begin() + rows_[from + 1];
    const auto next = std::ranges::lower_bound(pairs_.begin() + rows_[from], end, to, {}, &Pair::to);
    const auto index = next - pairs_.begin();
    return {before_[index], before_[next != end && next->to == to ? index + 1 : index]};
  }

  std::vector<Pair> pairs_;
  std::vector<std::ptrdiff_t> rows_;  // where each sender's pairs begin
  std::vector<double> before_{0};     // by pair
};

/// A pair's weight is its sender's times its receiver's.
class ProductTraffic final : public Traffic {
 public:
  ProductTraffic(const std::vector<double>& senders, const std::vector<double>& receivers)
      : senders_(senders), rows_(running_sums(senders)), columns_(running_sums(receivers)) {
    std::vector<double> sent;
    std::vector<double> received;
    for (std::size_t rank = 0; rank < senders.size(); ++rank) {
      sent.push_back(senders[rank] * (columns_.back() - receivers[rank]));
      received.push_back(receivers[rank] * (rows_.back() - senders[rank]));
    }
    for (double& row : rows_) row *= columns_.back();
    set_totals(sent, received, rows_.back());
  }

 private:
  Sums sums(int from, int to) const override {
    // Whatever the rounding, a row ends exactly where the next begins.
    const auto before = [&](int column) {
      if (column == ranks()) return rows_[from + 1];
      return std::min(rows_[from] + senders_[from] * columns_[column], rows_[from + 1]);
    };
    return {before(to), before(to + 1)};
  }

  std::vector<double> senders_;
  std::vector<double> rows_;     // the weight of all rows before each
  std::vector<double> columns_;  // the receivers' before each
};

/// Zipf's law, falling from one, with the exponent that makes the first `skew` times the mean.
std::vector<double> zipf_weights(int ranks, double skew) {
  std::vector<double> weights(ranks, 1);
  double gentle = 0;
  double steep = 64;
  for (int halving = 0; halving < 64 && skew > 1; ++halving) {
    const double exponent = (gentle + steep) / 2;
    for (int place = 0; place < ranks; ++place) weights[place] = std::pow(place + 1, -exponent);
    (ranks < skew * std::accumulate(weights.begin(), weights.end(), 0.0) ? gentle : steep) = exponent;
  }
  return weights;
}

}  // namespace

void Traffic::set_totals(const std::vector<double>& sent, const std::vector<double>& received, double total) {
  ranks_ = static_cast<int>(sent.size());
  total_ = total;
  for (const bool receives : {true, false}) {
    for (int rank = 0; rank < ranks_; ++rank) {
      const double relative = (receives ? received : sent)[rank] / total * ranks_;
      if (relative > hottest_.relative) hottest_ = {rank, receives, relative};
    }
  }
}

Traffic::Extent Traffic::message(const Call& call, int from, int to) const {
  const Bytes element = element_size(call.type);
  const auto elements = static_cast<double>(call.size * ranks_ / element);
  const auto bytes_of = [&](double weight) { return element * std::llround(weight / total_ * elements); };
  const auto [before, through] = sums(from, to);
  const Bytes offset = bytes_of(before);
  return {offset, bytes_of(through) - offset};
}

std::shared_ptr<const Traffic> listed_traffic(int ranks, std::vector<Traffic::Pair> pairs) {
  return std::make_shared<const ListedTraffic>(ranks, std::move(pairs));
}

std::vector<double> popularities(int ranks, double skew, int seed) {
  std::vector<double> popular = zipf_weights(ranks, skew);
  // std::shuffle differs between standard libraries.
  std::mt19937 random(seed);
  for (std::size_t i = 1; i < popular.size(); ++i) std::swap(popular[i], popular[random() % (i + 1)]);
  return popular;
}

std::shared_ptr<const Traffic> skewed_traffic(int ranks, double skew, int seed, bool transposed) {
  const std::vector<double> popular = popularities(ranks, skew, seed);
  const std::vector<double> even(ranks, 1);
  return std::make_shared<const ProductTraffic>(transposed ? popular : even, transposed ? even : popular);
}

double bus_factor(const Call& call, int ranks) {
  return call.collective == Collective::alltoallv ? call.traffic->hottest().relative
                                                  : bus_factor(call.collective, ranks);
}

}  // namespace collsim::inline nccl
