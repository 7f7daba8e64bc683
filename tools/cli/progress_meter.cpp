#include "tools/cli/progress_meter.hpp"

#include <fmt/core.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <ostream>

#include "sim/reduce/notice.hpp"
#include "tools/cli/batch/team.hpp"
#include "tools/cli/scenario_flags.hpp"

namespace collsim::cli {

ProgressMeter::ProgressMeter(const Invocation& invocation, std::string unit)
    : invocation_(invocation), reporter_([this, unit = std::move(unit)](const std::stop_token& stop) {
        using std::chrono::seconds;
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any sleeper;
        seconds elapsed(0);
        while (true) {
          const seconds interval = std::clamp(elapsed / 2, seconds(2), seconds(30));
          if (sleeper.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) return;
          elapsed += interval;
          if (progress_.total == 0 && progress_.events == 0) continue;  // It may be waiting for its input.
          const double gigabytes = static_cast<double>(progress_.lanes) / 1e6;
          invocation_.err << fmt::format(
              "{} s: {} of {} {} done, {} million events{}\n", elapsed.count(), progress_.done.load(),
              progress_.total.load(), unit, progress_.events / 1'000'000,
              gigabytes < 0.2 ? "" : fmt::format(", in about {:.1f} GB", gigabytes));
        }
      }) {}

RunOptions ProgressMeter::options() {
  const int jobs = job_count(invocation_);
  const int threads = std::min(jobs, invocation_.team->cores()) * invocation_.team->processes();
  const auto announce = [&err = invocation_.err, threads](const Forecast& forecast, std::string_view fewer) {
    err << notice_of_long_run(forecast, threads, fewer);
  };
  return {{invocation_.has("--exact"), &progress_}, invocation_.has("--plan-only"), jobs, announce};
}

}  // namespace collsim::cli
