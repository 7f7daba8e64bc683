#pragma once

#include <algorithm>

#include "model/nccl/p2p_order.hpp"
#include "model/schedule/p2p_messages.hpp"
#include "sim/reduce/exchange/scope.hpp"
#include "sim/reduce/problem.hpp"

namespace collsim::inline reduce {

/// Whether no rank can end a call before all have begun it.
inline bool ties_all_ranks(const Problem& problem) {
  return problem.choice.algorithm == Algorithm::pat || is_between_all_pairs(problem.call);
}

/// The ranks that are simulated as one. Unless a scope has teams, and most pairs have a message, each rank is
/// its own.
class Teams {
 public:
  Teams(const Problem& problem, const ExchangeScope& scope);

  /// The members of each team.
  static int size_for(const Problem& problem, const P2pOrder& order);

  const P2pOrder& order() const { return order_; }
  int size() const { return size_; }
  int count() const { return count_; }
  /// The rounds in a row in which a team sends to one other on one channel.
  int rounds_together() const { return std::min(size_, p2p_rounds_per_batch); }
  int rank(int team, int member) const { return order_.rank_at(team * size_ + member); }
  int team_of(int rank) const { return order_.place_of(rank) / size_; }

  int first_simulated() const { return first_; }
  int simulated() const { return simulated_; }
  /// With both the team and the rank counted among the simulated ones.
  int simulated_rank(int team, int member) const { return rank(first_ + team, member) - first_ * size_; }
  /// The team so many further on, or back.
  int after(int team, int distance) const { return wrap(team + distance, count_); }
  /// The same among the simulated ones, which stand in for what lies beyond their ends.
  int simulated_after(int team, int distance) const {
    return first_ + wrap(team - first_ + distance, simulated_);
  }

 private:
  static int wrap(int number, int count) { return (number % count + count) % count; }

  P2pOrder order_;
  int size_;
  int count_;
  int first_ = 0;
  int simulated_;
};

}  // namespace collsim::inline reduce
