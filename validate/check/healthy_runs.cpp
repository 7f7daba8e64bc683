#include "validate/check/healthy_runs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "sim/experiment/caveats.hpp"
#include "sim/experiment/range/unbacked.hpp"
#include "validate/check/range.hpp"
#include "validate/logs/table_row.hpp"

namespace collsim::check {
namespace {

/// Each value by the order in which it first comes: 7, 7, 3, 7 becomes 0, 0, 1, 0.
template <class T>
std::vector<int> pattern_of(const std::vector<T>& values) {
  std::map<T, int> numbers;
  std::vector<int> pattern;
  pattern.reserve(values.size());
  for (const T& value : values) pattern.push_back(numbers.try_emplace(value, numbers.size()).first->second);
  return pattern;
}

/// What matters of where a run's hosts are: their types, and which share a leaf or an NVLink domain.
std::string describe_places(const Roster& roster, const std::vector<HostId>& hosts, bool has_faults) {
  if (roster.fabric() == nullptr) return "";
  const Cluster& cluster = roster.cluster();
  std::vector<int> kinds;
  std::vector<int> leaves;
  std::vector<int> machines;
  for (const HostId host : hosts) {
    const std::optional<int> node = roster.node_of(host);
    if (!node) return roster.names()[host];
    machines.push_back(*node / cluster.nodes_per_machine);
    kinds.push_back(has_faults ? *node : cluster.type_of(machines.back()));
    leaves.push_back(roster.leaf_of(host, 0).value_or(-1));
  }
  return fmt::format("{} {} {}", kinds, pattern_of(leaves), pattern_of(machines));
}

/// What of NCCL's own lines an expectation rests on.
std::string describe_debug_log(const DebugLog& log) {
  std::vector<double> speeds;
  speeds.reserve(log.nics.size());
  for (const LoggedNic& nic : log.nics) speeds.push_back(nic.speed.value_or(Rate()).gigabytes());
  std::set<int> nic_counts;
  for (const auto& host : log.verbs_nics_on_host) nic_counts.insert(host.second);
  const auto number = [](const auto& value) { return value ? static_cast<int>(*value) : -1; };
  return fmt::format(
      "{} {} {} {} {}", log.platform(), speeds, nic_counts,
      nic_counts.size() > 1 ? fmt::format("{}", log.verbs_nics_on_host) : "",
      std::vector<int>{number(log.network), number(log.gdr), number(log.nvls), number(log.ranks),
                       number(log.plan.channels), number(log.plan.nvls_channels), log.multi_node_nvlink,
                       log.hops.p2p > 0, log.hops.shm > 0, log.hops.net > 0, log.hops.net_gdr == log.hops.net,
                       static_cast<int>(log.verbs_nics_on_host.size())});
}

/// Equal for runs that have the same expectation.
std::string shape_of(const logs::TestRun& run) {
  std::string shape =
      fmt::format("{} {} {} {} {} {} {} {} {} {} {} {}", run.program, run.gpus, pattern_of(run.hosts),
                  run.device, run.gpus_per_thread.value_or(0), run.iterations.value_or(0),
                  run.nccl ? to_string(*run.nccl) : "", run.env, run.flags.value('G').value_or(-1),
                  run.flags.value('R').value_or(-1), describe_debug_log(run.log), fmt::ptr(run.wiring.get()));
  for (const logs::TestRow& row : run.rows) {
    shape += fmt::format(" {} {} {} {} {}", row.size.count(), row.count, name(row.type),
                         row.op ? name(*row.op) : "", row.root.value_or(-1));
  }
  // What a log does not state is inferred from its rates and from its file's name.
  if (run.program.empty() || run.hosts.empty()) {
    const logs::TestRow& row = logs::fastest_row(run);
    std::string file = std::filesystem::path(run.where.file).filename().string();
    std::erase_if(file, [](unsigned char c) { return std::isdigit(c) != 0; });
    shape +=
        fmt::format(" {:.3g} {} {}", ratio(row.busbw, row.algbw), row.checked_in_place.value_or(false), file);
  }
  return shape;
}

/// The most that any run used on each host.
std::map<std::string, int> count_gpus(const std::vector<logs::TestRun>& runs) {
  std::map<std::string, int> gpus;
  for (const logs::TestRun& run : runs) {
    std::map<std::string_view, int> ranks;
    for (const std::string& host : run.hosts) gpus[host] = std::max(gpus[host], ++ranks[host]);
  }
  return gpus;
}

/// Where the hosts are placed by their order, the job says which nodes it has.
Value placed(const Value& scenario, const Roster& roster, const std::vector<HostId>& hosts) {
  const Value* job = scenario.find("job");
  if (!roster.is_placed_by_order() || hosts.size() < 2 || (job != nullptr && job->has("placement")))
    return scenario;
  std::vector<int> nodes = hosts;
  if (roster.cluster().nodes_per_machine > 1) std::ranges::sort(nodes);
  return edited(scenario, {{"job.placement", Literal::list(nodes)}});
}

}  // namespace

HealthyRuns::HealthyRuns(const std::vector<logs::TestRun>& runs, Value scenario, Roster& roster,
                         Warnings& warnings)
    : of_run_(runs.size()) {
  const auto is_predictable = [](const logs::TestRun& run) { return logs::obstacle_to(run).empty(); };
  const auto first = std::ranges::find_if(runs, is_predictable);
  if (first != runs.end() && scenario.has("topology")) {
    Warnings given_below;
    roster.place_on(expectation_for(*first, scenario, given_below).healthy.system().cluster());
    // What a dump of the fabric shows is evidence, and does not lower what is expected.
    if (roster.fabric() != nullptr && !roster.fabric()->defects().empty())
      scenario = edited(scenario, {{"topology.fabric.defects", false}});
  }
  const std::map<std::string, int> gpus = count_gpus(runs);
  std::map<std::string, const HealthyRun*> by_shape;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!is_predictable(runs[i])) continue;
    const std::vector<HostId>& hosts = roster.hosts_of(i);
    const int seen = runs[i].hosts.empty() ? 0 : gpus.at(runs[i].hosts.front());
    const HealthyRun*& known = by_shape[fmt::format("{} {} {}", shape_of(runs[i]), seen,
                                                    describe_places(roster, hosts, scenario.has("faults")))];
    if (known == nullptr) {
      HealthyRun& healthy = distinct_.emplace_back(
          HealthyRun{expectation_for(runs[i], placed(scenario, roster, hosts), warnings, seen)});
      for (const logs::TestRow& row : runs[i].rows)
        healthy.calls.push_back(call_of(row, healthy.expectation));
      known = &healthy;
    }
    of_run_[i] = known;
  }
}

