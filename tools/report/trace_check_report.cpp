#include "tools/report/trace_check_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>

#include "model/hardware/wording.hpp"
#include "tools/report/fleet_report.hpp"
#include "tools/report/json.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

std::string_view name_of_kind(const check::CheckedKind& kind) {
  return kind.is_send ? "send" : name(kind.point.call.collective);
}

std::optional<Time> measured_time_of(const check::CheckedKind& kind) {
  return kind.timed > 0 ? std::optional(kind.point.measured) : std::nullopt;
}

std::string table_of_kinds(const std::vector<check::CheckedKind>& kinds, std::size_t most) {
  if (kinds.empty()) return "";
  const bool is_timed =
      std::ranges::any_of(kinds, [](const check::CheckedKind& kind) { return kind.timed > 0; });
  Table table;
  for (const check::CheckedKind& kind : std::span(kinds).first(std::min(most, kinds.size()))) {
    const check::CheckedPoint& point = kind.point;
    table.row()
        .text("call", name_of_kind(kind))
        .text("group", printable(kind.group))
        .count("ranks", kind.ranks)
        .number("size", describe_size(point.call.size))
        .count("calls", kind.count);
    if (is_timed) table.time("least", measured_time_of(kind));
    table.time("predicted", point.predicted)
        .number("expected", fixed(point.fastest.us(), 0) + " - " + fixed(point.slowest.us(), 0), "us");
    if (is_timed) table.text("beside", name(kind.company)).text("result", name(point.standing()));
  }
  return "\n" + table.to_plain_text() +
         (kinds.size() > most
              ? fmt::format("  --detail lists {} more, which take less time.\n", kinds.size() - most)
              : "");
}

std::string table_of_ranks(const std::vector<check::RankTimes>& ranks) {
  if (ranks.empty()) return "";
  Table table;
  for (const check::RankTimes& rank : ranks) {
    table.row()
        .count("rank", rank.rank)
        .time("compute", rank.compute)
        .time("waiting", rank.waiting)
        .time("idle", rank.idle)
        .time("late by", rank.lateness);
  }
  return "\nEach rank, in a step:\n" + table.to_plain_text();
}

/// Slow runs are diagnosed together, so they have the same causes, and many share their doubts.
std::vector<std::string> remarks_on_runs(const check::Findings& findings, bool all) {
  std::vector<std::string> remarks;
  std::set<std::string> said;
  const auto say_once = [&](const std::string& words) {
    if (said.insert(words).second) remarks.push_back(words);
  };
  for (std::size_t i = 0; i < findings.runs.size(); ++i) {
    const check::CheckedRun& run = findings.runs[i];
    const auto kind = std::ranges::find(findings.trace->kinds, i, &check::CheckedKind::run);
    const bool is_news =
        run.verdict == check::Verdict::slow || !findings.trace->headline.ends_with(run.summary);
    if (kind == findings.trace->kinds.end() || !(all || (run.verdict != check::Verdict::normal && is_news)))
      continue;
    say_once(fmt::format("{} on group {} is {}: {}", name_of_kind(*kind), quote(kind->group),
                         name(run.verdict), run.summary));
  }
  for (const check::CheckedRun& run : findings.runs) {
    for (const std::string& doubt : run.doubts) say_once("less sure: " + doubt);
    for (const std::string& note : run.notes) say_once(note);
  }
  return remarks;
}

}  // namespace

std::string traces_text(const check::Findings& findings, Launcher launcher, bool all) {
  const check::TraceFindings& trace = findings.trace.value();
  const auto most = [&](std::size_t on_a_screen) {
    return all ? std::numeric_limits<std::size_t>::max() : on_a_screen;
  };
  const auto item = [](const std::string& words, std::size_t) { return wrap(words + ".", "  - ", "    "); };
  std::string text = wrap(trace.headline + ".", "Verdict: ", "  ");
  text += wrap(
      fmt::format("This is {}.{}", trace.job,
                  trace.step ? fmt::format(" A step takes {} ms.", fixed(trace.step->us() / 1000, 1)) : ""),
      "", "  ");
  text += table_of_kinds(trace.kinds, most(8));
  if (all) text += table_of_ranks(trace.by_rank);
  text += first_items("Suspects, likeliest first", findings.suspects, most(2),
                      [](const check::SuspectPart& suspect, std::size_t i) {
                        return wrap(fmt::format("rank {}: {}.", suspect.name, suspect.evidence),
                                    fmt::format("{:2}. ", i + 1), "    ") +
                               wrap(suspect.causes.front().next_step + ".", "    confirm: ", "    ");
                      });
  text += first_items("Calls", remarks_on_runs(findings, all), most(4), item);
  const auto diagnosed =
      std::ranges::find_if(findings.runs, [](const check::CheckedRun& run) { return !run.causes.empty(); });
  if (diagnosed != findings.runs.end()) {
    text +=
        first_items("Possible causes, likeliest first", diagnosed->causes, most(2),
                    [&](const check::Cause& cause, std::size_t) {
                      return wrap(fmt::format("{}: {}{}.", cause.cause, cause.detail,
                                              cause.fits ? "" : " (does not explain the times by itself)"),
                                  fmt::format("{:2}. ", cause.place), "    ") +
                             (all ? wrap(cause.evidence + ".", "    evidence: ", "    ") : "") +
                             wrap(cause.next_step + ".", "    confirm: ", "    ");
                    });
  }
  text += first_items("Not tested", findings.untested, most(3), item);
  text += first_items("Run next on the job's nodes, and check the logs", findings.next_tests, most(2),
                      [&](const check::NextTest& test, std::size_t) {
                        return "  " + next_command(test, findings, launcher) + "\n";
                      });
  text +=
      first_items("Assumed", findings.assumptions, most(4), [&](const logs::Assumption& one, std::size_t i) {
        return item(one.flag.empty() ? one.what : fmt::format("{} ({})", one.what, one.flag), i);
      });
  return text;
}

Json traces_json(const check::TraceFindings& trace) {
  const auto of_kind = [](const check::CheckedKind& kind) {
    const check::CheckedPoint& point = kind.point;
    return Json{{"call", name_of_kind(kind)},
                {"group", kind.group},
                {"ranks", kind.ranks},
                {"size_bytes", point.call.size.count()},
                {"count", kind.count},
                {"timed", kind.timed},
                {"beside", name(kind.company)},
                {"measured_us", us_or_null(measured_time_of(kind))},
                {"predicted_us", point.predicted.us()},
                {"expected_min_us", point.fastest.us()},
                {"expected_max_us", point.slowest.us()},
                {"standing", name(point.standing())},
                {"judged", point.judged},
                {"run", or_null(kind.run)}};
  };
  const auto of_rank = [](const check::RankTimes& rank) {
    return Json{{"rank", rank.rank},
                {"compute_us", rank.compute.us()},
                {"waiting_us", rank.waiting.us()},
                {"idle_us", rank.idle.us()},
                {"late_by_us", rank.lateness.us()}};
  };
  return {{"source", trace.source},
          {"job", trace.job},
          {"ranks", trace.ranks},
          {"recorded_ranks", trace.recorded_ranks},
          {"step_us", us_or_null(trace.step)},
          {"calls", list_of(trace.kinds, of_kind)},
          {"by_rank", list_of(trace.by_rank, of_rank)}};
}

}  // namespace collsim::report
