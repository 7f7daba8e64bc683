#include "validate/check/trace/stragglers.hpp"

#include <boost/pending/disjoint_sets.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/hardware/wording.hpp"
#include "model/scenario/trace/record.hpp"
#include "validate/logs/statistics.hpp"

namespace collsim::check {
namespace {

/// Of a step.
constexpr double notable_lateness = 0.05;
/// A profile of fewer steps is cut into so many stretches, if each then has a few calls.
constexpr int fewest_stretches = 3;
constexpr int fewest_calls_in_stretch = 4;

std::string in_ms(Time time) { return fmt::format("{:.{}f} ms", time.us() / 1000, time < 1000_us ? 2 : 1); }

/// One rank's part in the collectives that all their ranks must reach.
struct Punctuality {
  std::vector<Time> lateness;  // by stretch
  Time waiting;
  Time peers_waiting;
  int calls = 0;
  int came_last = 0;
  Time last_end;
  std::set<int> peers;  // timelines
  // In a step.
  Time compute;
  Time idle;
};

class StragglerSearch {
 public:
  StragglerSearch(const Workload& workload, std::span<const GpuUse> use)
      : workload_(workload), times_(workload.recorded.value().tasks), use_(use), ranks_(use.size()) {
    const std::vector<const Meeting*> calls = telling_calls();
    const auto count = static_cast<int>(calls.size());
    stretches_ = workload.steps < fewest_stretches && count >= fewest_stretches * fewest_calls_in_stretch
                     ? fewest_stretches
                     : std::min(workload.steps, count);
    for (Punctuality& rank : ranks_) rank.lateness.resize(stretches_);
    for (int i = 0; i < count; ++i) add(*calls[i], static_cast<int>(std::int64_t{i} * stretches_ / count));
    add_own_times();
  }

  bool has_calls() const { return stretches_ > 0; }
  bool skipped_stages() const { return skipped_stages_; }
  bool can_prove() const { return stretches_ > 1; }

  /// In a step. A rank that is late only once, as when its profiler starts, has none.
  Time lateness_of(int timeline) const {
    std::vector<Time> all = ranks_[timeline].lateness;
    std::ranges::sort(all);
    return all[(all.size() - 1) / 2] * stretches_ / workload_.steps;
  }

  RankTimes times_of(int timeline) const {
    const Punctuality& rank = ranks_[timeline];
    return {workload_.timelines[timeline].rank, rank.compute, rank.waiting / workload_.steps, rank.idle,
            lateness_of(timeline)};
  }

  std::string describe_waits(int timeline) const {
    const Punctuality& rank = ranks_[timeline];
    return fmt::format("it comes last to {} of {}, in which its peers wait {} a step and it waits {}",
                       rank.came_last, count_of(rank.calls, "collective"),
                       in_ms(rank.peers_waiting / workload_.steps), in_ms(rank.waiting / workload_.steps));
  }

  /// What a late rank does while its peers wait is compute, nothing, or a slow call, which is not its own
  /// fault.
  std::optional<SuspectPart> as_suspect(int timeline) const {
    const Punctuality& rank = ranks_[timeline];
    const auto usual = [&](Time Punctuality::*part) {
      std::vector<Time> all;
      all.reserve(rank.peers.size());
      for (const int peer : rank.peers) all.push_back(ranks_[peer].*part);
      return logs::median_of(std::move(all));
    };
    const RankTimes own = times_of(timeline);
    const Time usual_compute = usual(&Punctuality::compute);
    const Time usual_idle = usual(&Punctuality::idle);
    // One delay counts in its lateness once for each of its groups.
    constexpr int most_groups = 4;
    if (own.idle - usual_idle + own.compute - usual_compute < own.lateness / most_groups) return std::nullopt;
    const bool is_host = own.idle - usual_idle > own.compute - usual_compute;
    const Cause cause{
        .cause = is_host ? "its host is late" : "its GPU is late",
        .detail = is_host ? fmt::format("its GPU has nothing to run for {} a step, and its peers' for {}",
                                        in_ms(own.idle), in_ms(usual_idle))
                          : fmt::format("it computes for {} a step, and its peers for {}", in_ms(own.compute),
                                        in_ms(usual_compute)),
        .next_step =
            is_host ? "look at that process's data loader, logging, garbage collection and CPU binding"
                    : "compare its inputs' sizes with its peers', and look for throttling in `nvidia-smi -q "
                      "-d PERFORMANCE`",
        .fits = true};
    return SuspectPart{
        .kind = PartKind::rank,
        .name = std::to_string(own.rank),
        .evidence = fmt::format("{}; {}: {}", describe_waits(timeline), cause.cause, cause.detail),
        .causes = {cause}};
  }

 private:
  int timeline_of(int task) const { return workload_.tasks[task].timeline; }

  /// In order of time. A root need not wait for anyone, and the stages of a pipeline come at different times
  /// by design.
  std::vector<const Meeting*> telling_calls() {
    const auto is_message = [&](const Meeting& meeting) {
      return meeting.call
                 ? workload_.calls[*meeting.call].is_send ||
                       workload_.calls[*meeting.call].call.collective == Collective::sendrecv
                 : workload_.operations[workload_.tasks[meeting.tasks.front()].operation.value()].work !=
                       Operation::Work::collective;
    };
    boost::disjoint_sets_with_storage<> pipelines(ranks_.size());
    for (const Meeting& meeting : workload_.meetings) {
      if (is_message(meeting))
        pipelines.union_set(timeline_of(meeting.tasks.front()), timeline_of(meeting.tasks.back()));
    }
    std::vector<const Meeting*> calls;
    for (const Meeting& meeting : workload_.meetings) {
      if (meeting.tasks.size() < 2 || meeting.recorded <= Time()) continue;
      std::set<std::size_t> apart;
      for (const int task : meeting.tasks) apart.insert(pipelines.find_set(timeline_of(task)));
      if (apart.size() < meeting.tasks.size()) {
        skipped_stages_ = true;
      } else if (!meeting.call || !has_root(workload_.calls[*meeting.call].call.collective)) {
        calls.push_back(&meeting);
      }
    }
    std::ranges::stable_sort(calls, {}, [&](const Meeting* call) { return times_[call->tasks.front()].end; });
    return calls;
  }

