#include "tools/report/trace_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/base/unit_text.hpp"
#include "tools/report/results.hpp"

namespace collsim::report {

TraceWriter::TraceWriter(std::string title, std::vector<std::string> notes, Time end)
    : title_(std::move(title)), notes_(std::move(notes)) {
  const int process = add_process("about this trace");
  add_slice(add_thread(process, "shows"), title_, {}, end);
  for (const std::string& note : notes_) add_slice(add_thread(process, "note"), note, {}, end);
}

int TraceWriter::add_process(const std::string& name) {
  const int process = ++numbers_;
  add({{"ph", "M"}, {"name", "process_name"}, {"pid", process}, {"args", {{"name", name}}}});
  add({{"ph", "M"}, {"name", "process_sort_index"}, {"pid", process}, {"args", {{"sort_index", process}}}});
  return process;
}

TraceWriter::Track TraceWriter::add_thread(int process, const std::string& name) {
  const Track track{process, ++numbers_};
  add(track, {{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", name}}}});
  add(track, {{"ph", "M"}, {"name", "thread_sort_index"}, {"args", {{"sort_index", track.thread}}}});
  return track;
}

void TraceWriter::add_slice(Track track, std::string_view name, Time start, Time end, Json arguments) {
  const Time length = nanosecond * std::max<std::int64_t>(end / nanosecond - start / nanosecond - 1, 0);
  add(track, {{"ph", "X"},
              {"name", name},
              {"ts", stamp(start)},
              {"dur", stamp(length)},
              {"args", std::move(arguments)}});
}

void TraceWriter::add_arrow(std::string_view name, Track from, Time sent, Track to, Time received) {
  const int id = ++arrows_;
  add(from, {{"ph", "s"}, {"name", name}, {"cat", name}, {"id", id}, {"ts", stamp(sent + nanosecond)}});
  add(to, {{"ph", "f"},
           {"bp", "e"},
           {"name", name},
           {"cat", name},
           {"id", id},
           {"ts", stamp(received + nanosecond)}});
}

void TraceWriter::add_sample(int process, const std::string& name, Time instant, int percent) {
  add({{"ph", "C"},
       {"name", name},
       {"pid", process},
       {"ts", stamp(instant)},
       {"args", {{"busy %", percent}}}});
}

TraceFile TraceWriter::finish() const {
  const std::string about = on_one_line({{"format", 1}, {"shows", title_}, {"notes", notes_}});
  return {title_, notes_,
          R"({"displayTimeUnit":"ns","otherData":)" + about + R"(,"traceEvents":[)" + events_ + "\n]}\n"};
}

void TraceWriter::add(const Json& event) { events_ += (events_.empty() ? "\n" : ",\n") + on_one_line(event); }

void TraceWriter::add(Track track, Json event) {
  event["pid"] = track.process;
  event["tid"] = track.thread;
  add(event);
}

std::string title_in_trace(const CallResult& result) {
  return fmt::format("{} of {}, {}", name(result.call.collective), to_string(result.call.size),
                     pair_of(result.choice));
}

}  // namespace collsim::report
