// What the reports of every command share about a training step.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/step/task_times.hpp"
#include "tools/report/json.hpp"

namespace collsim::report {

/// "compute", "send", "receive", a collective's name, or "recorded" for a call that keeps its recorded time.
std::string_view work_of(const Workload& workload, const Operation& operation);

/// `time_us`, its parts, and `ranks` with those of each timeline.
Json shares_to_json(const Workload& workload, const StepShares& shares);
/// The timelines that are listed and drawn: all of a few, or some from end to end with a recording's
/// likeliest straggler.
std::vector<int> shown_timelines(const Workload& workload);

/// A run of an operation on one of those.
struct ShownTask {
  int index;
  int timeline;
  int operation;
  int step;
  std::string stream;  // A trace's operation may run on several.
};

std::vector<ShownTask> shown_tasks(const Workload& workload);
Json timeline_to_json(const Workload& workload, std::span<const TaskTimes> tasks);

/// The recorded step in the form of a predicted one, with its files and what was assumed.
Json recorded_to_json(const Workload& workload);
/// The same as comments. Empty for a written workload.
std::string describe_recording(const Workload& workload);

}  // namespace collsim::report
