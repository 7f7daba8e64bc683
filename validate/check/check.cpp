#include "validate/check/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "model/input/yaml.hpp"
#include "model/topology/wording.hpp"
#include "model/units/text.hpp"
#include "sim/caveats.hpp"
#include "validate/check/diagnosis.hpp"
#include "validate/check/range.hpp"
#include "validate/check/stand_in.hpp"
#include "validate/statistics.hpp"

namespace collsim {
namespace {

/// A script that starts nccl-tests once for each size makes one sweep.
std::vector<TestRun> joined_sweeps(const std::vector<TestRun>& runs) {
  const auto job = [](const TestRun& run) {
    const TestRow& row = run.rows.back();
    return std::tuple(run.where.file, run.program, run.hosts, run.gpus_per_thread, run.env, run.unusual,
                      run.other_loop, row.type, row.op, row.root,
                      row.count > 0 ? row.size.count() / row.count : 0);
  };
  std::vector<TestRun> sweeps;
  bool open = false;
  for (const TestRun& run : runs) {
    const bool single = run.rows.size() == 1;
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

/// Predicts each call of each scenario once, however often the logs repeat it.
class Predictions {
 public:
  explicit Predictions(const RunOptions& options) : options_(options) {}

  std::vector<CallResult> of(const PlannedScenario& planned, const std::vector<Call>& calls) {
    std::map<Key, CallResult>& known = known_[to_flow_yaml(planned.document)];
    std::map<KeyChanges, std::vector<Call>> wanted;
    for (const Call& call : calls) {
      if (known.try_emplace(key_of(call)).second) wanted[economies(planned.system, call)].push_back(call);
    }
    for (const auto& [change, group] : wanted) {
      Warnings unwanted;
      std::optional<PlannedScenario> cheaper;
      if (!change.empty()) cheaper.emplace(changed(planned.document, change), unwanted);
      for (const CallResult& result : run_calls((cheaper ? *cheaper : planned).system, group, options_))
        known[key_of(result.call)] = result;
    }
    std::vector<CallResult> results;
    results.reserve(calls.size());
    for (const Call& call : calls) results.push_back(known.at(key_of(call)));
    return results;
  }

 private:
  using Key = std::tuple<Bytes, DataType, ReduceOp, int>;

  static Key key_of(const Call& call) { return {call.size, call.type, call.op, call.root}; }

  const RunOptions& options_;
  std::map<std::string, std::map<Key, CallResult>> known_;
};

std::string describe_span(Bytes least, Bytes most) {
  return least == most ? "at " + describe_size(most)
                       : fmt::format("from {} to {}", describe_size(least), describe_size(most));
}

/// The verdict rests on the sizes within a factor of 8 of the largest, and of those on the large ones.
void judge(const ExpectedRange& range, CheckedRun& run) {
  const Bytes largest =
      std::ranges::max(run.points, {}, [](const CheckedPoint& point) { return point.call.size; }).call.size;
  const Bytes threshold = largest >= large_size ? std::max(largest / 9, large_size) : largest / 9;
  Bytes least = largest;
  std::vector<double> positions;
  std::vector<double> slowdowns;
  std::vector<double> fastest;
  std::vector<double> slowest;
  for (CheckedPoint& point : run.points) {
    const Bytes size = point.call.size;
    point.judged = size >= threshold;
    if (!point.judged) continue;
    least = std::min(least, size);
    positions.push_back(range.position(size, point.measured, point.predicted));
    slowdowns.push_back(ratio(point.measured, point.predicted));
    fastest.push_back(range.at(size).least);
    slowest.push_back(range.at(size).most);
  }
  run.verdict = verdict_on(positions);
  run.slowdown = median_of(slowdowns);
  run.summary = fmt::format(
      "{} a call takes {:.2f} times as long as predicted, and most healthy runs take "
      "{:.2f} to {:.2f}",
      describe_span(least, largest), run.slowdown, median_of(fastest), median_of(slowest));
  if (largest < large_size) {
    run.doubts.push_back(
        fmt::format("the log has no size of {} or more, and smaller ones vary widely between "
                    "healthy clusters; run again with -e 8G -f 2",
                    to_string(large_size)));
  }
}

void add_doubts(const TestRun& test, const Expectation& expectation, const ExpectedRange& range,
                CheckedRun& run) {
  const Platform platform = platform_of(expectation.healthy->system);
  if (platform == Platform::pcie) {
    run.doubts.emplace_back("the model is weak where GPUs talk over PCIe, as such hosts differ widely");
    if (expectation.machine_is_preset)
      run.doubts.back() += "; NCCL_TOPO_DUMP_FILE=topo.xml and --topology topo.xml give it the real wiring";
  }
  if (run.verdict == Verdict::slow && range.slow_sweeps() > 0 && run.slowdown <= range.worst()) {
    run.doubts.push_back(
        fmt::format("of {} published sweeps of this kind with no known fault, {} would be called slow too, "
                    "at up to {:.1f} times the predicted time",
                    range.sweeps(), range.slow_sweeps(), range.worst()));
  }
  if (platform == Platform::tcp && expectation.healthy->document.find("calibration") == nullptr)
    run.doubts.emplace_back(
        "TCP's speed depends on the hosts' CPUs and kernels; `sim calibrate` fits it to yours");
  if (test.nccl && *test.nccl < Version{2, 12, 0})
    run.doubts.push_back(
        fmt::format("NCCL {} is older than any release that the model knows", to_string(*test.nccl)));
  if (!test.other_loop.empty()) run.doubts.push_back(test.other_loop + ", which the prediction does not");
  if (run.verdict == Verdict::slow && expectation.network_assumed)
    run.doubts.emplace_back(
        "the network is assumed, and one built with fewer or slower NICs is slow by design");
}

void add_notes(const Expectation& expectation, CheckedRun& run) {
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
  if (run.verdict == Verdict::slow && expectation.gpu_unknown) {
    run.notes.emplace_back(
        "no cause is sought, as the run is slow only beside other GPUs, and may be normal for its own");
  }
  if (run.verdict == Verdict::fast) {
    run.notes.emplace_back(
        "the hardware may be better than assumed, as with faster NICs or NVLink bridges; the run may have "
        "used what the model lacks, such as registered buffers; or the prediction is too slow");
  }
  if (run.verdict == Verdict::normal &&
      (run.bottleneck == Limit::proxy_thread || run.bottleneck == Limit::tcp_flow ||
       run.bottleneck == Limit::socket_thread))
    run.notes.emplace_back("this is normal for these settings, and `sim tune` may find faster ones");
  for (const auto& [suspect, clue] : expectation.clues.shown) {
    if (std::ranges::count(run.causes, name(suspect), &Cause::cause) == 0)
      run.notes.push_back(fmt::format("the log shows {}; the expected times are without that", clue.detail));
  }
}

void warn_of_wrong_data(const TestRun& test, Warnings& warnings) {
  const auto wrong = static_cast<int>(std::ranges::count_if(test.rows, &TestRow::wrong));
  if (wrong == 0) return;
  warnings.add(
      test.where,
      fmt::format("nccl-tests found WRONG DATA in {}, first at {}; mend that before any speed",
                  count_of(wrong, "row"), to_string(std::ranges::find_if(test.rows, &TestRow::wrong)->size)));
}

CheckedRun check_run(const TestRun& test, const Value& scenario, const CheckOptions& options,
                     Predictions& predictions, Warnings& warnings) {
  const Expectation expectation = expectation_for(test, scenario, warnings);
  const System& system = expectation.healthy->system;
  const Platform platform = platform_of(system);
  CheckedRun run{.where = test.where,
                 .collective = expectation.collective,
                 .ranks = system.layout().ranks(),
                 .nodes = system.scenario().nodes(),
                 .machine = system.cluster().name,
                 .platform = std::string(platform_names[static_cast<std::size_t>(platform)]),
                 .scenario = expectation.healthy->document,
                 .assumptions = expectation.assumptions,
                 .doubts = expectation.doubts};
  std::vector<Call> calls;
  calls.reserve(test.rows.size());
  for (const TestRow& row : test.rows) calls.push_back(call_of(row, expectation));
  const std::vector<CallResult> results = predictions.of(*expectation.healthy, calls);
  add_caveats(system, results, warnings);

  const ExpectedRange range(platform);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const Time predicted = results[i].timing.value().time;
    const ExpectedRange::Band& band = range.at(calls[i].size);
    run.points.push_back({calls[i], test.rows[i].time, predicted, predicted.scaled(band.least),
                          predicted.scaled(band.most), results[i].choice.algorithm,
                          results[i].choice.protocol, false, test.rows[i].wrong});
  }
  const CallResult& largest =
      *std::ranges::max_element(results, {}, [](const CallResult& result) { return result.call.size; });
  const Bottleneck bottleneck = find_bottleneck(largest.timing.value(), largest.choice);
  run.bottleneck = bottleneck.kind;
  run.bottleneck_name = bottleneck.name;

  judge(range, run);
  add_doubts(test, expectation, range, run);
  if (run.verdict == Verdict::slow && !options.verdict_only && !expectation.gpu_unknown)
    diagnose(expectation, options, run);
  add_notes(expectation, run);
  return run;
}

}  // namespace

std::vector<CheckedRun> check_runs(const std::vector<TestRun>& runs, const Value& scenario,
                                   const CheckOptions& options, Warnings& warnings) {
  Predictions predictions(options);
  std::vector<CheckedRun> checked;
  for (const TestRun& run : joined_sweeps(runs)) {
    warn_of_wrong_data(run, warnings);
    const std::string obstacle = obstacle_to(run);
    if (obstacle.empty()) {
      checked.push_back(check_run(run, scenario, options, predictions, warnings));
    } else {
      warnings.add(run.where, "this run is left out, as " + obstacle);
    }
  }
  return checked;
}

}  // namespace collsim
