#include "validate/run/cuda/bench.hpp"
#include "validate/run/cuda/runtime.hpp"

namespace collsim::run {
namespace {

constexpr int launches = 200;

void launch(Bench& bench, const std::string& name) {
  const GpuStream stream;
  const auto launch_all = [&] {
    for (int i = 0; i < launches; ++i) cuda::launch_nothing(stream.handle());
  };
  const auto measure = [&](const std::string& way, const std::function<void()>& queue) {
    const auto run = [&] {
      queue();
      stream.synchronize();
    };
    bench.add({.name = name, .settings = {{"way", way}}}, bench.time_on_host(launches, run), {});
  };
  measure("stream", launch_all);

  cuda::begin_graph(stream.handle());
  launch_all();
  const CudaHandle graph(cuda::end_graph(stream.handle()), cuda::destroy_graph);
  measure("graph", [&] { cuda::launch_graph(stream.handle(), graph.get()); });
}

void flag_latency(Bench& bench, const std::string& name) {
  constexpr int round_trips = 1000;
  const GpuQueue queue(0);
  const DeviceBuffer flags{Bytes(cuda::bounce_flag_bytes)};
  const AlarmPanel alarms;
  std::vector<Time> times = bench.time_on_gpu({&queue, 1}, [&] {
    cuda::set_bytes(queue.stream.handle(), flags.data(), 0, cuda::bounce_flag_bytes);
    cuda::bounce_flag(queue.stream.handle(), flags.data(), round_trips, alarms.get());
  });
  for (Time& time : times) time = time / round_trips / 2;
  bench.add({.name = name, .size = 4_B}, times, alarms.take());
}

Bytes rate_size(const Bench& bench) { return bench.options().quick ? 4_MiB : 128_MiB; }

/// One source is a copy, and two are a reduction.
void rate_by_blocks(Bench& bench, const std::string& name, int sources) {
  const Bytes size = rate_size(bench);
  const GpuQueue queue(0);
  void* const stream = queue.stream.handle();
  const DeviceBuffer a(size);
  const DeviceBuffer b(size);
  const DeviceBuffer result(size);
  const AlarmPanel alarms;
  cuda::fill(stream, a.data(), size.count(), {.first_rank = 0});
  cuda::fill(stream, b.data(), size.count(), {.first_rank = 1});
  for (int blocks = 1; blocks <= cuda::device_info(0).multiprocessors;
       blocks *= bench.options().quick ? 8 : 2) {
    poison(queue.stream, result);
    const std::vector<Time> times = bench.time_on_gpu({&queue, 1}, [&] {
      cuda::copy_or_add(stream, blocks, result.data(), a.data(), sources == 2 ? b.data() : nullptr,
                        size.count());
    });
    cuda::compare(stream, result.data(), size.count(), {.ranks = sources}, alarms.get());
    queue.stream.synchronize();
    bench.add({.name = name, .settings = {{"blocks", std::to_string(blocks)}}, .size = size}, times,
              alarms.take());
  }
}

/// Times the driver's copy between two buffers that the first GPU can reach.
template <class To, class From>
void copy_between(Bench& bench, const std::string& name, const To& to, const From& from) {
  const std::size_t bytes = from.size().count();
  const GpuQueue queue(0);
  const AlarmPanel alarms;
  cuda::fill(queue.stream.handle(), from.data(), bytes, {});
  cuda::fill(queue.stream.handle(), to.data(), bytes, {.first_rank = 1});
  const std::vector<Time> times =
      bench.time_on_gpu({&queue, 1}, [&] { queue.stream.copy(to.data(), from.data(), from.size()); });
  cuda::compare(queue.stream.handle(), to.data(), bytes, {}, alarms.get());
  queue.stream.synchronize();
  bench.add({.name = name, .size = from.size()}, times, alarms.take());
}

template <class To, class From>
void host_copy(Bench& bench, const std::string& name) {
  for (const Bytes size : {4_KiB, 512_KiB, rate_size(bench)}) copy_between(bench, name, To(size), From(size));
}

void peer_copy(Bench& bench, const std::string& name) {
  if (gpu_count() < 2) return bench.skip({name}, "it needs two GPUs");
  if (!cuda::enable_peer_access(0, 1)) return bench.skip({name}, "GPU 0 cannot reach the memory of GPU 1");
  for (const Bytes size : {4_KiB, 512_KiB, rate_size(bench)}) {
    select_gpu(1);
    const DeviceBuffer to(size);
    select_gpu(0);
    copy_between(bench, name, to, DeviceBuffer(size));
  }
}

}  // namespace

std::vector<Benchmark> probe_benchmarks() {
  return {
      {"kernels/launch", launch},
      {"kernels/flag latency", flag_latency},
      {"kernels/block copy", [](Bench& bench, const std::string& name) { rate_by_blocks(bench, name, 1); }},
      {"kernels/block reduce", [](Bench& bench, const std::string& name) { rate_by_blocks(bench, name, 2); }},
      {"kernels/host to device", host_copy<DeviceBuffer, PinnedBuffer>},
      {"kernels/device to host", host_copy<PinnedBuffer, DeviceBuffer>},
      {std::string(peer_copy_name), peer_copy}};
}

}  // namespace collsim::run
