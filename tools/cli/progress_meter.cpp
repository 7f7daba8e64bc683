#include "tools/cli/progress_meter.hpp"

#include <fmt/core.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <ostream>
#include <utility>

#include "sim/reduce/notice.hpp"
#include "tools/cli/batch/team.hpp"
#include "tools/cli/scenario_flags.hpp"

namespace collsim::cli {

ProgressMeter::ProgressMeter(const Invocation& invocation, std::string unit)
    : invocation_(invocation),
      unit_(std::move(unit)),
      reporter_([this](const std::stop_token& stop) { report_until(stop); }) {}

void ProgressMeter::report_until(const std::stop_token& stop) {
  using std::chrono::seconds;
  std::unique_lock lock(mutex_);
  std::condition_variable_any sleeper;
  seconds elapsed(0);
  while (true) {
    const seconds interval = std::clamp(elapsed / 2, seconds(2), seconds(30));
    if (sleeper.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) return;
    elapsed += interval;
    is_long_ = true;
    invocation_.err << std::exchange(held_lines_, "");
    if (!std::exchange(skips_report_, false)) report(elapsed);
  }
}

void ProgressMeter::report(std::chrono::seconds elapsed) {
  if (progress_.total == 0 && progress_.events == 0) return;  // It may be waiting for its input.
  const double gigabytes = static_cast<double>(progress_.lanes) / 1e6;
  invocation_.err << fmt::format("{} s: {} of {} {} done, {} million events{}\n", elapsed.count(),
                                 progress_.done.load(), progress_.total.load(), unit_,
                                 progress_.events / 1'000'000,
                                 gigabytes < 0.2 ? "" : fmt::format(", in about {:.1f} GB", gigabytes));
}

void ProgressMeter::skip_report() {
  const std::scoped_lock lock(mutex_);
  skips_report_ = true;
}

void ProgressMeter::show(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  held_lines_ += line + '\n';
  if (is_long_) invocation_.err << std::exchange(held_lines_, "");
}

RunOptions ProgressMeter::options() {
  const int jobs = job_count(invocation_);
  const int threads = std::min(jobs, invocation_.team->cores()) * invocation_.team->processes();
  const auto announce = [this, threads](const Forecast& forecast, std::string_view fewer) {
    const std::scoped_lock lock(mutex_);
    invocation_.err << notice_of_long_run(forecast, threads, fewer);
  };
  return {{invocation_.has("--exact"), &progress_}, invocation_.has("--plan-only"), jobs, announce};
}

}  // namespace collsim::cli
