#include "validate/check/run_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/hardware/wording.hpp"
#include "validate/check/range.hpp"
#include "validate/check/verdict.hpp"

namespace collsim::check {
namespace {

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

CheckedRun with_points(const logs::TestRun& test, const HealthyRun& healthy) {
  CheckedRun run = healthy.blank;
  run.where = test.where;
  for (std::size_t i = 0; i < run.points.size(); ++i) {
    run.points[i].measured = test.rows[i].time;
    run.points[i].wrong = test.rows[i].wrong;
    run.points[i].in_place = test.rows[i].in_place;
  }
  const ExpectedRange range(platform_of(healthy.expectation.healthy.system()));
  judge(test, healthy.expectation, range, run);
  if (run.verdict != Verdict::failed && run.verdict != Verdict::unknown) {
    add_doubts(test, healthy.expectation, range, run);
    run.doubts.insert(run.doubts.end(), healthy.unbacked.begin(), healthy.unbacked.end());
    add_notes(run);
  }
  return run;
}

}  // namespace

CheckedRun check_run(const logs::TestRun& test, const HealthyRun* healthy) {
  CheckedRun run =
      healthy != nullptr ? with_points(test, *healthy) : without_points(test, logs::obstacle_to(test));
  run.wrong_data = test.wrong_data || std::ranges::any_of(test.rows, &logs::TestRow::wrong);
  if (!test.doubt.empty()) run.doubts.push_back(test.doubt);
  return run;
}

void note_clues(const Expectation& expectation, CheckedRun& run) {
  for (const auto& [suspect, clue] : expectation.clues.shown) {
    if (std::ranges::count(run.causes, suspect.name, &Cause::cause) == 0)
      run.notes.push_back(fmt::format("the log shows {}; the expected times are without that", clue.detail));
  }
}

}  // namespace collsim::check
