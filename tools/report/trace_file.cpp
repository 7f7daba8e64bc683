#include "tools/report/trace_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/base/unit_text.hpp"
#include "tools/report/json.hpp"
#include "tools/report/results.hpp"

namespace collsim::report {
namespace {

/// Perfetto's grain.
constexpr Time nanosecond = Time::from_whole_ps(1000);

double stamp(Time time) { return static_cast<double>(time / nanosecond) / 1000; }

/// A thread of a process. Perfetto wants a thread's number to be unique in the trace, and neither to be zero.
struct Track {
  int process;
  int thread;
};

class TraceWriter {
 public:
  /// Shows what the trace is of, and what it leaves out, as bars across the top.
  TraceWriter(std::string title, std::vector<std::string> notes, Time end)
      : title_(std::move(title)), notes_(std::move(notes)) {
    const int process = add_process("about this trace");
    add_slice(add_thread(process, "shows"), title_, {}, end);
    for (const std::string& note : notes_) add_slice(add_thread(process, "note"), note, {}, end);
  }

  int add_process(const std::string& name) {
    const int process = ++numbers_;
    add({{"ph", "M"}, {"name", "process_name"}, {"pid", process}, {"args", {{"name", name}}}});
    add({{"ph", "M"}, {"name", "process_sort_index"}, {"pid", process}, {"args", {{"sort_index", process}}}});
    return process;
  }

