#include "sim/study/explain/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "model/base/parallel.hpp"
#include "sim/experiment/caveats.hpp"
#include "sim/experiment/culprit.hpp"
#include "sim/experiment/range/time_range.hpp"
#include "sim/reduce/pipeline/fit_memo.hpp"
#include "sim/reduce/record_call.hpp"
#include "sim/study/bystanders.hpp"
#include "sim/study/explain/changes.hpp"
#include "sim/study/explain/explain_step.hpp"
#include "sim/study/explain/rivals.hpp"
#include "sim/study/gain.hpp"

namespace collsim::inline study {
namespace {

/// If the picks alone took more events, about two seconds' worth, rivals run only at the size in question.
constexpr std::int64_t most_events_for_rivals = 30'000'000;

std::vector<Call> sizes_around(const Scenario& scenario, const Call& focus) {
  std::map<Bytes, Call> by_size{{focus.size, focus}};
  for (const Call& call : scenario.calls) {
    if (call.collective == focus.collective) by_size.emplace(call.size, call);
  }
  std::vector<Call> calls;
  calls.reserve(by_size.size());
  for (const auto& entry : by_size) calls.push_back(entry.second);
  return calls;
}

/// Quarters the size from 8 GiB until the bandwidth has clearly fallen, then closes in.
Knee find_knee(const System& system, const std::vector<CallResult>& known, const RunOptions& options) {
  const int ranks = system.layout().ranks();
  Call call = known.front().call;
  const Bytes grain = has_blocks(call.collective) ? 16_B * ranks : 16_B;
  std::map<Bytes, Rate> rates;
  const auto measure = [&](const std::vector<Bytes>& sizes) {
    std::vector<Bytes> missing;
    std::vector<Call> calls;
    for (const Bytes size : sizes) {
      call.size = std::max(round_down(size, grain), grain);
      const auto same =
          std::ranges::find(known, call.size, [](const CallResult& of) { return of.call.size; });
      if (same != known.end()) {
        rates[size] = bus_bandwidth(*same, ranks);
      } else {
        missing.push_back(size);
        calls.push_back(call);
      }
    }
    const std::vector<CallResult> results = run_calls(system, calls, options);
    for (std::size_t i = 0; i < missing.size(); ++i) rates[missing[i]] = bus_bandwidth(results[i], ranks);
  };
  const auto rate_of = [](const auto& entry) { return entry.second; };
  const auto peak = [&] { return *std::ranges::max_element(rates, {}, rate_of); };
  const auto largest_asked = static_cast<std::uint64_t>(known.back().call.size.count());
  const Bytes largest = std::max(8_GiB, Bytes(static_cast<std::int64_t>(std::bit_floor(largest_asked))));
  for (Bytes size = largest; size >= grain; size = size / 64) {
    measure({size, size / 4, size / 16});
    if (rates.begin()->second < peak().second * 0.7) break;
  }
  const auto [peak_size, peak_rate] = peak();
  const auto reaches = [least = peak_rate * 0.9](const auto& entry) { return entry.second >= least; };
  Knee knee{peak_rate, peak_size, std::ranges::find_if(rates, reaches)->first, largest};
  const auto step_down = [&](Bytes step) {
    measure({knee.size - step});
    if (reaches(*rates.find(knee.size - step))) knee.size -= step;
  };
  step_down(knee.size / 2);
  for (const Bytes step : {knee.size / 4, knee.size / 8}) step_down(step);
  return knee;
}

std::vector<WireRate> find_wire_rates(const Cluster& cluster, const std::vector<LinkLoad>& links) {
  std::map<std::array<int, 4>, WireRate> sums;  // by kind, machine, part and direction
  for (int index = 0; index < std::ssize(links); ++index) {
    const LinkLoad& load = links[index];
    const auto add = [&](std::string_view per, int part, bool outward) {
      const std::array key{static_cast<int>(load.kind), load.machine.value_or(0), part, outward ? 1 : 0};
      WireRate& sum = sums.try_emplace(key, WireRate{load.kind, per}).first->second;
      const auto ports = load.kind == Limit::nic ? cluster.machine_at(key[1]).all<Port>().size() : 0;
      sum = {load.kind,
             per,
             sum.links + 1,
             static_cast<int>(ports),
             sum.rate + load.rate,
             sum.capacity + load.capacity};
    };
    if (load.kind == Limit::nic) {
      add(cluster.nodes_per_machine > 1 ? "domain" : "node", 0, !load.crossing.forward);
    } else if (load.kind == Limit::nvlink) {
      const Machine& machine = cluster.machine_at(load.machine.value());
      const Link& link = machine.links[load.crossing.link];
      if (machine.devices[link.a].is<Gpu>()) add("GPU", link.a, load.crossing.forward);
      if (machine.devices[link.b].is<Gpu>()) add("GPU", link.b, !load.crossing.forward);
    } else {
      add("link", index, true);
    }
  }
  std::vector<WireRate> busiest;
  const auto fill = [](const WireRate& wire) { return ratio(wire.rate, wire.capacity); };
  for (const auto& [key, sum] : sums) {
    if (busiest.empty() || busiest.back().kind != sum.kind) busiest.push_back(sum);
    if (sum.per == "link" ? fill(sum) > fill(busiest.back()) : sum.rate > busiest.back().rate)
      busiest.back() = sum;
  }
  return busiest;
}

/// What limits the call after each change. Most that are tried are not shown, so that is left until now.
void find_next_bottlenecks(Explanation& found, const RunOptions& options) {
  parallel_for(found.changes.size(), options.jobs, [&](std::size_t i) {
    Remedy& change = found.changes[i];
    const Experiment changed = found.experiment.with(change.set);
    find_bottleneck(changed.system(), change.result, options);
    add_range(changed.system(), change.result);  // Again, as a profile's part in it goes by the bottleneck.
  });
}

Forecast forecast_explanation(const Experiment& experiment, const Call& focus, bool exact) {
  const System& system = experiment.system();
  const auto of_focus = [&](const System& job) { return forecast_calls(job, {&focus, 1}, exact); };
  constexpr double runs_of_the_focus = 12;  // for its rivals, its record and the changes that are tried
  Forecast forecast = with_bottlenecks(forecast_calls(system, sizes_around(system.scenario(), focus), exact));
  forecast += forecast_culprits(experiment, of_focus);
  constexpr double settings_that_gain = 3;  // each is timed on the job's other calls
  forecast += forecast_other_calls(system).times(settings_that_gain);
  return forecast += of_focus(system).times(runs_of_the_focus);
}

Call call_to_explain(const Experiment& experiment, const Value& size, Warnings& warnings) {
  const Scenario& scenario = experiment.scenario();
  Call call = experiment.call_at(size);
  if (largest_calls(scenario.calls).size() > 1)
    warnings.add(fmt::format("this explains {}; --collective picks another", name(call.collective)));
  return call;
}

Explanation explain_call(const Experiment& experiment, const ExplainOptions& options, Warnings& warnings) {
  const System& system = experiment.system();
  const Call call = call_to_explain(experiment, options.size, warnings);
  if (options.announce) options.announce(forecast_explanation(experiment, call, options.exact), "sizes");
  std::vector<CallResult> picks = run_calls(system, sizes_around(system.scenario(), call), options);
  find_bottlenecks(system, picks, options);
  add_ranges(system, picks);
  Explanation found{experiment};
  std::int64_t events = 0;
  std::size_t focus = 0;
  for (const CallResult& pick : picks) {
    if (pick.call.size == call.size) focus = found.sizes.size();
    found.sizes.push_back({pick});
    events += pick.timing.value().stats.events;
  }
  found.rivals_at_all_sizes = events <= most_events_for_rivals;
  run_rivals(experiment, found.sizes, focus, found.rivals_at_all_sizes, options);

  std::vector<CallResult> blamed{picks[focus]};
  find_culprits(experiment, blamed, options, warnings);
  add_caveats(system, picks, warnings);
  found.call = {blamed.front(), found.sizes[focus].rivals};
  found.relieved = time_if_relieved(system, found.call.pick, options);
  found.routes = find_routes(system, found.call.pick.choice.algorithm);
  found.record = record_call(system, found.call.pick,
                             options.timeline ? RecordLimits() : RecordLimits{.slices = 0}, options);
  found.wire = find_wire_rates(system.cluster(), found.record.links);
  if (system.layout().ranks() == 1) return found;
  if (!call.moe)
    found.knee =
        find_knee(system, picks, {{.progress = options.progress, .fits = options.fits}, false, options.jobs});
  try_changes(found, options, warnings);
  find_next_bottlenecks(found, options);
  return found;
}

}  // namespace

const Rival* Contest::winner() const {
  const auto time = [](const Rival& rival) { return rival.time.value_or(Time::never()); };
  const auto fastest = std::ranges::min_element(rivals, {}, time);
  const bool clear = fastest != rivals.end() && time(*fastest).scaled(least_gain) < pick.time();
  return clear ? &*fastest : nullptr;
}

double Contest::loss() const {
  const Rival* fastest = winner();
  return fastest != nullptr ? ratio(pick.time(), fastest->time.value()) - 1 : 0;
}

TimeUse use_of(Limit limit) {
  switch (limit) {
    case Limit::launch: return TimeUse::launch;
    case Limit::latency: return TimeUse::latency;
    case Limit::window:
    case Limit::socket_thread:
    case Limit::proxy_thread:
    case Limit::cpu_cores: return TimeUse::waiting;
    default: return TimeUse::transfer;
  }
}

std::variant<Explanation, StepExplanation> explain(const Value& document, const ExplainOptions& given,
                                                   Warnings& warnings) {
  FitMemo fits;
  const ExplainOptions options = with_memo(given, fits);
  const Experiment experiment = Experiment::as_written(document, warnings);
  if (experiment.scenario().startup)
    document.at("startup").fail(
        "`sim explain` takes a collective or a workload; `sim run` shows the phases of start-up");
  if (experiment.scenario().workload) return explain_step(experiment, options, warnings);
  return explain_call(experiment, options, warnings);
}

}  // namespace collsim::inline study
