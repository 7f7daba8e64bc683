#pragma once

#include <memory>
#include <vector>

#include "model/base/value.hpp"
#include "model/nccl/collective.hpp"

namespace collsim::inline nccl {

/// Who sends how much to whom in an alltoallv, as parts of the whole. A call's size scales them. It is a
/// matrix of weights with a row for each sender, which no kind of traffic needs to store.
class Traffic {
 public:
  /// A message's bytes, among those of all messages in the order of the matrix.
  struct Extent {
    Bytes offset;
    Bytes size;
  };
  /// What one rank sends to or receives from the others.
  struct Burden {
    int rank = 0;
    bool receives = true;
    double relative = 0;  // to a call's size
  };
  struct Pair {
    int from;
    int to;
    double weight;
  };

  virtual ~Traffic() = default;

  int ranks() const { return ranks_; }
  /// In whole elements. All messages add up to the call's size for each rank.
  Extent message(const Call& call, int from, int to) const;
  /// The heaviest, which bounds the time.
  const Burden& hottest() const { return hottest_; }
  /// Those that have a weight, in the order of the matrix. Null if any pair may have one.
  virtual const std::vector<Pair>* pairs() const { return nullptr; }

 protected:
  /// The sum of the weights before a pair's, and with it.
  struct Sums {
    double before;
    double through;
  };

  /// `sent` and `received` are by rank, without what a rank keeps for itself. `total` is with that.
  void set_totals(const std::vector<double>& sent, const std::vector<double>& received, double total);

 private:
  virtual Sums sums(int from, int to) const = 0;

  int ranks_ = 0;
  double total_ = 0;
  Burden hottest_;
};

/// No weight is negative, and not all are zero. Those of a pair that is listed twice add up.
std::shared_ptr<const Traffic> listed_traffic(int ranks, std::vector<Traffic::Pair> pairs);
/// A weight for each rank, of which the largest is `skew` times the mean.
std::vector<double> popularities(int ranks, double skew, int seed);
/// Every sender favours the same receivers, as tokens favour the same experts, and the most popular one gets
/// `skew` times the mean. If `transposed`, it sends that.
std::shared_ptr<const Traffic> skewed_traffic(int ranks, double skew, int seed, bool transposed);

/// Reads a `traffic` map for a communicator of so many ranks.
std::shared_ptr<const Traffic> read_traffic(const Value& traffic, int ranks);

/// What algbw is multiplied by to get busbw. For alltoallv, that is the rate of the hottest rank.
double bus_factor(const Call& call, int ranks);

}  // namespace collsim::inline nccl