  Track add_thread(int process, const std::string& name) {
    const Track track{process, ++numbers_};
    add(track, {{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", name}}}});
    add(track, {{"ph", "M"}, {"name", "thread_sort_index"}, {"args", {{"sort_index", track.thread}}}});
    return track;
  }

  /// It ends a nanosecond early, so that no reader's rounding nests the next one in it.
  void add_slice(Track track, std::string_view name, Time start, Time end, Json arguments = Json::object()) {
    const Time length = nanosecond * std::max<std::int64_t>(end / nanosecond - start / nanosecond - 1, 0);
    add(track, {{"ph", "X"},
                {"name", name},
                {"ts", stamp(start)},
                {"dur", stamp(length)},
                {"args", std::move(arguments)}});
  }

  /// Between the slices that start at the two instants. Each end binds to the slice that encloses it.
  void add_arrow(std::string_view name, Track from, Time sender_start, Track to, Time receiver_start) {
    const int id = ++arrows_;
    add(from,
        {{"ph", "s"}, {"name", name}, {"cat", name}, {"id", id}, {"ts", stamp(sender_start + nanosecond)}});
    add(to, {{"ph", "f"},
             {"bp", "e"},
             {"name", name},
             {"cat", name},
             {"id", id},
             {"ts", stamp(receiver_start + nanosecond)}});
  }

  void add_sample(int process, const std::string& name, Time instant, int percent) {
    add({{"ph", "C"},
         {"name", name},
         {"pid", process},
         {"ts", stamp(instant)},
         {"args", {{"busy %", percent}}}});
  }

  TraceFile finish() const {
    const std::string about = on_one_line({{"format", 1}, {"shows", title_}, {"notes", notes_}});
    return {title_, notes_,
            R"({"displayTimeUnit":"ns","otherData":)" + about + R"(,"traceEvents":[)" + events_ + "\n]}\n"};
  }

 private:
  void add(const Json& event) { events_ += (events_.empty() ? "\n" : ",\n") + on_one_line(event); }
  void add(Track track, Json event) {
    event["pid"] = track.process;
    event["tid"] = track.thread;
    add(event);
  }

  std::string title_;
  std::vector<std::string> notes_;
  std::string events_;
  int numbers_ = 0;
  int arrows_ = 0;
};

using LaneKey = std::array<int, 3>;
LaneKey lane_of(const Slice& slice) { return {slice.rank, slice.channel, slice.lane}; }

/// The lanes of a channel overlap without nesting, so each needs a thread of its own.
std::map<LaneKey, Track> add_lanes(TraceWriter& trace, const std::vector<Slice>& slices) {
  std::map<LaneKey, Track> tracks;
  for (const Slice& slice : slices) tracks[lane_of(slice)];
  std::map<int, int> processes;  // by rank
  for (auto& [key, track] : tracks) {
    const auto [rank, channel, lane] = key;
    if (!processes.contains(rank)) processes[rank] = trace.add_process(fmt::format("rank {}", rank));
    const bool alone = lane == 0 && !tracks.contains({rank, channel, 1});
    track = trace.add_thread(processes[rank], alone ? fmt::format("channel {}", channel)
                                                    : fmt::format("channel {}, lane {}", channel, lane));
  }
  return tracks;
}

void add_counters(TraceWriter& trace, const Timeline& timeline) {
  if (timeline.counters.empty()) return;
  const int process = trace.add_process("links");
  for (const LinkCounter& counter : timeline.counters) {
    std::optional<int> shown;
    Time instant;
    for (const double share : counter.utilisation) {
      const auto percent = static_cast<int>(std::lround(100 * share));
      if (shown != percent) trace.add_sample(process, counter.name, instant, percent);
      shown = percent;
      instant += timeline.interval;
    }
    trace.add_sample(process, counter.name, instant, 0);
  }
}

std::string title_of(const CallResult& result) {
  return fmt::format("{} of {}, {}", name(result.call.collective), to_string(result.call.size),
                     pair_of(result.choice));
}

}  // namespace

TraceFile trace_of_call(const CallResult& result, const Timeline& timeline) {
  TraceWriter trace("one " + title_of(result) + ", launched on idle hardware", timeline.notes, timeline.end);
  add_counters(trace, timeline);
  const std::map<LaneKey, Track> tracks = add_lanes(trace, timeline.slices);
  for (const Slice& slice : timeline.slices) {
    Json arguments{{"bytes", slice.bytes.count()}, {"paced_by", name(slice.limit)}};
    if (slice.wait != SliceWait::none)
      arguments.update({{"waited_for", name(slice.wait)}, {"waited_us", stamp(slice.waited)}});
    trace.add_slice(tracks.at(lane_of(slice)), slice.action, slice.start, slice.end, std::move(arguments));
  }
  for (const SliceMessage& message : timeline.messages) {
    const Slice& from = timeline.slices[message.from];
    const Slice& to = timeline.slices[message.to];
    trace.add_arrow(message.transport, tracks.at(lane_of(from)), from.start, tracks.at(lane_of(to)),
                    to.start);
  }
  return trace.finish();
}

TraceFile trace_of_step(const TrainingStepTimes& step, int most_tasks) {
  const Workload& workload = *step.workload;
  const auto shown = static_cast<int>(std::min<std::ptrdiff_t>(std::ssize(step.tasks), most_tasks));
  std::vector<std::string> notes;
  if (shown < std::ssize(step.tasks))
    notes.push_back(fmt::format("Only the first {} of {} operations are shown.", shown, step.tasks.size()));
  TraceWriter trace("one step of the workload", notes, step.time);
  const int process = trace.add_process("streams");
  std::map<std::string, Track> streams;
  for (int task = 0; task < shown; ++task) {
    if (!workload.tasks[task].operation) continue;
    const int index = *workload.tasks[task].operation;
    const Operation& operation = workload.operations[index];
    if (!streams.contains(operation.stream))
      streams[operation.stream] = trace.add_thread(process, operation.stream);
    Json arguments = Json::object();
    if (const std::optional<CallResult>& alone = step.runs[index].alone)
      arguments = {{"call", title_of(*alone)}, {"alone_us", alone->timing.value().time.us()}};
    trace.add_slice(streams[operation.stream], workload.label(task), step.tasks[task].start,
                    step.tasks[task].end, std::move(arguments));
  }
  return trace.finish();
}

}  // namespace collsim::report
