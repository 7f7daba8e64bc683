#include "sim/reduce/notice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace collsim::inline reduce {
namespace {

using namespace std::chrono_literals;

constexpr WorkTime worth_a_notice = 1min;

/// To one digit, which is all that a forecast has.
std::string roughly(WorkTime time) {
  constexpr auto units = std::to_array<std::pair<WorkTime, std::string_view>>(
      {{std::chrono::years(1), "year"}, {24h, "day"}, {1h, "hour"}, {1min, "minute"}, {1s, "second"}});
  const auto& [unit, name] =
      *std::find_if(units.begin(), units.end() - 1, [&](const auto& entry) { return time >= entry.first; });
  const double count = std::max(time / unit, 1.0);
  const double grain = std::pow(10, std::floor(std::log10(count)));
  const double rounded = std::round(count / grain) * grain;
  return fmt::format("{:.0f} {}{}", rounded, name, rounded > 1 ? "s" : "");
}

}  // namespace

std::string notice_of_long_run(const Forecast& forecast, int threads, std::string_view fewer) {
  const WorkTime elapsed = std::max(forecast.total / threads, forecast.longest);
  if (elapsed < worth_a_notice) return "";
  std::string text =
      fmt::format("note: this may take about {} on {} thread{}, or a few times more or less.\n",
                  roughly(elapsed), threads, threads > 1 ? "s" : "");
  if (forecast.with_shortcuts * 2 < forecast.total) {
    text += fmt::format("  Without --exact it would take about {}.\n",
                        roughly(elapsed * (forecast.with_shortcuts / forecast.total)));
  }
  if (!forecast.obstacle.empty()) {
    text += fmt::format("  With {}, the nodes are not all alike, so many or all of them are simulated.\n",
                        forecast.obstacle);
  }
  if (forecast.seeds > 1)
    text += fmt::format("  Each call is simulated {} times, for topology.fabric.seeds.\n", forecast.seeds);
  return text + fmt::format("  Fewer {}nodes, a smaller largest size or -n 1 would shorten it.\n",
                            fewer.empty() ? "" : fmt::format("{}, fewer ", fewer));
}

}  // namespace collsim::inline reduce
