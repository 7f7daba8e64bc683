#include "validate/check/trace/traced_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <map>
#include <tuple>

#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "validate/check/diagnosis.hpp"
#include "validate/check/verdict.hpp"
#include "validate/logs/statistics.hpp"

namespace collsim::check {
namespace {

/// The kinds of one collective on one group, by size.
using KindsOfRun = std::vector<PredictedKind*>;

/// A stray call, such as the first on its communicator, makes nothing notable.
Time weight_of(const CheckedKind& kind) {
  return kind.point.comparable ? kind.total() : kind.point.predicted * kind.count;
}

Time weight_of(const KindsOfRun& kinds) {
  Time sum;
  for (const PredictedKind* kind : kinds) sum += weight_of(kind->checked);
  return sum;
}

/// The weightiest first.
std::vector<KindsOfRun> find_notable_runs(std::vector<PredictedKind>& kinds) {
  constexpr double notable_share = 0.02;
  std::map<std::tuple<int, Collective, bool>, KindsOfRun> by_test;
  Time total;
  for (PredictedKind& kind : kinds) {
    by_test[{kind.group, kind.checked.point.call.collective, kind.checked.is_send}].push_back(&kind);
    total += weight_of(kind.checked);
  }
  std::vector<KindsOfRun> runs;
  for (auto& entry : by_test) {
    std::ranges::stable_sort(entry.second, {},
                             [](const PredictedKind* kind) { return kind->checked.point.call.size; });
    runs.push_back(std::move(entry.second));
  }
  std::ranges::stable_sort(runs, std::greater(), [](const KindsOfRun& run) { return weight_of(run); });
  while (runs.size() > 1 && weight_of(runs.back()) < total.scaled(notable_share)) runs.pop_back();
  return runs;
}

/// The verdict rests on the kinds that take most of the run's time, as that of a log does on its largest
/// sizes.
void judge_traced(const KindsOfRun& kinds, CheckedRun& run) {
  constexpr int lightest_judged = 8;  // as a fraction of the weightiest
  const PredictedKind* weightiest = *std::ranges::max_element(
      kinds, {}, [](const PredictedKind* kind) { return weight_of(kind->checked); });
  std::map<Verdict, Time> votes;
  KindsOfRun weighty;
  for (PredictedKind* kind : kinds) {
    if (weight_of(kind->checked) * lightest_judged < weight_of(weightiest->checked)) continue;
    weighty.push_back(kind);
    votes[kind->checked.point.standing()] += weight_of(kind->checked);
  }
  run.verdict = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  std::erase_if(weighty,
                [&](const PredictedKind* kind) { return kind->checked.point.standing() != run.verdict; });
  const auto median = [&](Time CheckedPoint::*time) {
    std::vector<double> ratios;
    for (const PredictedKind* kind : weighty)
      ratios.push_back(ratio(kind->checked.point.*time, kind->checked.point.predicted));
    return logs::median_of(std::move(ratios));
  };
  run.slowdown = median(&CheckedPoint::measured);
  if (run.verdict == Verdict::unknown) {
    run.summary = weighty.back()->why_unknown;
    return;
  }
  for (PredictedKind* kind : weighty) kind->checked.point.judged = true;
  const bool had_company = std::ranges::any_of(
      weighty, [](const PredictedKind* kind) { return kind->checked.company != Company::none; });
  run.summary = fmt::format(
      "{} a call takes {:.2f} times as long as predicted, and most healthy ones take {:.2f} to {:.2f}{}",
      describe_span(weighty.front()->checked.point.call.size, weighty.back()->checked.point.call.size),
      run.slowdown, median(&CheckedPoint::fastest), median(&CheckedPoint::slowest),
      had_company ? " beside other work" : "");
  if (run.verdict == Verdict::slow && had_company)
    run.doubts.emplace_back(
        "other work may have run beside these calls, so a cause may be milder than it seems");
}

CheckedRun traced_run(const TracedJob& job, const KindsOfRun& kinds) {
  const PredictedKind& largest = *kinds.back();
  const Collective collective = largest.checked.point.call.collective;
  const Bottleneck& bottleneck = bottleneck_of(largest.result);
  CheckedRun run{.where = {job.recording().ranks.front().file},
                 .collective = collective,
                 .ranks = largest.checked.ranks,
                 .nodes = static_cast<int>(job.footprint_of(largest.group).nodes.size()),
                 .machine = job.healthy().scenario().cluster.name,
                 .platform = std::string(name(largest.platform)),
                 .scenario = job.test_of(largest.group, collective),
                 .bottleneck = bottleneck.kind,
                 .bottleneck_name = bottleneck.name};
  judge_traced(kinds, run);
  for (const PredictedKind* kind : kinds) {
    if (kind->checked.timed > 0) run.points.push_back(kind->checked.point);
  }
  if (run.verdict != Verdict::slow) return run;
  for (const PredictedKind* kind : kinds) {
    if (kind->checked.point.judged && kind->slow_at && run.notes.empty())
      run.notes.push_back(
          fmt::format("most communicators of group {} are not slow; these are the times of rank {}'s",
                      quote(kind->checked.group), kind->slow_at.value()));
  }
  if (run.nodes > 1 && job.is_network_assumed())
    run.doubts.emplace_back(
        "the network is assumed, and one built with fewer or slower NICs is slow by design");
  if (largest.platform == PlatformKind::tcp && !job.healthy().document().has("calibration"))
    run.doubts.emplace_back(
        "TCP's speed depends on the hosts' CPUs and kernels; `sim calibrate` fits it to yours");
  if (largest.platform == PlatformKind::pcie)
    run.doubts.emplace_back("the model is weak where GPUs talk over PCIe, as such hosts differ widely");
  return run;
}

/// A run as a diagnosis can use it: on its communicator alone, and with its largest judged size as its last.
struct Hearing {
  std::size_t index;  // of the run
  Expectation expectation;
  CheckedRun run;
  std::vector<std::size_t> points;  // the places of its points among the whole run's
};

/// None if the communicator by itself is not predicted as it is in the job, among the others of its group.
std::optional<Hearing> hearing_of(const TracedJob& job, const CheckedRun& run, std::size_t index,
                                  const RunOptions& options) {
  constexpr double tolerance = 0.1;
  if (run.scenario.is_null()) return std::nullopt;
  Warnings given_before;
  Hearing hearing{index,
                  {.collective = run.collective.value(),
                   .healthy = Experiment(run.scenario, given_before, Scope::one_communicator),
                   .network_assumed = run.nodes > 1 && job.is_network_assumed(),
                   .source = "trace"},
                  run};
  hearing.run.points.clear();
  for (std::size_t i = 0; i < run.points.size(); ++i) {
    if (run.points[i].comparable) hearing.points.push_back(i);
  }
  while (!run.points[hearing.points.back()].judged) hearing.points.pop_back();
  const CheckedPoint& largest = run.points[hearing.points.back()];
  std::erase_if(hearing.points, [&](std::size_t i) {
    return !run.points[i].judged && run.points[i].call.size == largest.call.size;
  });
  for (const std::size_t i : hearing.points) hearing.run.points.push_back(run.points[i]);
  const Time by_itself = hearing.expectation.healthy.predict_call(largest.call, options).time();
  if (std::abs(ratio(by_itself, largest.predicted) - 1) > tolerance) return std::nullopt;
  return hearing;
}

void add_traced_causes(const TracedJob& job, const std::vector<KindsOfRun>& kinds, const RunOptions& options,
                       std::vector<CheckedRun>& runs) {
  std::deque<Hearing> hearings;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    // One that is normal only with an allowance cannot speak against a fault.
    const bool speaks_for_health =
        runs[i].verdict == Verdict::normal && std::ranges::all_of(kinds[i], [](const PredictedKind* kind) {
          return !kind->checked.point.judged || kind->checked.company == Company::none;
        });
    if (runs[i].verdict != Verdict::slow && !speaks_for_health) continue;
    if (std::optional<Hearing> hearing = hearing_of(job, runs[i], i, options)) {
      hearings.push_back(*std::move(hearing));
    } else if (runs[i].verdict == Verdict::slow) {
      runs[i].notes.emplace_back(
          "no cause is sought, as no test of one communicator reproduces these calls; check the log of the "
          "next test");
    }
  }
  std::vector<Witness> witnesses;
  witnesses.reserve(hearings.size());
  for (Hearing& hearing : hearings) witnesses.push_back({&hearing.expectation, &hearing.run});
  diagnose(witnesses, FaultSite::anywhere, options);
  for (Hearing& hearing : hearings) {
    CheckedRun& run = runs[hearing.index];
    hearing.run.points = run.points;
    run = std::move(hearing.run);
    for (Cause& cause : run.causes) {
      std::vector<std::optional<Time>> curve(run.points.size());
      for (std::size_t i = 0; i < hearing.points.size(); ++i) curve[hearing.points[i]] = cause.curve[i];
      cause.curve = std::move(curve);
    }
  }
}

void add_next_test(const TracedJob& job, const KindsOfRun& kinds, const CheckedRun& run,
                   std::vector<NextTest>& tests) {
  const auto bytes_of = [](const PredictedKind* kind) {
    return static_cast<std::uint64_t>(std::max(kind->checked.point.call.size, 8_B).count());
  };
  const NextTest test{
      .order = {.collective = run.collective.value(),
                .gpus_per_node = static_cast<int>(job.footprint_of(kinds.back()->group).gpus.size()),
                .least = Bytes(static_cast<std::int64_t>(std::bit_floor(bytes_of(kinds.front())))),
                .most = Bytes(static_cast<std::int64_t>(std::bit_ceil(bytes_of(kinds.back()))))},
      .reason = fmt::format("times the {} of group {} by itself", name(run.collective.value()),
                            quote(kinds.back()->checked.group)),
      .nodes = run.nodes};
  const auto is_same = [&](const NextTest& other) {
    return other.order == test.order && other.nodes == test.nodes;
  };
  if (std::ranges::none_of(tests, is_same)) tests.push_back(test);
}

}  // namespace

void add_traced_runs(const TracedJob& job, std::vector<PredictedKind>& kinds, const CheckOptions& options,
                     Findings& findings) {
  const std::vector<KindsOfRun> notable = find_notable_runs(kinds);
  for (const KindsOfRun& of_run : notable) {
    for (PredictedKind* kind : of_run) kind->checked.run = findings.runs.size();
    const CheckedRun& run = findings.runs.emplace_back(traced_run(job, of_run));
    if (run.verdict == Verdict::slow || run.verdict == Verdict::unknown)
      add_next_test(job, of_run, run, findings.next_tests);
  }
  // The job's own variables make it the same test.
  for (NextTest& test : findings.next_tests) {
    for (const auto& [variable, value] : job.healthy().variables()) test.order.env[variable] = value;
  }
  if (!options.verdict_only && findings.count(Verdict::slow) > 0)
    add_traced_causes(job, notable, options, findings.runs);
}

}  // namespace collsim::check
