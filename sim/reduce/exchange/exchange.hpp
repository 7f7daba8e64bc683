// In an exchange a rank takes its peers in turn: grouped sends and receives, and PAT. A large one is
// simulated batch by batch, with whole messages on the links in place of their slices.

#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "sim/reduce/exchange/scope.hpp"
#include "sim/reduce/problem.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

struct ReducedCall;

/// One estimate of an exchange's time.
struct ExchangeSample {
  /// Of NCCL's groups of ranks, so many are sent to, and then more, and the trend is extended to all.
  struct Peers {
    int fewer;
    int more;
    int all;
    /// Else the trend is that of the last rank, which is noisier but need not wait for a delay to spread.
    bool by_mean_rank = true;
  };

  ExchangeScope scope;
  /// The most calls of the loop that are simulated. One alone has no launches, which are added afterwards.
  int calls = 1;
  std::optional<Peers> peers;
  bool has_fault = false;
};

struct Exchange {
  /// One for each part of the cluster that differs. The slowest sets the time.
  std::vector<ExchangeSample> samples;
  /// A fault may hold up one rank of a node while the others go on, so teams exaggerate it. Where they
  /// clearly do, these take the place of the samples that have a fault.
  std::vector<ExchangeSample> by_ranks;
  /// One machine, rank by rank and with nothing in its way. Teams pass their proxies more smoothly than ranks
  /// do, and the time is no less than this.
  std::optional<ExchangeSample> unhindered;
  // Of simulating all that.
  std::chrono::duration<double> work{};
  double events = 0;
};

/// None if the call is no exchange, or is better left to the event engine, which would take so many `steps`.
/// `effort` is that of SimulationOptions.
std::optional<Exchange> choose_exchange(const System& system, const Problem& whole, double steps,
                                        double effort);

/// For a call whose reduction has an exchange.
Timing predict_exchange(const ReducedCall& call, const SimulationOptions& options);

/// Whether a call is one that can be simulated so.
bool is_exchange(const System& system, const Problem& problem);

}  // namespace collsim::inline reduce
