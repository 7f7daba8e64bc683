#include "validate/check/fleet/fleet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "model/hardware/wording.hpp"
#include "validate/check/fleet/peers.hpp"
#include "validate/logs/statistics.hpp"

namespace collsim::check {
namespace {

constexpr double weight_of_failure = 30;
/// Of a run with no peer, which the model alone calls slow. The model's error repeats from run to run, and
/// its range is too wide to clear a part.
constexpr double weight_of_model = 1.5;

/// Those that change a run, and are not about its log or one host's devices.
std::map<std::string, std::string> settings_of(const logs::TestRun& run) {
  std::map<std::string, std::string> settings = run.env;
  std::erase_if(settings, [](const auto& variable) {
    const std::string& name = variable.first;
    return name.starts_with("NCCL_DEBUG") || name.ends_with("_FILE") || name == "NCCL_COMM_ID" ||
           name == "NCCL_HOSTID";
  });
  return settings;
}

bool has_times(const CheckedRun& run) { return !run.points.empty() && run.verdict != Verdict::failed; }

/// "alltoall on 2 x 8 GPUs".
std::string describe_test(const logs::TestRun& log, const CheckedRun& run) {
  std::string text = run.collective ? std::string(name(*run.collective)) : "an unnamed test";
  if (const auto forced = log.env.find("NCCL_ALGO"); forced != log.env.end())
    text = fmt::format("{} {}", forced->second, text);
  if (run.nodes == 0) return text;
  return fmt::format("{} on {} x {}", text, run.nodes, count_of(run.ranks / run.nodes, "GPU"));
}

/// The largest test that agrees with what is known of a failed run. Before its first row, its list of ranks
/// may have been cut short.
Test* test_of_failure(const Fleet& fleet, std::size_t failed, std::span<Test> tests) {
  const logs::TestRun& log = fleet.logs[failed];
  const CheckedRun& run = fleet.runs[failed];
  const int ranks = log.rows.empty() ? log.launched_ranks : run.ranks;
  const std::size_t hosts = fleet.hosts_of(failed).size();
  const auto agreement = [&](const Test& test) {
    const CheckedRun& other = fleet.runs[test.runs.front()];
    const std::size_t its_hosts = fleet.hosts_of(test.runs.front()).size();
    const bool is_possible = (!run.collective || run.collective == other.collective) &&
                             (ranks > 0 ? ranks == other.ranks && hosts == its_hosts
                                        : run.ranks <= other.ranks && hosts <= its_hosts) &&
                             (log.device == 0 || other.ranks == other.nodes);
    return std::tuple(is_possible, hosts == its_hosts, run.ranks == other.ranks, test.runs.size());
  };
  const auto best = std::ranges::max_element(tests, {}, agreement);
  return best != tests.end() && std::get<0>(agreement(*best)) ? &*best : nullptr;
}

void sort_into_tests(Fleet& fleet) {
  std::map<std::string, std::size_t> known;
  const auto add = [&](std::size_t run, const std::string& key) {
    const auto [entry, is_new] = known.try_emplace(key, fleet.tests.size());
    if (is_new) fleet.tests.push_back({.summary = {describe_test(fleet.logs[run], fleet.runs[run])}});
    fleet.observations[run].test = entry->second;
    fleet.tests[entry->second].runs.push_back(run);
  };
  std::map<const HealthyRun*, Exposure> exposures;
  std::map<int, Exposure> of_device;  // in a run on one GPU of each host
  for (std::size_t i = 0; i < fleet.runs.size(); ++i) {
    const CheckedRun& run = fleet.runs[i];
    if (!has_times(run)) continue;
    const HealthyRun* healthy = fleet.healthy.of(i);
    if (!exposures.contains(healthy)) exposures.emplace(healthy, exposure_of(*healthy));
    fleet.observations[i].exposure = exposures.at(healthy);
    if (exposures.at(healthy).gpus == 1) of_device[fleet.logs[i].device] = exposures.at(healthy);
    std::map<std::string, std::string> settings = settings_of(fleet.logs[i]);
    settings.erase("NCCL_IB_HCA");  // Rails are each other's peers.
    add(i, fmt::format("{} {} {} {} {}", describe_test(fleet.logs[i], run), run.machine, settings,
                       std::ranges::max(fleet.logs[i].rows, {}, &logs::TestRow::size).size.count(),
                       fleet.logs[i].flags.describe()));
  }

  const std::size_t timed = fleet.tests.size();
  for (std::size_t i = 0; i < fleet.runs.size(); ++i) {
    if (has_times(fleet.runs[i])) continue;
    Test* like = fleet.runs[i].verdict == Verdict::failed
                     ? test_of_failure(fleet, i, std::span(fleet.tests).first(timed))
                     : nullptr;
    if (like == nullptr) {
      add(i, describe_test(fleet.logs[i], fleet.runs[i]));
      continue;
    }
    Observation& observation = fleet.observations[i] = fleet.observations[like->runs.front()];
    if (observation.exposure.gpus == 1) observation.exposure = of_device[fleet.logs[i].device];
    like->runs.push_back(i);
  }
}

/// log(measured / predicted) at each of a run's sizes in a span.
std::vector<double> excesses(const CheckedRun& run, Bytes least, Bytes most) {
  std::vector<double> found;
  for (const CheckedPoint& point : run.points) {
    if (point.call.size >= least && point.call.size <= most)
      found.push_back(std::log(ratio(point.measured, point.predicted)));
  }
  return found;
}

/// At its largest sizes, whichever sizes its verdict rests on.
double excess_of(const CheckedRun& run) {
  const Bytes largest =
      std::ranges::max(run.points, {}, [](const CheckedPoint& point) { return point.call.size; }).call.size;
  return logs::median_of(excesses(run, largest / 9, largest));
}

/// The same at small sizes, if it has enough of them for that to be steady.
std::optional<double> latency_of(const CheckedRun& run) {
  constexpr std::size_t least_sizes = 3;
  const std::vector<double> small = excesses(run, Bytes(), 512_KiB);
  return small.size() < least_sizes ? std::nullopt : std::optional(logs::median_of(small));
}

/// Some faults slow only small calls. Those stray far in healthy runs too, so only a long lag counts.
void compare_latencies(Fleet& fleet, const std::vector<std::size_t>& runs) {
  const double least_lag = std::log(1.5);
  std::vector<double> latencies;
  for (const std::size_t run : runs) {
    if (const std::optional<double> latency = latency_of(fleet.runs[run])) latencies.push_back(*latency);
  }
  if (latencies.size() < 2) return;
  const Peers peers(latencies);
  for (const std::size_t run : runs) {
    const std::optional<double> latency = latency_of(fleet.runs[run]);
    Observation& observation = fleet.observations[run];
    if (!latency || *latency - peers.level() < least_lag || observation.is_bad()) continue;
    observation.lag = *latency - peers.level();
    observation.weight = std::max(observation.weight, peers.weight_of(*latency));
    observation.at_small_sizes = true;
  }
}

void compare_runs(Fleet& fleet, Test& test) {
  const auto time_of = [&](std::size_t run) { return excess_of(fleet.runs[run]); };
  std::vector<std::size_t> timed;
  std::vector<double> times;
  test.summary.runs = static_cast<int>(test.runs.size());
  for (const std::size_t run : test.runs) {
    if (fleet.runs[run].verdict == Verdict::failed) {
      fleet.observations[run].weight = weight_of_failure;
      ++test.summary.failed;
    } else if (has_times(fleet.runs[run])) {
      times.push_back(time_of(timed.emplace_back(run)));
    }
  }
  if (timed.empty()) return;
  const Peers peers(times);
  test.summary.noise = peers.noise();
  test.summary.typical =
      std::ranges::min(timed, {}, [&](std::size_t run) { return std::abs(time_of(run) - peers.level()); });
  for (const std::size_t run : timed) {
    Observation& observation = fleet.observations[run];
    if (timed.size() == 1) {
      observation.weight = fleet.runs[run].verdict == Verdict::slow ? weight_of_model : 0;
      continue;
    }
    observation.lag = time_of(run) - peers.level();
    observation.weight = peers.weight_of(time_of(run));
  }
  compare_latencies(fleet, timed);
  test.summary.lagging = static_cast<int>(
      std::ranges::count_if(timed, [&](std::size_t run) { return fleet.observations[run].is_bad(); }));
}

}  // namespace

Fleet::Fleet(const std::vector<logs::TestRun>& of_logs, const std::vector<CheckedRun>& checked,
             const HealthyRuns& expected, const Roster& hosts)
    : logs(of_logs), runs(checked), healthy(expected), roster(hosts), observations(checked.size()) {
  sort_into_tests(*this);
  for (Test& test : tests) compare_runs(*this, test);
  const auto machine_of = [&](const Test& test) { return runs[test.runs.front()].machine; };
  const auto is_other = [&](const Test& test) {
    return !machine_of(test).empty() && machine_of(test) != machine_of(tests[0]);
  };
  if (std::ranges::any_of(tests, is_other)) {
    for (Test& test : tests) test.summary.name += machine_of(test).empty() ? "" : " of " + machine_of(test);
  }
  for (const Observation& observation : observations) {
    gpus_of_node = std::max(gpus_of_node, observation.exposure.gpus_of_node);
    rails_of_node = std::max(rails_of_node, observation.exposure.rails_of_node);
    if (!observation.exposure.nic.empty()) nics.emplace(observation.exposure.nic, observation.exposure.rails);
  }
  // A launcher may have given a lone rank any GPU as its first, so one name tells no NIC from another.
  if (nics.size() == 1 && rails_of_node > 1) nics.clear();
}

TestOrder order_of(const Fleet& fleet, std::size_t run) {
  const std::size_t like = fleet.tests[fleet.observations[run].test].summary.typical.value_or(run);
  const logs::TestRun& log = fleet.logs[like];
  const CheckedRun& checked = fleet.runs[like];
  TestOrder order{.collective = checked.collective.value_or(Collective::all_reduce),
                  .gpus_per_node = checked.nodes > 0 ? checked.ranks / checked.nodes : 1,
                  .env = settings_of(fleet.logs[fleet.logs[run].rows.empty() ? like : run])};
  if (order.gpus_per_node == 1) order.devices = {fleet.logs[run].device};
  if (log.rows.empty()) return order;
  // nccl-tests rounds a size down to whole blocks.
  const auto asked = [](const logs::TestRow& row) {
    return 1_B * static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(row.size.count())));
  };
  order.least = asked(std::ranges::min(log.rows, {}, &logs::TestRow::size));
  order.most = asked(std::ranges::max(log.rows, {}, &logs::TestRow::size));
  if (log.rows.size() > 1)
    order.factor = std::max(2, static_cast<int>(asked(log.rows[1]) / asked(log.rows[0])));
  return order;
}

}  // namespace collsim::check
