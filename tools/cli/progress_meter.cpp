#include "tools/cli/progress_meter.hpp"

#include <fmt/core.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <ostream>

namespace collsim::cli {

ProgressMeter::ProgressMeter(std::ostream& stream, std::string unit)
    : reporter_([this, &stream, unit = std::move(unit)](const std::stop_token& stop) {
        using std::chrono::seconds;
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any sleeper;
        seconds elapsed(0);
        while (true) {
          const seconds interval = std::clamp(elapsed / 2, seconds(2), seconds(30));
          if (sleeper.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) return;
          elapsed += interval;
          const double gigabytes = static_cast<double>(progress_.lanes) / 1e6;
          stream << fmt::format("{} s: {} of {} {} done, {} million events{}\n", elapsed.count(),
                                progress_.done.load(), progress_.total.load(), unit,
                                progress_.events / 1'000'000,
                                gigabytes < 0.2 ? "" : fmt::format(", in about {:.1f} GB", gigabytes));
        }
      }) {}

}  // namespace collsim::cli
