#include "validate/run/load/judge.hpp"

#include <algorithm>
#include <set>

namespace collsim::run {
namespace {

/// The kernel samples its cores 100 times a second or more. While we run too, a shorter count is mostly
/// noise.
constexpr double shortest_window_seconds = 1;

/// A judgement: it passes a machine's usual services, and catches one spinning process on up to 16 cores.
double tolerated_cores(int cores) { return std::max(0.25, 0.05 * cores); }

}  // namespace

LoadJudge::Totals LoadJudge::sum_up(const std::vector<LoadSample>& samples, const std::string& machine) {
  Totals totals;
  std::map<int, LoadSample::Core> cores;
  std::map<std::string, double> own;                     // by process
  std::map<std::string, int> on_gpu;                     // by UUID
  std::map<std::string, std::set<std::string>> holders;  // likewise
  for (const LoadSample& sample : samples) {
    if (sample.machine != machine) continue;
    if (own.empty()) totals = {sample.host, sample.clock};
    own.emplace(sample.process, sample.own);
    cores.insert(sample.cores.begin(), sample.cores.end());
    for (const auto& [uuid, gpu] : sample.gpus) {
      on_gpu[uuid] = std::max(on_gpu[uuid], gpu.processes);
      if (gpu.held) holders[uuid].insert(sample.process);
    }
  }
  totals.cores = static_cast<int>(cores.size());
  for (const auto& [number, core] : cores) {
    totals.others += core.busy;
    totals.stolen += core.stolen;
  }
  for (const auto& [process, seconds] : own) totals.others -= seconds;
  // Process ids cannot tell ours from others: in a container, NVML gives those of the host.
  for (const auto& [uuid, processes] : on_gpu)
    totals.gpu_guests = std::max(totals.gpu_guests, processes - static_cast<int>(holders[uuid].size()));
  return totals;
}

std::vector<logs::Disturbance> LoadJudge::judge(const std::vector<LoadSample>& samples,
                                                logs::Disturbance::When when) {
  using Kind = logs::Disturbance::Kind;
  std::vector<logs::Disturbance> found;
  std::set<std::string> machines;
  for (const LoadSample& sample : samples) {
    if (!machines.insert(sample.machine).second) continue;
    const Totals now = sum_up(samples, sample.machine);
    if (now.gpu_guests > 0) found.push_back({Kind::gpu, when, now.host, static_cast<double>(now.gpu_guests)});
    Totals& last = judged_.emplace(sample.machine, now).first->second;
    const double window = now.clock - last.clock;
    if (window <= (when == logs::Disturbance::When::during ? shortest_window_seconds : 0)) continue;
    for (const auto& [kind, seconds] :
         {std::pair{Kind::cpu, now.others - last.others}, {Kind::steal, now.stolen - last.stolen}}) {
      const double cores = std::min<double>(seconds / window, now.cores);
      if (cores > tolerated_cores(now.cores)) found.push_back({kind, when, now.host, cores, now.cores});
    }
    last = now;
  }
  return found;
}

}  // namespace collsim::run
