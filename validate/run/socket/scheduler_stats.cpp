#include "validate/run/socket/scheduler_stats.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <filesystem>
#include <fstream>

namespace collsim::run::net {

SchedulerStats SchedulerStats::now() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  SchedulerStats stats{.preemptions = usage.ru_nivcsw, .sleeps = usage.ru_nvcsw};
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    double running_ns = 0;
    double queued_ns = 0;
    std::ifstream(thread.path() / "schedstat") >> running_ns >> queued_ns;
    stats.running += Time::from_us(running_ns / 1000);
    stats.queued += Time::from_us(queued_ns / 1000);
  }
  return stats;
}

std::string SchedulerStats::describe_since(const SchedulerStats& before, int calls) const {
  const std::string switches = fmt::format("a call: {:.1f} preemptions, {:.1f} sleeps",
                                           static_cast<double>(preemptions - before.preemptions) / calls,
                                           static_cast<double>(sleeps - before.sleeps) / calls);
  if (running == Time()) return switches + "; this kernel keeps no schedstat";
  return fmt::format("{}, {:.0f} us on a core, {:.0f} us waiting for one", switches,
                     (running - before.running).us() / calls, (queued - before.queued).us() / calls);
}

}  // namespace collsim::run::net
