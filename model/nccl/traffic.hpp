#pragma once

#include <memory>
#include <vector>

#include "model/base/value.hpp"
#include "model/nccl/collective.hpp"

namespace collsim::inline nccl {

/// Who sends how much to whom in an alltoallv, as parts of the whole. A call's size scales them.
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

  /// `weights` has a row for each sender. None is negative, and not all are zero.
  Traffic(int ranks, const std::vector<double>& weights);

  int ranks() const { return ranks_; }
  /// In whole elements. All messages add up to the call's size for each rank.
  Extent message(const Call& call, int from, int to) const;
  /// The heaviest, which bounds the time.
  const Burden& hottest() const { return hottest_; }

 private:
  int ranks_;
  std::vector<double> before_;  // the sum of the weights before each, and then of all
  Burden hottest_;
};

/// Reads a `traffic` map for a communicator of so many ranks: a `matrix`, a CSV `file` or a seeded `skew`.
std::shared_ptr<const Traffic> read_traffic(const Value& traffic, int ranks);

/// What algbw is multiplied by to get busbw. For alltoallv, that is the rate of the hottest rank.
double bus_factor(const Call& call, int ranks);

}  // namespace collsim::inline nccl
