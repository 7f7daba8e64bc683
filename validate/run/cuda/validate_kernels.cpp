#include "validate/run/cuda/validate_kernels.hpp"

#include "validate/run/cuda/bench.hpp"
#include "validate/run/cuda/runtime.hpp"

namespace collsim::run {
namespace {

constexpr int oldest_compute_capability = 70;

std::optional<std::string> why_nothing_can_run() {
  if (auto reason = why_no_gpu()) return reason;
  if (cuda::device_info(0).compute_capability >= oldest_compute_capability) return std::nullopt;
  return "the kernels need a GPU of compute capability 7.0 or more";
}

void run(const Experiment& experiment, Bench& bench) {
  try {
    select_gpu(0);
    experiment.run(bench, experiment.name);
  } catch (const cuda::OutOfMemory& error) {
    bench.skip({experiment.name}, error.what());
  }
}

}  // namespace

void validate_kernels(const KernelsOptions& options, const logs::Recorder& recorder) {
  const std::optional<std::string> obstacle = why_nothing_can_run();
  if (!obstacle) {
    recorder.hardware("gpu", gpu_name());
    recorder.hardware("gpus", std::to_string(gpu_count()));
  }
  Bench bench(options, recorder);
  for (const auto& family : {probe_experiments(), exchange_experiments(), pipeline_experiments()}) {
    for (const Experiment& experiment : family) {
      if (obstacle) {
        bench.skip({experiment.name}, *obstacle);
      } else {
        run(experiment, bench);
      }
    }
  }
}

}  // namespace collsim::run
