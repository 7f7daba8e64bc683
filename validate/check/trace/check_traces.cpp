#include "validate/check/trace/check_traces.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/hardware/wording.hpp"
#include "model/scenario/trace/recording.hpp"
#include "sim/reduce/pipeline/fit_memo.hpp"
#include "validate/check/trace/hangs.hpp"
#include "validate/check/trace/stragglers.hpp"
#include "validate/check/trace/traced_runs.hpp"

namespace collsim::check {
namespace {

/// By RecordKind.
constexpr auto source_names = std::to_array<std::string_view>({"profile", "flight_recorder", "nccl_log"});
constexpr auto source_words =
    std::to_array<std::string_view>({"PyTorch's trace", "a flight recorder's dump", "NCCL's log"});

/// A workload ends an assumption with the flag that settles it, in brackets.
logs::Assumption with_flag_apart(const std::string& words) {
  const std::size_t open = words.rfind(" (");
  if (open == std::string::npos || !words.ends_with(')')) return {words, ""};
  return {words.substr(0, open), words.substr(open + 2, words.size() - open - 3)};
}

TraceFindings describe_traces(const TracedJob& job) {
  const Recording& files = job.recording();
  const Scenario& scenario = job.healthy().scenario();
  const auto source = static_cast<std::size_t>(files.ranks.front().kind);
  TraceFindings trace{.source = std::string(source_names.at(source)),
                      .recorded_ranks = static_cast<int>(files.ranks.size()),
                      .ranks = scenario.ranks()};
  trace.job =
      fmt::format("{} of {} of {}, held against {} of {}", source_words.at(source), trace.recorded_ranks,
                  count_of(trace.ranks, "rank"), count_of(scenario.nodes(), "node"), scenario.cluster.name);
  if (files.has_compute()) trace.step = job.workload().recorded.value().step;
  return trace;
}

void add_gaps(const TracedJob& job, const TraceFindings& trace, Findings& findings) {
  const std::vector<Meeting>& meetings = job.workload().meetings;
  const auto unsized = static_cast<int>(std::ranges::count(meetings, std::optional<int>(), &Meeting::call));
  if (unsized > 0)
    findings.untested.push_back(
        fmt::format("{} whose size or other end the files lack", count_of(unsized, "call")));
  if (trace.recorded_ranks < trace.ranks)
    findings.untested.push_back(count_of(trace.ranks - trace.recorded_ranks, "rank") + " with no file here");
  if (trace.kinds.empty()) {
    findings.runs.push_back({.where = {job.recording().ranks.front().file},
                             .verdict = Verdict::unknown,
                             .summary = meetings.empty()
                                            ? "the trace has no kernel of NCCL"
                                            : "the files lack the size or the other end of every call"});
  }
}

std::string headline_of_traces(const Findings& findings, bool hangs) {
  const auto first_with = [&](Verdict verdict) {
    return std::ranges::find(findings.runs, verdict, &CheckedRun::verdict);
  };
  std::string headline;
  if (!findings.suspects.empty()) {
    const SuspectPart& first = findings.suspects.front();
    const auto others = static_cast<int>(findings.suspects.size()) - 1;
    const std::string more = others > 0 ? ", with " + count_of(others, "more suspect") : "";
    if (hangs) {
      return fmt::format("the job {} on rank {}{}",
                         findings.count(Verdict::failed) > 0 ? "hangs" : "may hang", first.name, more);
    }
    headline = fmt::format("rank {} is a straggler, as {}{}; ", first.name, first.causes.front().cause, more);
  }
  if (const auto slow = first_with(Verdict::slow); slow != findings.runs.end()) {
    const int others = findings.count(Verdict::slow) - 1;
    return headline + fmt::format("{} is slow, at {:.2f} times the predicted time{}",
                                  name(slow->collective.value()), slow->slowdown,
                                  others > 0
                                      ? fmt::format(", and so {} {} more", others > 1 ? "are" : "is", others)
                                      : "");
  }
  const auto unknown = first_with(Verdict::unknown);
  if (unknown == findings.runs.end()) return headline + "the calls are not slow";
  if (findings.count(Verdict::unknown) == std::ssize(findings.runs))
    return headline + "the calls cannot be judged: " + unknown->summary;
  if (unknown->points.empty()) return headline + "no call is slow, but " + unknown->summary;
  return headline +
         fmt::format("{} cannot be judged, and no other call is slow", name(unknown->collective.value()));
}

}  // namespace

bool are_traces(const Value& paths) {
  const Value* traces = nullptr;
  const Value* other = nullptr;

  for (const Value& path : paths.items()) {
    (holds_traces(path.as_text()) ? traces : other) = &path;
  }
  if (traces == nullptr || other == nullptr) return traces != nullptr;
  throw InputError(
      {other->as_text()},
      fmt::format("it is not a job's trace, as {} is; check traces and the output of nccl-tests apart",
                  traces->as_text()));
}

Findings check_traces(const Value& paths, const Value& scenario, const CheckOptions& options,
                      Warnings& warnings) {
  FitMemo fits;
  const CheckOptions sharing = with_memo(options, fits);
  const TracedJob job(paths, scenario, warnings);
  if (options.announce) options.announce(job.healthy().forecast(/*exact=*/false), "operations");
  const std::vector<GpuUse> use = find_gpu_use(job.workload());
  std::vector<PredictedKind> kinds = check_kinds(job, use, sharing, warnings);

  Findings findings{.gpus_of_node = job.healthy().scenario().job.gpus_per_node};
  TraceFindings trace = describe_traces(job);
  for (const std::string& words : job.assumptions()) findings.assumptions.push_back(with_flag_apart(words));
  add_traced_runs(job, kinds, sharing, findings);
  for (const PredictedKind& kind : kinds) trace.kinds.push_back(kind.checked);
  std::ranges::stable_sort(trace.kinds, std::greater(), &CheckedKind::total);
  find_hangs(job.recording(), findings);
  const bool hangs = !findings.suspects.empty();
  trace.by_rank = find_stragglers(job.workload(), use, findings);
  add_gaps(job, trace, findings);
  trace.headline = headline_of_traces(findings, hangs);
  findings.standings.resize(findings.runs.size());
  findings.trace = std::move(trace);
  return findings;
}

}  // namespace collsim::check
