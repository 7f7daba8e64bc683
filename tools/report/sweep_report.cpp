#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/base/unit_text.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/parts_report.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"
#include "tools/report/step_parts.hpp"
#include "tools/report/sweep_findings.hpp"
#include "tools/report/text.hpp"
#include "tools/report/topology_report.hpp"

namespace collsim::report {
namespace {

/// Each warning once. One that holds for only some of the points says which, by its keys or in words.
void gather_warnings(const std::vector<FinishedPoint>& points, bool in_words, Warnings& warnings) {
  constexpr std::size_t most_named = 3;
  Warnings all;
  std::map<std::string, std::vector<std::string_view>> labels;
  std::size_t counted = 0;
  for (const FinishedPoint& point : points) {
    if (!point.ran()) continue;
    ++counted;
    std::vector<std::string> messages = point.point.about_prices.messages();
    for (const Json& message : point.record.at("warnings")) messages.push_back(message);
    for (const std::string& message : messages) {
      all.add(message);
      labels[message].push_back(in_words ? point.label : point.point.label);
    }
  }
  for (const std::string& message : all.messages()) {
    const std::span<const std::string_view> at = labels[message];
    const std::string more =
        at.size() > most_named ? fmt::format("; and {} more", at.size() - most_named) : "";
    warnings.add(at.size() == counted
                     ? message
                     : fmt::format("{} (at {}{})", message,
                                   fmt::join(at.first(std::min(at.size(), most_named)), "; "), more));
  }
}

/// A scenario value with its numbers and booleans typed.
Json value_to_json(const Value& value) {
  if (value.is_null()) return {};
  if (value.is_list()) return list_of(value.items(), value_to_json);
  if (value.is_map()) {
    Json map = Json::object();
    for (const Value& entry : value.entries()) map[entry.key()] = value_to_json(entry);
    return map;
  }
  const std::string& text = value.as_text();
  if (const std::string word = lower_case(text); word == "true" || word == "false") return word == "true";
  const auto number = parse_number(text);
  if (!number || value.key() == "version") return text;
  const bool whole = *number == std::floor(*number) && std::abs(*number) < 0x1p53;
  return whole ? Json(static_cast<std::int64_t>(*number)) : Json(*number);
}

Json mean_or_null(const std::optional<Gain>& gain) { return gain ? Json(gain->mean) : Json(); }

Json outcome_to_json(const FinishedPoint& point, const FinishedPoint& baseline) {
  Json set = Json::object();
  for (const auto& [key, value] : point.point.set) {
    // As a number, release 2.20 would be 2.2.
    set[key] = key == "nccl.version" && value.is_scalar() ? Json(value.as_text()) : value_to_json(value);
  }
  Json json{{"name", or_null(point.point.name)},
            {"set", set},
            {"ranks", {}},
            {"mean_gain", mean_or_null(point.gain)}};
  json.update(point.record);
  json.update(gain_range_to_json("mean_gain", point.gain_range));
  for (std::size_t i = 0; i < point.calls.size(); ++i) {
    json["results"][i]["gain"] = or_null(gain_over(baseline.calls, point.calls[i]));
    json["results"][i].update(gain_range_to_json("gain", point.gain_ranges[i]));
  }
  return json;
}

Json placing_to_json(const Placing& placing) {
  Json json{{"comparison", placing.comparison},
            {"mean_time_us", placing.time.us()},
            {"as_fast", placing.as_fast},
            {"slowdown", placing.slowdown}};
  json.update(gain_range_to_json("slowdown", placing.slowdown_range));
  if (!placing.cost) return json;
  json.update({{"compared_cost", *placing.cost},
               {"saving", or_null(placing.saving)},
               {"unbeaten", !placing.beaten_by},
               {"beaten_by", or_null(placing.beaten_by)},
               {"beaten_within_noise", placing.beaten_by ? Json(placing.beaten_within_noise) : Json()}});
  return json;
}

/// How far the point's gain can be taken at its word.
Json standing_to_json(const FinishedPoint& finished, const FinishedPoint& baseline) {
  const SweepPoint& point = finished.point;
  Json json{{"work", or_null(point.work)},
            {"same_work", point.work ? Json(point.work == 0) : Json()},
            {"work_changes", point.work_changes},
            {"same_work_gain", or_null(finished.same_work_gain)}};
  if (point.bill.parts.has_fabric) json["switch_ports"] = ports_to_json(point.switch_ports());
  json.update({{"number", &finished - &baseline}, {"label", finished.label}});
  if (point.work) json.update(bill_to_json(point.bill));
  if (finished.placing) json.update(placing_to_json(*finished.placing));
  return json;
}

Json point_to_json(const FinishedPoint& point, const FinishedPoint& baseline) {
  Json json = outcome_to_json(point, baseline);
  json.update(standing_to_json(point, baseline));
  Json& gains = json["collective_gains"] = Json::object();
  for (const auto& [collective, gain] : point.gains_by_collective)
    gains[std::string(name(collective))] = mean_or_null(gain);
  return json;
}

/// One record for each result of a point, or one if it has none.
void add_records(const FinishedPoint& point, const FinishedPoint& baseline,
                 const std::vector<std::string>& no_effect, Json& records) {
  Json outcome = outcome_to_json(point, baseline);
  const Json results = outcome["results"];
  outcome.erase("results");
  outcome.erase("warnings");
  if (point.is_step()) {
    for (const char* list : {"operations", "ranks"}) outcome["workload"].erase(list);
  }
  Json comparison = standing_to_json(point, baseline);
  comparison["work_changes"] = fmt::format("{}", fmt::join(point.point.work_changes, "; "));
  comparison["no_effect"] = fmt::format("{}", fmt::join(no_effect, "; "));
  if (results.empty()) records.emplace_back(outcome).update(comparison);
  for (std::size_t i = 0; i < results.size(); ++i) {
    Json& record = records.emplace_back(outcome);
    record.update(results[i]);
    record["collective_gain"] = mean_or_null(point.gain_of(point.calls[i].call.collective));
    record.update(comparison);
  }
}

Json comparison_to_json(const Comparison& comparison, const Conclusion& conclusion) {
  return {{"points", comparison.points},
          {"per_gpu", comparison.per_gpu},
          {"choice", comparison.choice},
          {"steps_down", comparison.steps_down},
          {"other_nodes", or_null(comparison.other_nodes)},
          {"headline", conclusion.headline},
          {"findings", conclusion.findings},
          {"caveats", conclusion.caveats}};
}

std::string as_comments(const Conclusion& conclusion) {
  std::string text = "#\n" + wrap(conclusion.headline + ".", "# ", "#   ");
  for (const std::string& finding : conclusion.findings) text += wrap(finding, "# ", "#   ");
  return text + wrap(fmt::format("{}", fmt::join(conclusion.caveats, " ")), "# ", "#   ");
}

std::vector<std::string> headings_without_effect(const Sweep& sweep, const std::vector<FinishedPoint>& all) {
  std::vector<std::vector<Time>> times(all.size());
  std::ranges::transform(all, times.begin(), &FinishedPoint::times);
  std::vector<std::string> headings;
  for (const Axis* axis : axes_without_effect(sweep, times)) headings.push_back(axis->heading());
  return headings;
}

}  // namespace

std::string point_record(const PointResult& point) {
  Json record{{"ranks", point.error ? Json() : Json(point.ranks)},
              {"error", or_null(point.error)},
              {"warnings", point.warnings.messages()},
              {"results", results_to_json(point.results, point.ranks)}};
  if (point.startup) record["startup"] = startup_to_json(*point.startup);
  if (point.step) record["workload"] = step_to_json(*point.step);
  return on_one_line(record);
}

std::optional<std::string> error_in(const std::string& record) {
  const Json error = Json::parse(record).at("error");
  return error.is_null() ? std::nullopt : std::optional(error.get<std::string>());
}

std::string describe_point(const SweepPoint& point, const std::string& record) {
  const FinishedPoint finished(point, record);
  const std::string label = point.steps.empty() ? "baseline" : point.label;
  if (!finished.ran()) return printable(label + " cannot run: " + text_at(finished.record, "error"));
  if (const Json* whole = finished.whole()) {
    return printable(fmt::format("{}: {} takes {} us", label, finished.is_step() ? "a step" : "start-up",
                                 fixed(whole->at("time_us"))));
  }
  const Json& result = finished.largest_result();
  return printable(fmt::format(
      "{}: {} of {} takes {} us, busbw {} GB/s, bottleneck {} ({})", label, text_at(result, "collective"),
      to_string(Bytes(result.at("size_bytes"))), fixed(result.at("time_us")), fixed(result.at("busbw_GBps")),
      text_at(result.at("bottleneck"), "kind"), text_at(result.at("bottleneck"), "name")));
}

std::vector<std::string> records_of(const std::vector<PointResult>& results) {
  std::vector<std::string> records(results.size());
  std::ranges::transform(results, records.begin(), point_record);
  return records;
}

void require_a_point(const std::vector<std::string>& records) {
  if (std::all_of(records.begin() + 1, records.end(), error_in))
    throw InputError("no point of the sweep can run");
}

Report report_of(const Sweep& sweep, const std::vector<std::string>& records, Warnings& warnings) {
  const FinishedSweep finished = finish_points(sweep, records);
  const std::vector<FinishedPoint>& all = finished.points;
  warnings.add(sweep.about_prices);
  gather_warnings(all, /*in_words=*/sweep.has_prices(), warnings);
  const Experiment baseline = sweep.baseline();
  const auto& workload = baseline.scenario().workload;
  const Recorded* recorded = workload && workload->recorded ? &*workload->recorded : nullptr;
  std::string text = describe_system(baseline.system()) + (workload ? describe_recording(*workload) : "") +
                     tabulate_sweep(sweep, all);
  if (recorded != nullptr)
    text += fmt::format("# The baseline is a prediction too. The recorded step took {:.2f} us.\n",
                        recorded->step.us());
  const std::vector<std::string> no_effect = headings_without_effect(sweep, all);
  for (const std::string& heading : no_effect) {
    text += comment_line(
        "Every value of " + heading +
        " gives exactly the same times: it does not matter to this job, or the model leaves its effect out.");
  }
  RangeNotes notes;
  for (const FinishedPoint& point : all) {
    for (const Compared& side : point.sides()) notes.add(side.range);
  }
  text += notes.to_comment();
  Json points = Json::array();
  Json rows = Json::array();
  for (const FinishedPoint& point : std::span(all).subspan(1)) {
    points.push_back(point_to_json(point, all.front()));
    add_records(point, all.front(), no_effect, rows);
    if (!point.ran())
      text += comment_line(point.point.label + " cannot run: " + text_at(point.record, "error"));
  }
  Json comparisons = Json::array();
  for (const Comparison& comparison : finished.comparisons) {
    const Conclusion conclusion = put_in_words(comparison, all);
    comparisons.push_back(comparison_to_json(comparison, conclusion));
    // Without costs, the table's order says it all.
    if (sweep.has_prices()) text += as_comments(conclusion);
  }
  Json document{{"baseline", point_to_json(all.front(), all.front())},
                {"points", points},
                {"comparisons", comparisons},
                {"no_effect", no_effect},
                {"range_notes", notes.to_json()}};
  if (recorded != nullptr)
    document["recorded"] = {{"time_us", recorded->step.us()}, {"assumptions", recorded->assumptions}};
  return {text, document, rows};
}

}  // namespace collsim::report
