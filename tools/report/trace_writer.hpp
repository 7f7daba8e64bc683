#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/report/json.hpp"
#include "tools/report/trace_file.hpp"

namespace collsim::report {

/// Collects the events of a trace. No time may be negative.
class TraceWriter {
 public:
  /// A thread of a process. Perfetto wants a thread's number to be unique in the trace, and neither to be
  /// zero.
  struct Track {
    int process;
    int thread;
  };

  /// Perfetto's grain.
  static constexpr Time nanosecond = Time::from_whole_ps(1000);
  /// In microseconds, to that grain.
  static double stamp(Time time) { return static_cast<double>(time / nanosecond) / 1000; }

  /// Shows what the trace is of, and what it leaves out, as bars across the top.
  TraceWriter(std::string title, std::vector<std::string> notes, Time end);

  int add_process(const std::string& name);
  Track add_thread(int process, const std::string& name);
  /// It ends a nanosecond early, so that no reader's rounding nests the next one in it.
  void add_slice(Track track, std::string_view name, Time start, Time end, Json arguments = Json::object());
  /// Each end binds to the slice that encloses the nanosecond after its instant.
  void add_arrow(std::string_view name, Track from, Time sent, Track to, Time received);
  void add_sample(int process, const std::string& name, Time instant, int percent);

  TraceFile finish() const;

 private:
  void add(const Json& event);
  void add(Track track, Json event);

  std::string title_;
  std::vector<std::string> notes_;
  std::string events_;
  int numbers_ = 0;
  int arrows_ = 0;
};

/// "all_reduce of 8GiB, NVLSTree/Simple".
std::string title_in_trace(const CallResult& result);

}  // namespace collsim::report
