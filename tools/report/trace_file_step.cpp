#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tools/report/step_parts.hpp"
#include "tools/report/thinning.hpp"
#include "tools/report/trace_file.hpp"
#include "tools/report/trace_writer.hpp"

namespace collsim::report {
namespace {

bool shows_waiting(const TaskTimes& times) { return times.working - times.start >= TraceWriter::nanosecond; }

std::vector<ShownTask> tasks_to_trace(const TrainingStepTimes& step, int most_slices,
                                      std::vector<std::string>& notes) {
  const std::vector<ShownTask> all = shown_tasks(*step.workload);
  std::vector<DrawnTask> drawn;
  drawn.reserve(all.size());
  for (const ShownTask& task : all) {
    const TaskTimes& times = step.tasks[task.index];
    drawn.push_back({task.timeline, times.start, times.end - times.start, shows_waiting(times) ? 2 : 1});
  }
  const std::vector<bool> is_kept = thin_out(drawn, most_slices);
  std::vector<ShownTask> kept;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (is_kept[i]) kept.push_back(all[i]);
  }
  if (kept.size() < all.size()) {
    notes.push_back(fmt::format(
        "Only {} of {} runs of operations are shown: the longest of each rank in each stretch of time.",
        kept.size(), all.size()));
  }
  return kept;
}

std::string name_of_process(const RankTimeline& timeline) {
  const std::size_t count = timeline.ranks.size();
  return fmt::format("rank {}{}", timeline.rank,
                     count > 1 ? fmt::format(", which stands for {} ranks", count) : "");
}

Json arguments_of_task(const TrainingStepTimes& step, const ShownTask& task) {
  const Workload& workload = *step.workload;
  Json arguments = Json::object();
  if (const std::optional<CallResult>& alone = step.runs[task.operation].alone) {
    const bool is_collective = workload.operations[task.operation].work == Operation::Work::collective;
    if (is_collective) arguments["call"] = title_in_trace(*alone);
    arguments["alone_us"] = alone->timing.value().time.us();
  }
  if (workload.recorded)
    arguments.update(
        {{"step", task.step}, {"recorded_us", workload.recorded->tasks[task.index].length().us()}});
  return arguments;
}

/// From the start of a send's transfer to the end of its receive, for the tasks that have a track.
void add_messages(TraceWriter& trace, const TrainingStepTimes& step,
                  const std::map<int, TraceWriter::Track>& tracks, Time zero) {
  const Workload& workload = *step.workload;
  for (const Meeting& meeting : workload.meetings) {
    if (meeting.tasks.size() != 2) continue;
    const int sender = meeting.tasks.front();
    const int receiver = meeting.tasks.back();
    if (!tracks.contains(sender) || !tracks.contains(receiver)) continue;
    if (workload.operations[workload.tasks[sender].operation.value()].work == Operation::Work::collective)
      continue;
    const TaskTimes& send = step.tasks[sender];
    const Time received = step.tasks[receiver].end - TraceWriter::nanosecond * 3;
    // A batch may go on waiting for one peer after it has served another.
    const Time sent = send.working < received ? send.working : send.start;
    if (sent < received)
      trace.add_arrow("message", tracks.at(sender), sent + zero, tracks.at(receiver), received + zero);
  }
}

}  // namespace

TraceFile trace_of_step(const TrainingStepTimes& step, int most_slices) {
  const Workload& workload = *step.workload;
  std::vector<std::string> notes;
  if (const std::size_t shown = shown_timelines(workload).size(); shown < workload.timelines.size())
    notes.push_back(fmt::format("Only {} of {} ranks are shown.", shown, workload.timelines.size()));
  const std::vector<ShownTask> tasks = tasks_to_trace(step, most_slices, notes);
  Time zero;
  for (const ShownTask& task : tasks) zero = std::max(zero, Time() - step.tasks[task.index].start);
  if (zero > Time())
    notes.push_back(fmt::format("The first step starts at {:.2f} us, as some of its work was launched ahead.",
                                zero.us()));

  TraceWriter trace(workload.recorded && workload.steps > 1
                        ? fmt::format("{} predicted steps of the workload", workload.steps)
                        : "one step of the workload",
                    notes, zero + step.time * workload.steps);
  std::map<int, int> processes;  // by timeline
  std::map<std::pair<int, std::string>, TraceWriter::Track> streams;
  std::map<int, TraceWriter::Track> tracks;  // by task
  for (const ShownTask& task : tasks) {
    if (!processes.contains(task.timeline))
      processes[task.timeline] = trace.add_process(name_of_process(workload.timelines[task.timeline]));
    const auto [stream, is_new] = streams.try_emplace({task.timeline, task.stream});
    if (is_new)
      stream->second =
          trace.add_thread(processes[task.timeline], (workload.recorded ? "stream " : "") + task.stream);
    const TraceWriter::Track track = tracks[task.index] = stream->second;
    const TaskTimes& times = step.tasks[task.index];
    const std::string label = workload.label(task.index);
    if (shows_waiting(times))
      trace.add_slice(track, "waiting for other ranks", times.start + zero, times.working + zero,
                      {{"in", label}});
    trace.add_slice(track, label, times.working + zero, times.end + zero, arguments_of_task(step, task));
  }
  add_messages(trace, step, tracks, zero);
  return trace.finish();
}

}  // namespace collsim::report
