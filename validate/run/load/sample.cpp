#include "validate/run/load/sample.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <thread>

#include "model/base/integer_text.hpp"
#include "validate/run/host.hpp"
#include "validate/run/load/gpu_processes.hpp"

namespace collsim::run {
namespace {

double own_core_seconds() {
  double seconds = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& part : {usage.ru_utime, usage.ru_stime})
      seconds += static_cast<double>(part.tv_sec) + static_cast<double>(part.tv_usec) / 1e6;
  }
  return seconds;
}

LoadSample::Gpu look_at(const WatchedGpu& gpu) {
  const auto count = [&] { return std::max(0, count_gpu_processes(gpu.uuid) - (gpu.under_mps ? 1 : 0)); };
  const int first = count();
  if (first <= (gpu.held ? 1 : 0)) return {first, gpu.held};
  // A process of ours that has just ended may still be listed.
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  return {std::min(first, count()), gpu.held};
}

}  // namespace

std::map<int, LoadSample::Core> read_core_times(std::istream& stat, const std::vector<int>& cores,
                                                double tick) {
  std::map<int, LoadSample::Core> times;
  for (std::string line; std::getline(stat, line) && line.starts_with("cpu");) {
    std::istringstream words(line);
    std::string name;
    std::array<double, 8> ticks{};  // user, nice, system, idle, iowait, irq, softirq, steal
    words >> name;
    for (double& count : ticks) words >> count;
    const std::optional<int> core = parse_integer<int>(name.substr(3));
    if (core && std::ranges::count(cores, *core) > 0)
      times[*core] = {(ticks[0] + ticks[1] + ticks[2]) * tick, ticks[7] * tick};
  }
  return times;
}

LoadSample LoadSample::take(const std::vector<int>& cores, const std::vector<WatchedGpu>& gpus) {
  std::error_code unknown;
  const std::string pid_space = std::filesystem::read_symlink("/proc/self/ns/pid", unknown);
  LoadSample sample{machine_id(), host_name(), fmt::format("{}{}", pid_space, getpid())};
  sample.clock = std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  sample.own = own_core_seconds();
  std::ifstream stat("/proc/stat");
  sample.cores = read_core_times(stat, cores, 1.0 / static_cast<double>(sysconf(_SC_CLK_TCK)));
  for (const WatchedGpu& gpu : gpus) sample.gpus[gpu.uuid] = look_at(gpu);
  return sample;
}

std::string LoadSample::text() const {
  std::ostringstream words;
  words << std::quoted(machine) << std::quoted(host) << std::quoted(process)
        << fmt::format("{:.3f} {:.3f} {}", clock, own, cores.size());
  for (const auto& [number, core] : cores)
    words << fmt::format(" {} {:.2f} {:.2f}", number, core.busy, core.stolen);
  for (const auto& [uuid, gpu] : gpus) words << fmt::format(" {} {} {:d}", uuid, gpu.processes, gpu.held);
  return words.str();
}

LoadSample LoadSample::from_text(const std::string& text) {
  LoadSample sample;
  std::istringstream words(text);
  int count = 0;
  words >> std::quoted(sample.machine) >> std::quoted(sample.host) >> std::quoted(sample.process) >>
      sample.clock >> sample.own >> count;
  for (int number = 0; count > 0 && words >> number; --count)
    words >> sample.cores[number].busy >> sample.cores[number].stolen;
  for (std::string uuid; words >> uuid;) words >> sample.gpus[uuid].processes >> sample.gpus[uuid].held;
  return sample;
}

}  // namespace collsim::run
