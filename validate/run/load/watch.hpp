#pragma once

#include <functional>

#include "validate/logs/case.hpp"
#include "validate/run/load/judge.hpp"

namespace collsim::run {

/// Notices others on the cores and GPUs of a validation, and records that. All ranks must make the same
/// calls.
class LoadWatch {
 public:
  /// Gives the rank that reports every rank's text. No rank returns before all have called.
  using Gather = std::function<std::vector<std::string>(const std::string&)>;

  /// Idles for a moment, to see the load before the measurement. A process on its own needs no `gather`.
  LoadWatch(const logs::Recorder& recorder, std::vector<int> cores, const std::vector<WatchedGpu>& gpus,
            Gather gather = {});

  /// For between measurements, when no rank has a child process: its time counts as ours once it has ended.
  void check(const std::vector<WatchedGpu>& gpus) { look(gpus, logs::Disturbance::When::during); }

 private:
  void look(const std::vector<WatchedGpu>& gpus, logs::Disturbance::When when);

  std::function<void(const logs::Disturbance&)> record_;
  std::vector<int> cores_;
  Gather gather_;
  LoadJudge judge_;
};

/// One of the GPUs that CUDA shows to this process.
WatchedGpu watched_gpu(int index, bool held);

}  // namespace collsim::run
