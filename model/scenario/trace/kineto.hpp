#pragma once

#include <map>
#include <string>

#include "model/base/json_stream.hpp"
#include "model/scenario/trace/profile_events.hpp"

namespace collsim::inline scenario {

/// Collects a trace of PyTorch's profiler, Kineto, as its JSON streams by.
class KinetoReader {
 public:
  explicit KinetoReader(const std::string& file) : events_{{file}} {}

  void take(std::string_view list, const JsonRecord& record);
  /// Throws InputError for a trace that has nothing to replay.
  ProfileEvents finish(const JsonRecord& document);

 private:
  struct Device {
    std::string name;
    int sms;
  };

  void take_event(const JsonRecord& event);
  void take_gpu_event(const JsonRecord& event, bool is_kernel);
  void take_runtime_call(const JsonRecord& event);
  void take_host_span(const JsonRecord& event);
  std::optional<RecordedCall> read_call(const JsonRecord& event);
  int add_group(ProcessGroup group);
  Interval time_of(const JsonRecord& event);
  int thread_of(const JsonRecord& event);
  [[noreturn]] void refuse(const std::string& why) const;

  ProfileEvents events_;
  std::optional<long double> first_stamp_;
  std::map<std::string, int, std::less<>> threads_;
  std::map<std::string, int, std::less<>> groups_;  // by name
  std::map<int, Device> devices_;
  std::optional<int> nccl_device_;
};

}  // namespace collsim::inline scenario
