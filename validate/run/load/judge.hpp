#pragma once

#include <map>
#include <vector>

#include "validate/logs/disturbance.hpp"
#include "validate/run/load/sample.hpp"

namespace collsim::run {

/// Tells the load of others from that of a run's own processes, on each of its machines.
class LoadJudge {
 public:
  /// Takes a sample from every rank. Returns what has disturbed them since their samples that were last
  /// judged. The first call only starts the count.
  std::vector<logs::Disturbance> judge(const std::vector<LoadSample>& samples, logs::Disturbance::When when);

 private:
  struct Totals {
    std::string host;
    double clock = 0;
    double others = 0;
    double stolen = 0;
    int cores = 0;
    int gpu_guests = 0;  // on the GPU that has most
  };
  static Totals sum_up(const std::vector<LoadSample>& samples, const std::string& machine);

  std::map<std::string, Totals> judged_;  // by machine
};

}  // namespace collsim::run
