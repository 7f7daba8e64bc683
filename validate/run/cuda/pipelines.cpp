// Which schedules run as kernels, and on what.

#include <fmt/core.h>

#include "sim/experiment/experiment.hpp"
#include "sim/timing/system.hpp"
#include "validate/run/cuda/pipeline_run.hpp"
#include "validate/run/cuda/runtime.hpp"
#include "validate/run/cuda/scenarios.hpp"

namespace collsim::run {
namespace {

struct Shape {
  int ranks;
  int channels;
};

struct PipelineGrid {
  Collective collective;
  Algorithm algorithm;
  std::vector<Shape> shapes;  // A quick run takes the first.
};

std::vector<Bytes> sizes(Protocol protocol, bool quick) {
  if (quick) return {4_KiB, protocol == Protocol::ll ? 1_MiB : 16_MiB};
  std::vector<Bytes> all;
  for (Bytes size = 4_KiB; size <= (protocol == Protocol::ll ? 4_MiB : 64_MiB); size = size * 4)
    all.push_back(size);
  return all;
}

/// Where the ranks run: each on a GPU of its own if there is a rate between GPUs, else all on the first.
struct Placement {
  int gpus = 1;
  std::optional<Rate> peer_rate;
};

/// Takes the first GPUs for as long as they all reach each other.
Placement find_placement(const Bench& bench) {
  Placement placement;
  const auto joins = [](int gpu) {
    for (int other = 0; other < gpu; ++other) {
      if (!cuda::enable_peer_access(gpu, other) || !cuda::enable_peer_access(other, gpu)) return false;
    }
    return true;
  };
  while (placement.gpus < gpu_count() && joins(placement.gpus)) ++placement.gpus;
  for (const logs::MeasuredCase& probe : bench.cases()) {
    if (placement.gpus == 1 || probe.name != peer_copy_name || !probe.measured) continue;
    placement.peer_rate = std::max(placement.peer_rate.value_or(Rate()), probe.size / *probe.measured);
  }
  return placement;
}

void measure(Bench& bench, logs::MeasuredCase result, const Schedule& schedule,
             std::span<const GpuQueue> queues) {
  StepTables tables = flatten(schedule);
  const int blocks = tables.first_blocks.back() / static_cast<int>(queues.size());
  const int room = cuda::resident_pipeline_blocks();
  if (blocks > room) {
    return bench.skip(
        std::move(result),
        fmt::format("its {} blocks must run at once, and the GPU has SMs for {}", blocks, room));
  }
  try {
    PipelineRun run(schedule, std::move(tables), queues);
    const std::vector<Time> times = bench.time_on_gpu(queues, [&] { run.queue_call(); });
    bench.add(result, times, run.find_fault());
  } catch (const cuda::OutOfMemory& error) {
    bench.skip(result, error.what());
  }
}

void run_setting(Bench& bench, const std::string& case_name, const PipelineSetting& setting,
                 const Placement& placement) {
  const int gpus = placement.peer_rate ? setting.ranks : 1;
  logs::MeasuredCase result{.name = case_name,
                            .settings = {{"protocol", std::string(name(setting.protocol))},
                                         {"ranks", std::to_string(setting.ranks)},
                                         {"channels", std::to_string(setting.channels)},
                                         {"gpus", std::to_string(gpus)}}};
  if (gpus > placement.gpus)
    return bench.skip(result, fmt::format("it needs {} GPUs that reach each other", gpus));
  std::vector<GpuQueue> queues;
  queues.reserve(gpus);
  for (int gpu = 0; gpu < gpus; ++gpu) queues.emplace_back(gpu);

  const cuda::DeviceInfo gpu = cuda::device_info(0);
  const Rate memory = Rate::from_bytes_per_second(gpu.memory_bytes_per_second);
  result.scenario = pipeline_scenario(setting, gpu.compute_capability,
                                      placement.peer_rate.value_or(share_of_memory(setting, memory)));
  Warnings warnings;
  const Experiment experiment(result.scenario, warnings);
  const System& system = experiment.system();
  for (const Bytes size : sizes(setting.protocol, bench.options().quick)) {
    const Call call{setting.collective, size};
    result.size = size;
    measure(bench, result, *make_schedule(system.layout(), call, system.plan().choose(call)), queues);
  }
}

Benchmark benchmark(const std::string& name, const PipelineGrid& grid) {
  return {name, [grid](Bench& bench, const std::string& case_name) {
            const Placement placement = find_placement(bench);
            for (const Shape& shape : grid.shapes) {
              for (const Protocol protocol : {Protocol::ll, Protocol::simple}) {
                run_setting(bench, case_name,
                            {grid.collective, grid.algorithm, protocol, shape.ranks, shape.channels},
                            placement);
              }
              if (bench.options().quick) break;
            }
          }};
}

}  // namespace

std::vector<Benchmark> pipeline_benchmarks() {
  using enum Collective;
  return {benchmark("kernels/ring all_reduce",
                    {all_reduce, Algorithm::ring, {{4, 2}, {2, 1}, {2, 8}, {3, 4}, {8, 4}, {8, 16}}}),
          benchmark("kernels/ring all_gather", {all_gather, Algorithm::ring, {{2, 2}, {8, 8}}}),
          benchmark("kernels/ring reduce_scatter", {reduce_scatter, Algorithm::ring, {{2, 4}, {4, 1}}}),
          benchmark("kernels/tree all_reduce",
                    {all_reduce, Algorithm::tree, {{4, 2}, {2, 1}, {2, 16}, {4, 8}, {8, 4}}}),
          benchmark("kernels/p2p alltoall",
                    {alltoall, Algorithm::p2p, {{4, 2}, {2, 2}, {2, 8}, {4, 16}, {8, 8}, {16, 1}}})};
}

}  // namespace collsim::run
