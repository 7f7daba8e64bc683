#include "validate/run/cuda/bench.hpp"

#include <fmt/core.h>

#include <chrono>
#include <stdexcept>
#include <utility>

#include "validate/run/cuda/runtime.hpp"

namespace collsim::run {
namespace {

/// Several times what a host takes to queue one call.
constexpr Time hold_per_call = 25_us;

struct Stopwatch {
  CudaHandle start{cuda::create_event(), cuda::destroy_event};
  CudaHandle end{cuda::create_event(), cuda::destroy_event};
};

int selected(int gpu) {
  select_gpu(gpu);
  return gpu;
}

}  // namespace

GpuQueue::GpuQueue(int index) : gpu(selected(index)) {}

AlarmPanel::AlarmPanel() : memory_(Bytes(sizeof(cuda::Alarms))) { *get() = {}; }

std::optional<std::string> AlarmPanel::take() const {
  const cuda::Alarms raised = std::exchange(*get(), {});
  if (raised.timed_out != 0) {
    throw std::runtime_error(fmt::format("a kernel waited {} s for a flag; is another program using the GPU?",
                                         cuda::spin_limit_seconds));
  }
  if (raised.wrong_data != 0) return "the output differs from the expected data";
  return std::nullopt;
}

void poison(const GpuStream& stream, const DeviceBuffer& buffer) {
  cuda::set_bytes(stream.handle(), buffer.data(), 0xFF, buffer.size().count());
}

std::vector<Time> Bench::time_on_gpu(std::span<const GpuQueue> queues,
                                     const std::function<void()>& call) const {
  std::vector<Stopwatch> watches;
  const auto on_each = [&](auto action) {
    for (std::size_t index = 0; index < queues.size(); ++index) {
      select_gpu(queues[index].gpu);
      action(queues[index].stream.handle(), index);
    }
  };
  on_each([&](void*, std::size_t) { watches.emplace_back(); });
  call();  // The first launch of a kernel loads it, which would outlast the hold.

  const std::int64_t calls = calls_per_sample * std::ssize(queues);
  std::vector<Time> times;
  while (std::ssize(times) < samples()) {
    on_each([&](void* stream, std::size_t) { cuda::hold(stream, (hold_per_call * calls).us()); });
    call();  // This one brings the GPUs into step.
    on_each([&](void* stream, std::size_t index) { cuda::record(stream, watches[index].start.get()); });
    for (int i = 0; i < calls_per_sample; ++i) call();
    on_each([&](void* stream, std::size_t index) { cuda::record(stream, watches[index].end.get()); });
    Time total;
    on_each([&](void* stream, std::size_t index) {
      cuda::synchronize(stream);
      total +=
          Time::from_us(cuda::microseconds_between(watches[index].start.get(), watches[index].end.get()));
    });
    times.push_back(total / calls);
  }
  return times;
}

std::vector<Time> Bench::time_on_host(int calls, const std::function<void()>& run) const {
  run();
  std::vector<Time> times;
  while (std::ssize(times) < samples()) {
    const auto start = std::chrono::steady_clock::now();
    run();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    times.push_back(Time::from_seconds(elapsed.count()) / calls);
  }
  return times;
}

void Bench::add(logs::MeasuredCase result) {
  cases_.push_back(result);
  recorder_.add(std::move(result));
}

void Bench::add(logs::MeasuredCase result, std::vector<Time> samples,
                const std::optional<std::string>& fault) {
  if (fault) {
    result.status = logs::CaseStatus::wrong;
    result.note = *fault;
  } else {
    logs::summarize_samples(std::move(samples), result);
  }
  add(std::move(result));
}

void Bench::skip(logs::MeasuredCase result, std::string reason) {
  result.status = logs::CaseStatus::skipped;
  result.note = std::move(reason);
  add(std::move(result));
}

}  // namespace collsim::run
