#include "validate/run/cuda/validate_kernels.hpp"

#include "validate/run/cuda/bench.hpp"
#include "validate/run/cuda/runtime.hpp"
#include "validate/run/host.hpp"
#include "validate/run/load/watch.hpp"

namespace collsim::run {
namespace {

constexpr int oldest_compute_capability = 70;

std::optional<std::string> why_nothing_can_run() {
  if (auto reason = why_no_gpu()) return reason;
  if (cuda::device_info(0).compute_capability >= oldest_compute_capability) return std::nullopt;
  return "the kernels need a GPU of compute capability 7.0 or more";
}

std::vector<WatchedGpu> all_gpus(bool held) {
  std::vector<WatchedGpu> gpus(gpu_count());
  for (int gpu = 0; gpu < gpu_count(); ++gpu) gpus[gpu] = watched_gpu(gpu, held);
  return gpus;
}

void run(const Benchmark& benchmark, Bench& bench) {
  try {
    select_gpu(0);
    benchmark.run(bench, benchmark.name);
  } catch (const cuda::OutOfMemory& error) {
    bench.skip({benchmark.name}, error.what());
  }
}

}  // namespace

void validate_kernels(const KernelsOptions& options, const logs::Recorder& recorder) {
  const std::optional<std::string> obstacle = why_nothing_can_run();
  std::optional<LoadWatch> watch;
  if (!obstacle) {
    watch.emplace(recorder, allowed_cores(), all_gpus(false));
    recorder.hardware("gpu", gpu_name());
    recorder.hardware("gpus", std::to_string(gpu_count()));
  }
  Bench bench(options, recorder);
  for (const auto& family : {probe_benchmarks(), exchange_benchmarks(), pipeline_benchmarks()}) {
    for (const Benchmark& benchmark : family) {
      if (obstacle) {
        bench.skip({benchmark.name}, *obstacle);
      } else {
        run(benchmark, bench);
        watch->check(all_gpus(true));
      }
    }
  }
}

}  // namespace collsim::run
