#include <algorithm>
#include <map>

#include "tools/report/json.hpp"
#include "tools/report/page.hpp"
#include "tools/report/thinning.hpp"

namespace collsim::report {
namespace {

/// About 1.5 MB, and as much again for a recording.
constexpr int most_drawn_tasks = 10'000;

/// A step ends with its last kernel, and the last step with the host's program.
Json step_ends_of(const Json& side) {
  std::vector<double> ends(side.at("steps").get<std::size_t>());
  for (const Json& task : side.at("timeline")) {
    double& end = ends[std::min(task.at("step").get<std::size_t>(), ends.size() - 1)];
    end = std::max(end, task.at("end_us").get<double>());
  }
  ends.back() = side.at("time_us").get<double>() * static_cast<double>(ends.size());
  for (std::size_t i = 1; i < ends.size(); ++i) ends[i] = std::max(ends[i], ends[i - 1]);
  return ends;
}

/// A whole step says more than parts of many, so later steps go first.
int count_steps_that_fit(const Json& workload) {
  std::map<int, int> tasks;  // by step
  for (const Json& task : workload.at("timeline")) ++tasks[task.at("step")];
  int sum = 0;
  for (const auto& [step, count] : tasks) {
    if ((sum += count) > most_drawn_tasks) return std::max(step, 1);
  }
  return workload.at("steps");
}

std::vector<std::size_t> pick_drawn_tasks(const Json& timeline, int steps) {
  std::vector<std::size_t> places;
  std::vector<DrawnTask> drawn;
  for (std::size_t i = 0; i < timeline.size(); ++i) {
    const Json& task = timeline[i];
    if (task.at("step") >= steps) continue;
    const Time start = Time::from_us(task.at("start_us"));
    places.push_back(i);
    drawn.push_back({task.at("rank"), start, Time::from_us(task.at("end_us")) - start});
  }
  const std::vector<bool> is_kept = thin_out(drawn, most_drawn_tasks);
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (is_kept[i]) kept.push_back(places[i]);
  }
  return kept;
}

}  // namespace

void fit_workload_to_page(Json& workload) {
  if (workload.contains("recorded")) workload["recorded"].erase("files");
  if (!workload.contains("timeline")) {
    if (workload.contains("recorded")) workload["recorded"].erase("timeline");
    return;
  }
  const int steps = count_steps_that_fit(workload);
  const Json& all = workload.at("timeline");
  const std::vector<std::size_t> kept = pick_drawn_tasks(all, steps);
  const auto of_steps =
      std::count_if(all.begin(), all.end(), [&](const Json& task) { return task.at("step") < steps; });
  workload["tasks_left_out"] = of_steps - std::ssize(kept);
  const auto cut = [&](Json& side) {
    Json ends = step_ends_of(side);
    ends.erase(ends.begin() + steps, ends.end());
    side["step_ends_us"] = ends;
    side["timeline"] = list_of(kept, [&](std::size_t i) { return side.at("timeline").at(i); });
  };
  cut(workload);
  if (workload.contains("recorded")) cut(workload["recorded"]);
}

}  // namespace collsim::report
