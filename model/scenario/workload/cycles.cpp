#include "model/scenario/workload/cycles.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace collsim::inline scenario {
namespace {

/// A task on a path, and how many of its dependencies have been tried.
struct Visit {
  int task;
  std::size_t tried = 0;
};

[[noreturn]] void refuse_cycle(const Workload& workload, std::span<const Visit> cycle) {
  constexpr std::size_t most_named = 8;
  const auto operation_of = [&](int task) -> const Operation& {
    return workload.operations[workload.tasks[task].operation.value()];
  };
  const auto group_of = [&](const Operation& operation) {
    return workload.calls[operation.call.value()].group;
  };
  std::string text = workload.label(cycle.front().task);
  for (std::size_t i = 0; i < std::min(cycle.size(), most_named); ++i) {
    const int task = cycle[i].task;
    const int next = cycle[(i + 1) % cycle.size()].task;
    const Operation& a = operation_of(task);
    const Operation& b = operation_of(next);
    const char* why = next >= task                                     ? ""
                      : a.stream == b.stream                           ? " (before it on its stream)"
                      : a.call && b.call && group_of(a) == group_of(b) ? " (before it on its group)"
                                                                       : "";
    text += fmt::format("{} waits for {}{}", i == 0 ? "" : ", which", workload.label(next), why);
  }
  throw InputError(operation_of(cycle.front().task).where,
                   fmt::format("the dependencies make a cycle: {}{}", text,
                               cycle.size() > most_named ? ", and so on" : ""));
}

}  // namespace

void reject_cycles(const Workload& workload) {
  enum class Mark { unseen, on_path, done };
  std::vector<Mark> marks(workload.tasks.size());
  std::vector<Visit> path;
  for (int start = 0; start < std::ssize(marks); ++start) {
    for (path = {{start}}; !path.empty();) {
      auto& [task, tried] = path.back();
      const std::vector<Dependency>& after = workload.tasks[task].after;
      marks[task] = tried < after.size() ? Mark::on_path : Mark::done;
      if (tried == after.size()) {
        path.pop_back();
      } else if (const int next = after[tried++].task; marks[next] == Mark::on_path) {
        refuse_cycle(workload, {std::ranges::find(path, next, &Visit::task), path.end()});
      } else if (marks[next] == Mark::unseen) {
        path.push_back({next});
      }
    }
  }
}

}  // namespace collsim::inline scenario
