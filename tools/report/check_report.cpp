#include <fmt/core.h>

#include <algorithm>

#include "model/hardware/wording.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/fleet_report.hpp"
#include "tools/report/json.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"
#include "tools/report/trace_check_report.hpp"

namespace collsim::report {
namespace {

bool is_tied(const check::CheckedRun& run, const check::Cause& cause) {
  return std::ranges::count(run.causes, cause.place, &check::Cause::place) > 1;
}

/// A remark on lines that start with '#', broken at spaces and indented under its label.
std::string remark(std::string_view label, const std::string& words) {
  return wrap(words, fmt::format("# {} ", label), "#" + std::string(label.size() + 2, ' '));
}

std::string marks_of(const check::CheckedPoint& point) {
  std::string marks = point.wrong ? "WRONG DATA " : "";
  if (point.standing() == check::Verdict::slow || point.standing() == check::Verdict::fast) {
    marks += name(point.standing());
  } else if (point.judged && point.in_place > point.slowest) {
    marks += fmt::format("slow in place ({} us)", fixed(point.in_place->us()));
  }
  return marks;
}

std::string describe_job(const check::CheckedRun& run) {
  std::string text(run.collective ? name(*run.collective) : "a run");
  if (run.ranks > 0)
    text += fmt::format(" on {}, {}", count_of(run.ranks, "GPU"), count_of(run.nodes, "node"));
  return run.machine.empty() ? text : text + " of " + run.machine;
}

Table table_of(const check::CheckedRun& run) {
  Table table;
  for (const check::CheckedPoint& point : run.points) {
    const auto busbw_at = [&](Time time) { return fixed(run.busbw(point, time)); };
    table.row()
        .count("size", point.call.size.count(), "B")
        .time("measured", point.measured)
        .time("predicted", point.predicted)
        .number("busbw", busbw_at(point.measured), "GB/s")
        .number("expected busbw", busbw_at(point.slowest) + " - " + busbw_at(point.fastest), "GB/s")
        .number("ratio", fixed(ratio(point.measured, point.predicted)))
        .text("in verdict", point.judged ? "*" : "")
        .text("out of range", marks_of(point));
  }
  return table;
}

std::string text_of(const check::CheckedRun& run) {
  std::string text = comment_line(run.where.describe(describe_job(run)));
  for (const auto& [what, flag] : run.assumptions)
    text += remark("assumed:", fmt::format("{} ({})", what, flag));
  if (!run.points.empty()) text += "#\n" + table_of(run).to_text() + "#\n";
  text += remark("verdict:", fmt::format("{}: {}", name(run.verdict), run.summary));
  if (run.verdict != check::Verdict::failed && run.verdict != check::Verdict::unknown)
    text +=
        remark("bottleneck when healthy:", fmt::format("{} ({})", name(run.bottleneck), run.bottleneck_name));
  for (const std::string& doubt : run.doubts) text += remark("less sure:", doubt);
  for (const std::string& note : run.notes) text += remark("note:", note);
  if (!run.causes.empty()) text += "#\n# These are the possible causes, with the likeliest first.\n";
  for (const check::Cause& cause : run.causes) {
    text += "#\n" +
            remark(fmt::format("{}.", cause.place),
                   fmt::format("{}: {}{}{}", cause.cause, cause.detail, is_tied(run, cause) ? " (tied)" : "",
                               cause.fits ? "" : " (does not explain the times by itself)"));
    text += remark("   evidence:", cause.evidence) + remark("   confirm: ", cause.next_step);
  }
  return text;
}

Json json_of(const check::CheckedRun& run, const check::CheckedPoint& point) {
  return {{"size_bytes", point.call.size.count()},
          {"measured_us", point.measured.us()},
          {"predicted_us", point.predicted.us()},
          {"expected_min_us", point.fastest.us()},
          {"expected_max_us", point.slowest.us()},
          {"measured_busbw_GBps", run.busbw(point, point.measured)},
          {"predicted_busbw_GBps", run.busbw(point, point.predicted)},
          {"standing", name(point.standing())},
          {"judged", point.judged},
          {"wrong", point.wrong},
          {"in_place_us", us_or_null(point.in_place)}};
}

Json collective_of(const check::CheckedRun& run) {
  return run.collective ? Json(name(*run.collective)) : Json();
}

Json points_of(const check::CheckedRun& run) {
  return list_of(run.points, [&](const check::CheckedPoint& point) { return json_of(run, point); });
}

/// One for each point. A run with none has a record too, with the same columns.
void add_records(const check::CheckedRun& run, std::size_t number, Json& records) {
  Json points = points_of(run);
  if (points.empty()) {
    const Time any = Time::from_us(1);
    for (Json& cell : points.emplace_back(json_of({.ranks = 1}, {.measured = any, .predicted = any})))
      cell = nullptr;
  }
  for (const Json& point : points) {
    Json& record = records.emplace_back(Json{{"run", number},
                                             {"collective", collective_of(run)},
                                             {"ranks", run.ranks},
                                             {"verdict", name(run.verdict)}});
    record.update(point);
    record.update({{"file", run.where.file}, {"summary", run.summary}});
  }
}

Json json_of(const check::CheckedRun& run) {
  Json assumptions = Json::array();
  for (const auto& [what, flag] : run.assumptions)
    assumptions.push_back({{"assumed", what}, {"set_with", flag}});
  Json causes = Json::array();
  for (const check::Cause& cause : run.causes) {
    causes.push_back({{"cause", cause.cause},
                      {"detail", cause.detail},
                      {"evidence", cause.evidence},
                      {"next_step", cause.next_step},
                      {"place", cause.place},
                      {"tied", is_tied(run, cause)},
                      {"fits", cause.fits},
                      {"in_log", cause.in_log},
                      {"misfit", cause.misfit}});
  }
  const auto if_predicted = [&](const Json& value) { return run.points.empty() ? Json() : value; };
  return {{"file", run.where.file},
          {"line", run.where.line},
          {"collective", collective_of(run)},
          {"ranks", run.ranks},
          {"nodes", run.nodes},
          {"machine", if_predicted(run.machine)},
          {"platform", if_predicted(run.platform)},
          {"verdict", name(run.verdict)},
          {"slowdown", if_predicted(run.slowdown)},
          {"summary", run.summary},
          {"wrong_data", run.wrong_data},
          {"bottleneck", if_predicted({{"kind", name(run.bottleneck)}, {"name", run.bottleneck_name}})},
          {"assumptions", assumptions},
          {"doubts", run.doubts},
          {"notes", run.notes},
          {"points", points_of(run)},
          {"causes", causes}};
}

Json json_among_peers(const check::Findings& findings, std::size_t run) {
  const check::Standing& standing = findings.standings[run];
  Json json = json_of(findings.runs[run]);
  json.update({{"hosts", list_of(standing.hosts, [&](int host) { return findings.hosts[host]; })},
               {"device", standing.device},
               {"test", findings.tests.empty() ? Json() : Json(standing.test)},
               {"over_peers", or_null(standing.lag)},
               {"stands_out", standing.is_bad}});
  return json;
}

Report report_of_traces(const check::Findings& findings, Launcher launcher, bool detail) {
  Json document = fleet_json(findings, launcher);
  document["trace"] = traces_json(findings.trace.value());
  for (std::size_t i = 0; i < findings.runs.size(); ++i)
    document["runs"].push_back(json_among_peers(findings, i));
  const Json records = document["trace"]["calls"];
  return {traces_text(findings, launcher, detail), std::move(document), records};
}

}  // namespace

Report report_of(const check::Findings& findings, Launcher launcher, bool detail) {
  if (findings.trace) return report_of_traces(findings, launcher, detail);
  const bool is_fleet = findings.is_fleet();
  std::string text;
  Json documents = Json::array();
  Json records = Json::array();
  for (std::size_t i = 0; i < findings.runs.size(); ++i) {
    const check::CheckedRun& run = findings.runs[i];
    if (detail || !is_fleet) text += (text.empty() ? "" : "\n") + text_of(run);
    add_records(run, i, records);
    documents.push_back(json_among_peers(findings, i));
  }
  if (is_fleet || detail) {
    text += (text.empty() ? "" : "\n") + fleet_text(findings, launcher, detail);
  } else {
    for (const std::string& gap : findings.untested) text += remark("not tested:", gap);
    if (findings.runs.size() > 1) text += "\n" + comment_line(count_verdicts(findings));
  }
  Json document = fleet_json(findings, launcher);
  document["runs"] = std::move(documents);
  return {text, std::move(document), records};
}

}  // namespace collsim::report
