#include "tools/report/thinning.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

namespace collsim::report {

std::vector<bool> thin_out(std::span<const DrawnTask> tasks, int most_slices) {
  constexpr int stretches = 64;
  if (tasks.empty()) return {};
  const auto [first, last] = std::ranges::minmax(tasks, {}, &DrawnTask::start);
  const Time stretch = (last.start - first.start) / stretches + Time::from_whole_ps(1);

  std::vector<std::size_t> order(tasks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return tasks[i].length; });
  std::map<std::pair<int, std::int64_t>, int> spent;  // by rank and stretch
  std::vector<int> turn(tasks.size());
  for (const std::size_t i : order)
    turn[i] = spent[{tasks[i].rank, (tasks[i].start - first.start) / stretch}] += tasks[i].slices;
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return turn[i]; });

  std::vector<bool> kept(tasks.size());
  for (const std::size_t i : order) {
    if ((most_slices -= tasks[i].slices) < 0) break;
    kept[i] = true;
  }
  return kept;
}

}  // namespace collsim::report
