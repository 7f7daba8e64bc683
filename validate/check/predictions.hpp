#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "sim/experiment/experiment.hpp"

namespace collsim::check {

/// Predicts each call of each scenario once, however often the logs repeat it.
class Predictions {
 public:
  explicit Predictions(const RunOptions& options) : options_(options) {}

  std::vector<CallResult> of(const Experiment& healthy, const std::vector<Call>& calls);
  /// Of a call that has been predicted.
  const Bottleneck& limit_of(const Experiment& healthy, const Call& call);

 private:
  using Key = std::tuple<Bytes, DataType, ReduceOp, int>;

  static Key key_of(const Call& call) { return {call.size, call.type, call.op, call.root}; }

  const RunOptions& options_;
  std::map<Value, std::map<Key, CallResult>> known_;
};

}  // namespace collsim::check
