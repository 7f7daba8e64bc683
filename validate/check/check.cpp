#include "validate/check/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <tuple>

#include "model/base/unit_text.hpp"
#include "model/hardware/wording.hpp"
#include "sim/experiment/caveats.hpp"
#include "sim/experiment/range/unbacked.hpp"
#include "sim/reduce/pipeline/fit_memo.hpp"
#include "validate/check/diagnosis.hpp"
#include "validate/check/predictions.hpp"
#include "validate/check/range.hpp"
#include "validate/check/verdict.hpp"
#include "validate/logs/load.hpp"

namespace collsim::check {
namespace {

std::vector<logs::TestRun> read_logs(const Value& paths, Warnings& warnings) {
  std::vector<logs::TestRun> runs;
  for (const Value& path : paths.items()) {
    const logs::MeasuredFile file = logs::load_measured_file(path.as_text(), path.where(), warnings);
    if (file.runs.empty()) {
      throw InputError({file.path}, fmt::format("found a file {}, expected the output of nccl-tests",
                                                file.validation ? "from `sim validate`" : "of sweeps"));
    }
    runs.insert(runs.end(), file.runs.begin(), file.runs.end());
  }
  return runs;
}

/// A script that starts nccl-tests once for each size makes one sweep.
std::vector<logs::TestRun> joined_sweeps(const std::vector<logs::TestRun>& runs) {
  const auto job = [](const logs::TestRun& run) {
    const logs::TestRow& row = run.rows.back();
    return std::tuple(run.where.file, run.program, run.hosts, run.gpus_per_thread, run.env, run.unusual,
                      run.flags, row.type, row.op, row.root,
                      row.count > 0 ? row.size.count() / row.count : 0);
  };
  std::vector<logs::TestRun> sweeps;
  bool open = false;
  for (const logs::TestRun& run : runs) {
    const bool single = run.rows.size() == 1 && run.failure.empty();
    if (open && single && job(run) == job(sweeps.back()) &&
        run.rows[0].size > sweeps.back().rows.back().size) {
      sweeps.back().rows.push_back(run.rows[0]);
    } else {
      sweeps.push_back(run);
    }
    open = single;
  }
  return sweeps;
}

void add_doubts(const logs::TestRun& test, const Expectation& expectation, const ExpectedRange& range,
                CheckedRun& run) {
  const PlatformKind platform = platform_of(expectation.healthy.system());
  if (platform == PlatformKind::pcie) {
    run.doubts.emplace_back("the model is weak where GPUs talk over PCIe, as such hosts differ widely");
    if (expectation.machine_is_preset)
      run.doubts.back() += "; NCCL_TOPO_DUMP_FILE=topo.xml and --topology topo.xml give it the real wiring";
  }
  if (run.verdict == Verdict::slow && !run.slow_in_part && range.slow_sweeps > 0 &&
      run.slowdown <= range.worst) {
    run.doubts.push_back(
        fmt::format("of {} published sweeps of this kind with no known fault, {} would be called slow too, "
                    "at up to {:.1f} times the predicted time",
                    range.sweeps, range.slow_sweeps, range.worst));
  }
  if (platform == PlatformKind::tcp && expectation.healthy.document().find("calibration") == nullptr)
    run.doubts.emplace_back(
        "TCP's speed depends on the hosts' CPUs and kernels; `sim calibrate` fits it to yours");
  if (test.nccl && *test.nccl < Version{2, 12, 0})
    run.doubts.push_back(
        fmt::format("NCCL {} is older than any release that the model knows", to_string(*test.nccl)));
  if (run.verdict == Verdict::slow && expectation.network_assumed)
    run.doubts.emplace_back(
        "the network is assumed, and one built with fewer or slower NICs is slow by design");
}

void add_notes(CheckedRun& run) {
  std::set<Bytes> lagging;
  for (const CheckedPoint& point : run.points) {
    constexpr double notable = 1.25;  // One size in ten is past the range in healthy runs too.
    if (point.measured > point.slowest.scaled(notable)) lagging.insert(point.call.size);
  }
  if (run.verdict != Verdict::slow && !lagging.empty()) {
    run.notes.push_back(
        fmt::format("{} {} {} well past the range; that is often NCCL's choice of algorithm, or busy CPUs",
                    count_of(static_cast<int>(lagging.size()), "size"),
                    describe_span(*lagging.begin(), *lagging.rbegin()), lagging.size() == 1 ? "is" : "are"));
  }
  if (run.slow_in_part) {
    run.notes.emplace_back(
        "no cause is sought, as each suspect would slow the largest sizes in both halves. Run it again: if "
        "the same rows are slow, look at NCCL_ALGO, NCCL_PROTO and any tuner plugin; if others are, at other "
        "jobs and flapping links");
  }
  if (run.verdict == Verdict::fast) {
    run.notes.emplace_back(
        "the hardware may be better than assumed, as with faster NICs or NVLink bridges; the run may have "
        "used -R, which its header does not show (job.buffers); or the prediction is too slow");
  }
  if (run.verdict == Verdict::normal &&
      (run.bottleneck == Limit::proxy_thread || run.bottleneck == Limit::tcp_flow ||
       run.bottleneck == Limit::socket_thread))
    run.notes.emplace_back("this is normal for these settings, and `sim tune` may find faster ones");
}

void note_clues(const Expectation& expectation, CheckedRun& run) {
  for (const auto& [suspect, clue] : expectation.clues.shown) {
    if (std::ranges::count(run.causes, suspect.name, &Cause::cause) == 0)
      run.notes.push_back(fmt::format("the log shows {}; the expected times are without that", clue.detail));
  }
}

/// For a run with nothing to set beside a prediction.
CheckedRun without_points(const logs::TestRun& test, const std::string& obstacle) {
  const std::set<std::string> hosts(test.hosts.begin(), test.hosts.end());
  return {.where = test.where,
          .collective = logs::named_collective(test.program),
          .ranks = static_cast<int>(test.hosts.size()),
          .nodes = static_cast<int>(hosts.size()),
          .verdict = test.failure.empty() ? Verdict::unknown : Verdict::failed,
          .summary = test.failure.empty() ? obstacle : test.failure};
}

std::vector<Call> calls_of(const logs::TestRun& test, const Expectation& expectation) {
  std::vector<Call> calls;
  calls.reserve(test.rows.size());
  for (const logs::TestRow& row : test.rows) calls.push_back(call_of(row, expectation));
  return calls;
}

/// The work of all the verdicts. Runs of one shape are taken to share their predictions, as a fleet's do.
Forecast forecast_verdicts(const std::vector<logs::TestRun>& runs, const Value& scenario) {
  const auto shape = [](const logs::TestRun& run) {
    return std::tuple(run.program, run.gpus, run.hosts.size(), run.rows.size(), run.env);
  };
  std::set<decltype(shape(runs.front()))> seen;
  Forecast sum;
  for (const logs::TestRun& run : runs) {
    if (!logs::obstacle_to(run).empty() || !seen.insert(shape(run)).second) continue;
    Warnings given_by_the_check;
    const Expectation expectation = expectation_for(run, scenario, given_by_the_check);
    sum += forecast_calls(expectation.healthy.system(), calls_of(run, expectation), /*exact=*/false);
  }
  return sum;
}

CheckedRun check_run(const logs::TestRun& test, const Expectation& expectation, Predictions& predictions,
                     Warnings& warnings) {
  const System& system = expectation.healthy.system();
  const PlatformKind platform = platform_of(system);
  CheckedRun run{.where = test.where,
                 .collective = expectation.collective,
                 .ranks = system.layout().ranks(),
                 .nodes = system.scenario().nodes(),
                 .machine = system.cluster().name,
                 .platform = std::string(name(platform)),
                 .scenario = expectation.healthy.document(),
                 .assumptions = expectation.assumptions,
                 .doubts = expectation.doubts};
  const std::vector<Call> calls = calls_of(test, expectation);
  const std::vector<CallResult> results = predictions.of(expectation.healthy, calls);
  add_caveats(system, results, warnings);

  const ExpectedRange range(platform);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const Time predicted = results[i].timing.value().time;
    const ExpectedRange::Band& band = range.at(calls[i].size);
    run.points.push_back({calls[i], test.rows[i].time, predicted, predicted.scaled(band.least),
                          predicted.scaled(band.most), results[i].choice.algorithm,
                          results[i].choice.protocol, false, test.rows[i].wrong, test.rows[i].in_place});
  }
  const CallResult& largest =
      *std::ranges::max_element(results, {}, [](const CallResult& result) { return result.call.size; });
  const Bottleneck& bottleneck = predictions.limit_of(expectation.healthy, largest.call);
  run.bottleneck = bottleneck.kind;
  run.bottleneck_name = bottleneck.name;

