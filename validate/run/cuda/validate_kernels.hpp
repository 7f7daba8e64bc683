#pragma once

#include <string>
#include <vector>

#include "validate/logs/case.hpp"

namespace collsim::run {

struct KernelsOptions {
  bool quick = false;
  /// The arguments that make this program call serve_as_ipc_peer(), for the second process of CUDA IPC.
  std::vector<std::string> peer_arguments;
};

/// Runs the probes, the all-to-alls and the pipelines. With no GPU, each is one skipped case.
void validate_kernels(const KernelsOptions& options, const logs::Recorder& recorder);

/// If validate_kernels() started this process, plays its part to the end. Otherwise returns false at once.
bool serve_as_ipc_peer();

}  // namespace collsim::run
