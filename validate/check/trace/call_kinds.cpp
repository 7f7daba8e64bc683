#include "validate/check/trace/call_kinds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/nccl/traffic.hpp"
#include "sim/experiment/caveats.hpp"
#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "sim/step/planned_calls.hpp"

namespace collsim::check {
namespace {

// What compute beside a call may add to the slow end of its range. In a published trace of 8 H100s, a 77 MB
// all-gather took 1.12 times as long beside compute, and a 2 KB one 29 us longer. The factor leaves room for
// kernels that keep channels from their SMs.
constexpr double compute_allowance = 1.5;
constexpr Time compute_delay = 30_us;
/// Of a call's time. Less company than this is none.
constexpr double notable_company = 0.1;
/// So many give a median that one stray call cannot move.
constexpr std::size_t enough_calls = 3;
/// Single sizes below this stray far past their range in healthy sweeps, so they are slow only so far out.
constexpr Bytes scattering_size = 1_MiB;
constexpr double far_past_range = 3;

Company company_of(const Workload& workload, const Meeting& meeting, std::span<const GpuUse> use) {
  Company most = Company::none;
  for (const int task : meeting.tasks) {
    const Time end = workload.recorded.value().tasks[task].end;
    const Interval working{end - meeting.recorded, end};
    const GpuUse& gpu = use[workload.tasks[task].timeline];
    const Time notable = meeting.recorded.scaled(notable_company);
    if (gpu.several_calls.within(working) > notable) return Company::calls;
    if (gpu.compute.within(working) > notable) most = Company::compute;
  }
  return most;
}

/// Least times, by whether a rank is missing and by company.
using CallTimes = std::map<std::pair<bool, Company>, std::vector<Time>>;

struct KindSamples {
  int count = 0;
  CallTimes pooled;
  std::map<int, CallTimes> by_communicator;  // known by its first recorded rank
};

std::vector<KindSamples> sample_kinds(const TracedJob& job, std::span<const GpuUse> use) {
  const Workload& workload = job.workload();
  std::vector<int> calls_of_kernel(workload.tasks.size());
  for (const Meeting& meeting : workload.meetings) {
    for (const int task : meeting.tasks) ++calls_of_kernel[task];
  }
  std::vector<KindSamples> kinds(workload.calls.size());
  for (const Meeting& meeting : workload.meetings) {
    if (!meeting.call) continue;
    KindSamples& kind = kinds[*meeting.call];
    ++kind.count;
    if (meeting.recorded <= Time()) continue;
    // A batch lasts until its last message has ended.
    const bool is_batched =
        std::ranges::any_of(meeting.tasks, [&](int task) { return calls_of_kernel[task] > 1; });
    const std::pair key(
        std::ssize(meeting.tasks) < workload.groups[workload.calls[*meeting.call].group].size(),
        is_batched                      ? Company::calls
        : job.recording().has_compute() ? company_of(workload, meeting, use)
                                        : Company::unknown);
    const int rank = workload.timelines[workload.tasks[meeting.tasks.front()].timeline].rank;
    kind.pooled[key].push_back(meeting.recorded);
    kind.by_communicator[rank][key].push_back(meeting.recorded);
  }
  return kinds;
}

/// A few calls that ran alone are joined by those beside compute. Waiting only ever adds, so where ranks are
/// missing the best call counts.
CheckedKind with_times(CheckedKind kind, const CallTimes& samples) {
  std::vector<Time> times;
  for (const auto& [key, some] : samples) {
    const bool joins = times.size() < enough_calls && key == std::pair(!kind.has_all_ranks, Company::compute);
    if (!times.empty() && !joins) break;
    kind.has_all_ranks = !key.first;
    kind.company = key.second;
    times.insert(times.end(), some.begin(), some.end());
  }
  if (times.empty()) return kind;
  std::ranges::sort(times);
  kind.timed = static_cast<int>(times.size());
  kind.point.measured = times[kind.has_all_ranks ? (times.size() - 1) / 2 : 0];
  kind.lower_quartile = times[(times.size() - 1) / 4];
  if (kind.company != Company::none)
    kind.point.slowest = kind.point.slowest.scaled(compute_allowance) + compute_delay;
  return kind;
}

/// "default_pg 2->3", as a pipeline has a group for each two stages.
std::string label_of(const Group& group, const WorkloadCall& made) {
  if (group.size() != 2 || !(made.is_send || made.call.collective == Collective::sendrecv)) return group.name;
  const std::string_view arrow = !made.is_send                                   ? "<->"
                                 : made.call.traffic->pairs()->front().from == 0 ? "->"
                                                                                 : "<-";
  return fmt::format("{} {}{}{}{}", group.name, group.members[0][0], arrow, group.members[0][1],
                     group.members.size() > 1 ? ", ..." : "");
}

/// Empty if the kind's time says where it stands.
std::string why_no_standing(const TracedJob& job, const CheckedKind& kind) {
  const CheckedPoint& point = kind.point;
  const RecordKind source = job.recording().ranks.front().kind;
  if (kind.timed == 0) {
    return source == RecordKind::nccl_log ? "NCCL's log has no times"
           : source == RecordKind::flight_recorder
               ? "the dumps have no times; record with TORCH_NCCL_ENABLE_TIMING=1"
               : "its kernels have no times";
  }
  if (!job.wrong_machine().empty()) return job.wrong_machine();
  if (job.recording().ranks.size() == 1)
    return "one rank cannot tell a call's own time from its wait for the others; give the files of all ranks";
  if (point.measured < point.fastest && (kind.is_send || has_root(point.call.collective)))
    return "a rank can leave such a call before it has ended, so its least time says too little";
  if (point.measured <= point.slowest) return "";
  if (!kind.has_all_ranks)
    return "it may have waited for a rank that has no file here; give the files of all ranks";
  if (kind.company == Company::calls) return "it ran only beside other calls, which may have had its links";
  // A recorder also has the first calls, which set up connections.
  if (std::cmp_less(kind.timed, enough_calls) &&
      (source != RecordKind::profile || point.call.size < large_size))
    return "too few such calls were timed to tell slowness from chance; record more steps";
  if (kind.lower_quartile <= point.slowest)
    return "most such calls are slow but a quarter are not, so something disturbs them at times, as busy "
           "CPUs do";
  if (point.call.size < scattering_size && point.measured <= point.slowest.scaled(far_past_range))
    return "calls this small vary too widely between healthy clusters";
  return "";
}

/// The median over a group would hide one slow communicator, for which the whole job waits.
void measure(const TracedJob& job, const KindSamples& samples, PredictedKind& kind) {
  const CheckedKind blank = kind.checked;
  kind.checked = with_times(blank, samples.pooled);
  kind.why_unknown = why_no_standing(job, kind.checked);
  kind.checked.point.comparable = kind.why_unknown.empty();
  if (kind.checked.point.standing() == Verdict::slow) return;
  for (const auto& [rank, times] : samples.by_communicator) {
    const CheckedKind one = with_times(blank, times);
    if (std::cmp_less(one.timed, enough_calls) || one.point.measured <= one.point.slowest ||
        !why_no_standing(job, one).empty() ||
        (kind.slow_at && one.point.measured <= kind.checked.point.measured))
      continue;
    kind.checked = one;
    kind.slow_at = rank;
    kind.why_unknown.clear();
  }
}

}  // namespace

std::vector<PredictedKind> check_kinds(const TracedJob& job, std::span<const GpuUse> use,
                                       const RunOptions& options, Warnings& warnings) {
  const System& system = job.healthy().system();
  const Workload& workload = job.workload();
  const PlannedCalls planned(system.scenario(), options, warnings);
  const std::vector<KindSamples> samples = sample_kinds(job, use);
  std::vector<PredictedKind> kinds(workload.calls.size());
  const auto alone = [&](std::size_t i) {
    return system.with_subsets({planned.calls()[i].group->subset(0)}, /*regular=*/true);
  };
  share_work(kinds.size(), options, [&](std::size_t i) {
    const WorkloadCall& made = workload.calls[i];
    const GroupCall& call = planned.calls()[i];
    const auto timing_on = [&](const System& on, const SimulationOptions& how) {
      return predict_together(on, *call.group, call.call, how);
    };
    Draws draws(system);
    draws.add(call.group, call.call, call.choice, 1, options);
    const System drawn =
        system.with_seed(draws.typical([&](const System& on) { return timing_on(on, options).time; }));
    PredictedKind& kind = kinds[i];
    kind = {.group = made.group, .platform = platform_of(alone(i)), .result = {call.call, call.choice}};
    kind.result.timing = timing_on(drawn, options);
    find_bottleneck(drawn, kind.result, options, timing_on);

    const Group& group = workload.groups[made.group];
    CheckedKind& checked = kind.checked;
    checked = {.group = label_of(group, made),
               .ranks = group.size(),
               .is_send = made.is_send,
               .count = samples[i].count};
    const Time predicted = kind.result.time();
    const ExpectedRange::Band band = ExpectedRange(kind.platform).at(made.size());
    checked.point = {made.is_send ? Call{.collective = Collective::sendrecv, .size = made.size()} : made.call,
                     Time(),
                     predicted,
                     predicted.scaled(band.least),
                     predicted.scaled(band.most),
                     call.choice.algorithm,
                     call.choice.protocol};
    measure(job, samples[i], kind);
  });
  for (std::size_t i = 0; i < kinds.size(); ++i) add_caveats(alone(i), {kinds[i].result}, warnings);
  return kinds;
}

}  // namespace collsim::check
