#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

namespace collsim {

/// Writes what PyTorch's profiler would record of a program, which a test runs on it. Times are microseconds.
/// A launch takes none of the host's, so that sums stay round.
class MadeTrace {
 public:
  static constexpr int main_stream = 7;
  struct Call {
    std::string name = "allreduce";
    std::int64_t bytes = 500'000'000;
    int stream = 20;
    std::string group = "0";
    std::string ranks = "[0, 1]";
    std::string more;  // further arguments, each after a comma
    int channels = 2;
  };

  MadeTrace(int rank, int world_size) : rank_(rank), world_size_(world_size) {}

  MadeTrace& host(double time) {
    now_ += time;
    return *this;
  }
  MadeTrace& compute(double time, int blocks = 100'000) {
    kernel("gemm", main_stream, time, blocks, "");
    return *this;
  }
  /// After what the main stream has been given. `time` includes any wait for other ranks.
  MadeTrace& call(const Call& call, double time) {
    span("cpu_op", "c10d::call", now_, 0, "");
    runtime("cudaStreamWaitEvent", 0);
    free_[call.stream] = std::max(free_[call.stream], free_[main_stream]);
    ends_of_calls_.push_back(
        kernel("ncclDevKernel_Generic", call.stream, time, call.channels, "," + describe(call)));
    return *this;
  }
  /// One kernel that does not say what it is, as for batch_isend_irecv.
  MadeTrace& batch(const std::vector<Call>& calls, double time) {
    for (const Call& one : calls) span("cpu_op", "record_param_comms", now_, 0, describe(one));
    kernel("ncclDevKernel_SendRecv", main_stream, time, 2, "");
    return *this;
  }
  /// As before 2024, where only the host's annotation has a size.
  MadeTrace& old_call(const std::string& name, const std::string& arguments, double time) {
    span("user_annotation", "nccl:" + name, now_, 0, arguments);
    kernel("ncclKernel_AllReduce_RING_LL_Sum_float", main_stream, time, 2, "");
    return *this;
  }
  /// Has the main stream wait for one of the calls so far.
  MadeTrace& wait_for(std::size_t call) {
    host(0.002).runtime("cudaStreamWaitEvent", 0);
    free_[main_stream] = std::max(free_[main_stream], ends_of_calls_.at(call));
    return host(0.002);
  }
  MadeTrace& synchronize() {
    double end = now_;
    for (const auto& stream : free_) end = std::max(end, stream.second);
    runtime("cudaDeviceSynchronize", end - now_);
    return *this;
  }
  MadeTrace& backward() {
    span("cpu_op", "autograd::engine::evaluate_function: MmBackward0", now_, 0, "");
    return host(0.002);
  }
  MadeTrace& overhead(double time) {
    span("overhead", "Activity Buffer Request", now_ + 0.001, time - 0.002, "");
    return host(time);
  }
  /// A kernel that was launched before the profiler began.
  MadeTrace& leftover(double time) {
    span("kernel", "ncclDevKernel_Generic", 0, time, R"("stream":7,"correlation":999999,"grid":[2,1,1])");
    free_[main_stream] = time;
    return *this;
  }
  MadeTrace& end_step() {
    span("user_annotation", fmt::format("ProfilerStep#{}", first_step++), step_start_, now_ - step_start_,
         "");
    step_start_ = now_;
    return *this;
  }

  std::string json() const {
    return fmt::format(
        R"({{"schemaVersion":1,"deviceProperties":[{{"id":0,"name":"NVIDIA H100 80GB HBM3","numSms":100}}],)"
        R"("distributedInfo":{{"rank":{},"world_size":{},"nccl_version":"2.28.9"}},"traceEvents":[{}{{"ph":"M"}}]}})",
        rank_, world_size_, events_);
  }

  int first_step = 0;
  double clock = 1.7e15;  // of its host

 private:
  static std::string describe(const Call& call) {
    return fmt::format(R"("Collective name":"{}","In msg nelems":{},"Out msg nelems":0,"dtype":"Float",)"
                       R"("Process Group Name":"{}","Process Group Ranks":"{}"{})",
                       call.name, call.bytes / 4, call.group, call.ranks, call.more);
  }
  void span(std::string_view category, std::string_view name, double start, double length,
            std::string_view arguments) {
    events_ +=
        fmt::format(R"({{"ph":"X","cat":"{}","name":"{}","tid":1,"ts":{:.3f},"dur":{:.3f},"args":{{{}}}}},)",
                    category, name, static_cast<long double>(clock) + start, length, arguments);
  }
  void runtime(std::string_view name, double length) {
    span("cuda_runtime", name, now_, length, fmt::format(R"("correlation":{})", ++correlation_));
    now_ += length;
  }
  double kernel(std::string_view name, int stream, double time, int blocks, std::string_view more) {
    runtime("cudaLaunchKernel", 0);
    const double start = std::max(free_[stream], now_);
    span(
        "kernel", name, start, time,
        fmt::format(R"("stream":{},"correlation":{},"grid":[{},1,1]{})", stream, correlation_, blocks, more));
    host(0.002);
    return free_[stream] = start + time;
  }

  int rank_;
  int world_size_;
  double now_ = 0;
  double step_start_ = 0;
  int correlation_ = 0;
  std::map<int, double> free_;  // when each stream is
  std::vector<double> ends_of_calls_;
  std::string events_;
};

/// Files that last as long as it does.
class TraceFolder {
 public:
  explicit TraceFolder(const std::vector<std::string>& texts) {
    std::filesystem::create_directories(path_);
    for (std::size_t i = 0; i < texts.size(); ++i)
      std::ofstream(path_ / fmt::format("{}.pt.trace.json", i)) << texts[i];
  }
  ~TraceFolder() { std::filesystem::remove_all(path_); }
  TraceFolder(const TraceFolder&) = delete;
  TraceFolder& operator=(const TraceFolder&) = delete;

  std::string as_workload() const { return fmt::format("workload: {{trace: '{}'}}", path_.string()); }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() /
                                fmt::format("collsim-traces-{}-{}", getpid(), static_cast<void*>(this));
};

}  // namespace collsim