Forecast HealthyRuns::forecast() const {
  Forecast sum;
  for (const HealthyRun& run : distinct_)
    sum += forecast_calls(run.expectation.healthy.system(), run.calls, /*exact=*/false);
  return sum;
}

void HealthyRuns::predict(const RunOptions& options, Warnings& warnings) {
  Predictions predictions(options);
  for (HealthyRun& run : distinct_) {
    const Experiment& healthy = run.expectation.healthy;
    const System& system = healthy.system();
    const std::vector<CallResult> results = predictions.of(healthy, run.calls);
    add_caveats(system, results, warnings);
    const CallResult& largest =
        *std::ranges::max_element(results, {}, [](const CallResult& result) { return result.call.size; });
    const Bottleneck& bottleneck = predictions.limit_of(healthy, largest.call);
    run.blank = {.collective = run.expectation.collective,
                 .ranks = system.layout().ranks(),
                 .nodes = system.scenario().nodes(),
                 .machine = system.cluster().name,
                 .platform = std::string(name(platform_of(system))),
                 .scenario = healthy.document(),
                 .assumptions = run.expectation.assumptions,
                 .bottleneck = bottleneck.kind,
                 .bottleneck_name = bottleneck.name,
                 .doubts = run.expectation.doubts};
    const ExpectedRange range(platform_of(system));
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Time predicted = results[i].time();
      const ExpectedRange::Band& band = range.at(run.calls[i].size);
      run.blank.points.push_back({run.calls[i], Time(), predicted, predicted.scaled(band.least),
                                  predicted.scaled(band.most), results[i].choice.algorithm,
                                  results[i].choice.protocol});
    }
    for (const std::string& key : find_unbacked(system, largest))
      run.unbacked.push_back(unbacked(key).reason);
  }
}

}  // namespace collsim::check
