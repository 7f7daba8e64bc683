#pragma once

#include "model/nccl/p2p_order.hpp"
#include "sim/reduce/exchange/exchange.hpp"

namespace collsim::inline reduce {

using Seconds = std::chrono::duration<double>;

/// Of one communicator in one call, counting each part.
double count_messages(const Problem& problem);

/// Says what simulating a part of an exchange costs, and finds samples that fit in a budget.
class Sampler {
 public:
  Sampler(const System& system, const Problem& whole);

  /// Whether teams have several ranks.
  bool has_teams() const { return team_ > 1; }
  /// Of one call with all its peers.
  Seconds work_of(const ExchangeScope& scope) const;
  Seconds work_of(const ExchangeSample& sample) const;
  double events_of(const ExchangeSample& sample) const;
  /// One if the budget is too small for a loop.
  int calls_within(Seconds budget, const ExchangeScope& scope) const;
  /// With fewer peers, each channel keeps so many batches, whatever the budget.
  ExchangeSample fit(ExchangeScope scope, Seconds budget, int fewest_batches) const;

 private:
  // Of one call with all its peers.
  double messages_in(const ExchangeScope& scope) const;
  double bundles_in(const ExchangeScope& scope) const;
  /// How many such calls a sample comes to.
  double length_of(const ExchangeSample& sample) const;

  const System& system_;
  const Problem& whole_;
  P2pOrder order_;
  int team_;
};

}  // namespace collsim::inline reduce