  /// A rank that a straggler holds up in one group is late in its next. Its own waiting cancels that.
  void add(const Meeting& call, int stretch) {
    std::vector<Time> waits;
    Time sum;
    for (const int task : call.tasks) {
      const Interval wait{times_[task].start, times_[task].end - call.recorded};
      sum += waits.emplace_back(wait.length() - use_[timeline_of(task)].compute.within(wait));
    }
    const bool is_new_group =
        met_.emplace(timeline_of(call.tasks.front()), timeline_of(call.tasks.back()), call.tasks.size())
            .second;
    for (std::size_t i = 0; i < waits.size(); ++i) {
      const Interval& time = times_[call.tasks[i]];
      Punctuality& rank = ranks_[timeline_of(call.tasks[i])];
      const Time of_peers = (sum - waits[i]) / (std::ssize(waits) - 1);
      rank.lateness[stretch] += of_peers - waits[i];
      rank.waiting += waits[i];
      rank.peers_waiting += of_peers;
      ++rank.calls;
      if (time.length() == call.recorded) ++rank.came_last;
      rank.last_end = time.end;
      for (std::size_t other = 0; is_new_group && other < waits.size(); ++other) {
        if (other != i) rank.peers.insert(timeline_of(call.tasks[other]));
      }
    }
  }

  /// Without the first step, in which the profilers start at different times.
  void add_own_times() {
    const Time step = workload_.recorded.value().step;
    const Recording& files = *workload_.recorded.value().files;
    std::size_t task = 0;
    for (std::size_t timeline = 0; timeline < ranks_.size(); ++timeline) {
      Punctuality& rank = ranks_[timeline];
      const bool has_more_steps = rank.last_end > step.scaled(1.5);
      const Interval span =
          has_more_steps ? Interval{step, rank.last_end} : Interval{Time(), step * workload_.steps};
      rank.idle = span.length() - use_[timeline].any.within(span);
      // A run of kernels has short gaps in it, which its busy time leaves out.
      for (const Activity& activity : files.ranks[timeline].activities) {
        const Interval& time = times_[task++];
        const Time inside = std::min(time.end, span.end) - std::max(time.start, span.start);
        if (!activity.stream || !activity.calls.empty() || inside <= Time()) continue;
        const Time busy = std::min(activity.busy, time.length()).scaled(ratio(inside, time.length()));
        rank.compute += busy;
        rank.idle += inside - busy;
      }
      const double per_step = span.length() > Time() ? ratio(step, span.length()) : 0;
      rank.compute = rank.compute.scaled(per_step);
      rank.idle = rank.idle.scaled(per_step);
    }
  }

  const Workload& workload_;
  const std::vector<Interval>& times_;
  std::span<const GpuUse> use_;
  std::vector<Punctuality> ranks_;
  std::set<std::tuple<int, int, std::size_t>>
      met_;  // a communicator's first and last timelines, and its size
  int stretches_ = 0;
  bool skipped_stages_ = false;
};

}  // namespace

std::vector<RankTimes> find_stragglers(const Workload& workload, std::span<const GpuUse> use,
                                       Findings& findings) {
  const Recorded& recorded = workload.recorded.value();
  if (!recorded.files->has_compute()) {
    findings.untested.emplace_back("whether a rank is late, which takes a trace of PyTorch's profiler");
    return {};
  }
  const StragglerSearch search(workload, use);
  if (search.skipped_stages())
    findings.untested.emplace_back(
        "whether a stage of the pipeline is late, as stages wait for each other by design");
  if (!search.has_calls()) {
    if (!search.skipped_stages())
      findings.untested.emplace_back(
          "whether a rank is late, which takes the traces of several ranks of one group");
    return {};
  }
  std::vector<RankTimes> times;
  std::vector<int> late;
  for (int timeline = 0; timeline < std::ssize(use); ++timeline) {
    times.push_back(search.times_of(timeline));
    if (times.back().lateness > recorded.step.scaled(notable_lateness)) late.push_back(timeline);
  }
  std::ranges::stable_sort(late, std::greater(), [&](int timeline) { return times[timeline].lateness; });
  if (!late.empty() && !search.can_prove()) {
    findings.untested.push_back(
        fmt::format("whether rank {} is always late: {}, but one step may be chance; record more",
                    times[late.front()].rank, search.describe_waits(late.front())));
    return times;
  }
  // One that is far less late than another is hidden behind it.
  for (const int timeline : late) {
    if (times[timeline].lateness * 2 < times[late.front()].lateness) break;
    if (std::optional<SuspectPart> suspect = search.as_suspect(timeline))
      findings.suspects.push_back(*std::move(suspect));
  }
  if (!late.empty() && findings.suspects.empty()) {
    findings.untested.push_back(fmt::format("why rank {} is late: {}, but it spends that time in other calls",
                                            times[late.front()].rank, search.describe_waits(late.front())));
  }
  return times;
}

}  // namespace collsim::check
