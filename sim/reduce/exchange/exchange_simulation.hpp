#pragma once

#include <deque>

#include "sim/reduce/exchange/batch_run.hpp"
#include "sim/reduce/exchange/one_call.hpp"

namespace collsim::inline reduce {

struct ReducedCall;

/// All the communicators of a call, on one set of links. It runs once.
class ExchangeSimulation {
 public:
  /// `problem` is the first communicator's. With `record`, `run_one_call` records.
  ExchangeSimulation(const ReducedCall& call, const Problem& problem, const ExchangeScope& scope,
                     std::optional<int> peers, const RecordLimits* record);

  /// nccl-tests' loop, carried on from so many calls at most.
  Timing run_loop(int calls, const SimulationOptions& options);
  LoneKernel run_one_call(const SimulationOptions& options);

 private:
  void step(Progress* progress);
  void add_counts(Timing& timing, Time end) const;
  void add_slice(const Party& party, const BatchRun::Report& report);

  const System& system_;
  const RecordLimits* limits_;
  EventLoop loop_;
  Hardware hardware_;
  LinkMeters meters_;
  Roads roads_;
  std::deque<Party> parties_;
  std::deque<BatchRun> runs_;
  Timeline timeline_;
};

}  // namespace collsim::inline reduce
