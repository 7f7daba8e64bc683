#pragma once

#include <optional>
#include <string>
#include <vector>

#include "validate/logs/case.hpp"
#include "validate/run/load/sample.hpp"

namespace collsim::run {

/// What one process has to run NCCL with.
struct Equipment {
  std::string host;
  std::string machine;  // With the host's name, this is what NCCL takes for a node.
  std::vector<int> cores;
  std::string library;  // its path
  std::string version;
  std::string gpu_name;
  std::vector<std::string> gpus;  // the UUIDs of those that it sees
  std::optional<bool> under_mps;  // empty if CUDA is too old to tell

  /// Uses CUDA, so it is for a Child. Throws the reason if NCCL cannot run.
  static Equipment inspect(const std::string& library);
  std::string text() const;
  static Equipment from_text(const std::string& text);

  WatchedGpu watched(int gpu) const { return {gpus.at(gpu), under_mps.value_or(false)}; }
  void record(const logs::Recorder& recorder) const;
};

}  // namespace collsim::run
