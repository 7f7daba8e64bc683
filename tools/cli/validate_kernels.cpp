#include "validate/run/cuda/validate_kernels.hpp"

#include "tools/cli/validation_target.hpp"

namespace collsim::cli {
namespace {

bool run_kernels(Invocation& invocation, const logs::Recorder& recorder) {
  if (run::serve_as_ipc_peer()) return false;
  run::validate_kernels({.quick = invocation.has("--quick"), .peer_arguments = {"validate", "kernels"}},
                        recorder);
  return true;
}

}  // namespace

ValidationTarget kernels_target() {
  return {"kernels",
          "CUDA probes, all-to-all five ways, and the simulator's schedules as kernels",
          {},
          run_kernels};
}

}  // namespace collsim::cli
