#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "validate/logs/case.hpp"
#include "validate/run/cuda/kernels.hpp"
#include "validate/run/cuda/staging.hpp"
#include "validate/run/cuda/validate_kernels.hpp"

namespace collsim::run {

/// The calls in one sample. It is also the default of a scenario's `job.iterations`.
inline constexpr int calls_per_sample = 20;

/// A stream, and the GPU that it belongs to.
struct GpuQueue {
  explicit GpuQueue(int index);

  int gpu;
  GpuStream stream;
};

/// Where kernels report wrong data and waits that ran out of time.
class AlarmPanel {
 public:
  AlarmPanel();

  cuda::Alarms* get() const { return reinterpret_cast<cuda::Alarms*>(memory_.data()); }
  /// The fault that finished kernels have found since the last time, if any. Throws if one ran out of time,
  /// as those of every later case would too.
  std::optional<std::string> take() const;

 private:
  PinnedBuffer memory_;
};

/// Makes every float a NaN, which equals no pattern.
void poison(const GpuStream& stream, const DeviceBuffer& buffer);

/// What a benchmark measures with, and records on.
class Bench {
 public:
  Bench(const KernelsOptions& options, const logs::Recorder& recorder)
      : options_(options), recorder_(recorder) {}

  const KernelsOptions& options() const { return options_; }
  int samples() const { return options_.quick ? 3 : 7; }
  const std::vector<logs::MeasuredCase>& cases() const { return cases_; }

  /// Samples of the time per call on the GPUs' own clocks, as the mean over the queues. `call` queues one
  /// call on each. They are held while a sample is queued, so that the host's pace does not count.
  std::vector<Time> time_on_gpu(std::span<const GpuQueue> queues, const std::function<void()>& call) const;
  /// Samples of the time per call on the host's clock. `run` makes a sample's calls and waits for them.
  std::vector<Time> time_on_host(int calls, const std::function<void()>& run) const;

  void add(logs::MeasuredCase result);
  /// A case that ran: wrong if there is a fault, and then with no time.
  void add(logs::MeasuredCase result, std::vector<Time> samples, const std::optional<std::string>& fault);
  void skip(logs::MeasuredCase result, std::string reason);

 private:
  const KernelsOptions& options_;
  const logs::Recorder& recorder_;
  std::vector<logs::MeasuredCase> cases_;
};

/// All the cases of one name. `run` needs a GPU, and finds the first selected.
struct Benchmark {
  std::string name;
  std::function<void(Bench&, const std::string& name)> run;
};

inline constexpr std::string_view peer_copy_name = "kernels/peer copy";

std::vector<Benchmark> probe_benchmarks();
std::vector<Benchmark> exchange_benchmarks();
std::vector<Benchmark> pipeline_benchmarks();

}  // namespace collsim::run
