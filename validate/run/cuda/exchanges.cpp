// All-to-all five ways, beside the plain copy that none of them can beat by much.

#include <fmt/core.h>

#include <utility>

#include "validate/run/cuda/exchange_buffers.hpp"
#include "validate/run/cuda/ipc_exchange.hpp"
#include "validate/run/cuda/runtime.hpp"
#include "validate/run/cuda/scenarios.hpp"

namespace collsim::run {
namespace {

constexpr std::string_view copy_name = "kernels/device copy";
constexpr std::string_view way_prefix = "kernels/alltoall ";

std::vector<Bytes> sizes(const Bench& bench) {
  if (bench.options().quick) return {64_KiB, 4_MiB};
  return {64_KiB, 1_MiB, 16_MiB, 64_MiB, 256_MiB, 1_GiB};
}

logs::MeasuredCase exchange_case(const std::string& name, Bytes size) {
  return {.name = name, .settings = {{"ranks", std::to_string(exchange_ranks)}}, .size = size};
}

void device_copy(Bench& bench, const std::string& name) {
  const cuda::DeviceInfo gpu = cuda::device_info(0);
  const GpuQueue queue(0);
  const AlarmPanel alarms;
  for (const Bytes size : sizes(bench)) {
    const DeviceBuffer from(size);
    const DeviceBuffer to(size);
    cuda::fill(queue.stream.handle(), from.data(), size.count(), {});
    poison(queue.stream, to);
    const std::vector<Time> times =
        bench.time_on_gpu({&queue, 1}, [&] { queue.stream.copy(to.data(), from.data(), size); });
    cuda::compare(queue.stream.handle(), to.data(), size.count(), {}, alarms.get());
    queue.stream.synchronize();
    logs::MeasuredCase result{.name = name, .size = size};
    // A smaller copy measures the cache, for which the model has no cost.
    if (std::cmp_greater(size.count(), gpu.l2_bytes))
      result.scenario = device_copy_scenario(gpu.compute_capability);
    bench.add(result, times, alarms.take());
  }
}

template <cuda::Exchange Way>
void in_one_kernel(Bench& bench, const std::string& name) {
  const GpuQueue queue(0);
  for (const Bytes size : sizes(bench)) {
    const ExchangeBuffers buffers(0, exchange_ranks, size);
    buffers.prepare(queue.stream);
    const std::vector<Time> times = bench.time_on_gpu({&queue, 1}, [&] {
      cuda::exchange(queue.stream.handle(), Way, buffers.output().data(), buffers.input().data(),
                     exchange_ranks, buffers.message().count());
    });
    bench.add(exchange_case(name, size), times, buffers.find_fault(queue.stream));
  }
}

void between_processes(Bench& bench, const std::string& name) {
  try {
    IpcExchange exchange(bench.options().peer_arguments);
    for (const Bytes size : sizes(bench)) {
      exchange.prepare(size);
      const std::vector<Time> times = bench.time_on_host(calls_per_sample, [&] { exchange.run(); });
      bench.add(exchange_case(name, size), times, exchange.finish());
    }
  } catch (const IpcUnavailable& error) {
    bench.skip({name}, error.what());
  }
}

std::optional<logs::MeasuredCase> fastest_of(const Bench& bench, std::string_view prefix, Bytes size) {
  std::optional<logs::MeasuredCase> best;
  for (const logs::MeasuredCase& other : bench.cases()) {
    if (!other.name.starts_with(prefix) || other.size != size || !other.measured) continue;
    if (!best || other.measured < best->measured) best = other;
  }
  return best;
}

void fastest(Bench& bench, const std::string& name) {
  for (const Bytes size : sizes(bench)) {
    std::optional<logs::MeasuredCase> best = fastest_of(bench, way_prefix, size);
    if (!best) {
      bench.skip(exchange_case(name, size), "no way ran at this size");
      continue;
    }
    best->settings.emplace_back("way", best->name.substr(way_prefix.size()));
    best->name = name;
    if (const auto copy = fastest_of(bench, copy_name, size)) {
      best->note = fmt::format("{:.0f}% of a device copy's rate",
                               100 * ratio(copy->measured.value(), best->measured.value()));
    }
    bench.add(*best);
  }
}

}  // namespace

std::vector<Benchmark> exchange_benchmarks() {
  const std::string prefix(way_prefix);
  return {{std::string(copy_name), device_copy},
          {prefix + "element", in_one_kernel<cuda::Exchange::element>},
          {prefix + "tiled", in_one_kernel<cuda::Exchange::tiled>},
          {prefix + "cooperative", in_one_kernel<cuda::Exchange::cooperative>},
          {prefix + "vectorized", in_one_kernel<cuda::Exchange::vectorized>},
          {prefix + "ipc", between_processes},
          {prefix + "fastest", fastest}};
}

}  // namespace collsim::run
