#pragma once

#include <string>
#include <vector>

#include "validate/logs/case.hpp"
#include "validate/run/nccl/child.hpp"
#include "validate/run/nccl/environment.hpp"
#include "validate/run/nccl/options.hpp"
#include "validate/run/nccl/placement.hpp"
#include "validate/run/nccl/ranks.hpp"

namespace collsim::run {

/// Turns what rank 0 of one setting reports into cases, each with the scenario that predicts it.
class CaseLog {
 public:
  /// Throws InputError if the options' topology does not fit the placement.
  CaseLog(const NcclOptions& options, NcclSetting setting, std::vector<TimedCall> calls, Placement placement,
          std::string version, const logs::Recorder& recorder);

  /// In the child: passes timings to `receive`, after the topology if that is needed.
  TimingSink sender(const LineSink& send, std::function<std::string()> detect_topology) const;
  /// In the parent.
  void receive(const std::string& line);

 private:
  void adopt(const Value& topology);
  void adopt_detected(const std::string& text);
  logs::MeasuredCase describe(const TimedCall& timed) const;

  NcclSetting setting_;
  std::vector<TimedCall> calls_;
  Placement placement_;
  std::string version_;
  const logs::Recorder& recorder_;
  Value job_;         // a scenario's topology and job, once they are known
  std::string note_;  // why they never will be
  std::size_t next_ = 0;
};

}  // namespace collsim::run