  judge(test, expectation, range, run);
  if (run.verdict != Verdict::failed && run.verdict != Verdict::unknown) {
    add_doubts(test, expectation, range, run);
    for (const std::string& key : find_unbacked(system, largest)) run.doubts.push_back(unbacked(key).reason);
    add_notes(run);
  }
  return run;
}

}  // namespace

std::vector<CheckedRun> check_logs(const Value& paths, const Value& scenario, const CheckOptions& options,
                                   Warnings& warnings) {
  FitMemo fits;
  const CheckOptions sharing = with_memo(options, fits);
  Predictions predictions(sharing);
  std::vector<CheckedRun> checked;
  const std::vector<logs::TestRun> runs = joined_sweeps(read_logs(paths, warnings));
  if (options.announce) options.announce(forecast_verdicts(runs, scenario), "rows in the log");
  checked.reserve(runs.size());  // Witnesses point into it.
  std::deque<Expectation> expectations;
  std::map<std::set<std::string>, std::vector<Witness>> by_hosts;
  for (const logs::TestRun& run : runs) {
    const std::string obstacle = logs::obstacle_to(run);
    if (obstacle.empty()) expectations.push_back(expectation_for(run, scenario, warnings));
    CheckedRun& one =
        checked.emplace_back(obstacle.empty() ? check_run(run, expectations.back(), predictions, warnings)
                                              : without_points(run, obstacle));
    if (obstacle.empty())
      by_hosts[{run.hosts.begin(), run.hosts.end()}].push_back({&expectations.back(), &one});
    one.wrong_data = run.wrong_data || std::ranges::any_of(run.rows, &logs::TestRow::wrong);
    if (!run.doubt.empty()) one.doubts.push_back(run.doubt);
  }
  for (const auto& [hosts, witnesses] : by_hosts) {
    if (!options.verdict_only) diagnose(witnesses, sharing);
    for (const Witness& witness : witnesses) note_clues(*witness.expectation, *witness.run);
  }
  return checked;
}

}  // namespace collsim::check
