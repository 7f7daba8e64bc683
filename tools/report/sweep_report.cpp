#include "tools/report/sweep_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>

#include "model/units/text.hpp"
#include "sim/study/gain.hpp"
#include "tools/report/json.hpp"
#include "tools/report/results.hpp"
#include "tools/report/startup_report.hpp"
#include "tools/report/step_report.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim {
namespace {

/// A point beside its record.
struct Finished {
  Finished(const SweepPoint& at, const std::string& text) : point(at), record(Json::parse(text)) {
    for (const Json& result : record.at("results")) {
      const auto collective = find_name(result.at("collective").get<std::string>(), collective_names);
      calls.push_back({{static_cast<Collective>(collective.value()), Bytes(result.at("size_bytes"))},
                       {},
                       Timing{Time::from_us(result.at("time_us"))}});
    }
  }

  bool ran() const { return record.at("error").is_null(); }
  const Json& largest_result() const { return record.at("results").at(&largest(calls) - calls.data()); }

  /// What it has in place of results, if anything.
  const Json* whole() const {
    return is_step() ? &record.at("workload") : record.contains("startup") ? &record.at("startup") : nullptr;
  }
  bool is_step() const { return record.contains("workload"); }
  std::vector<Figure> figures() const {
    return is_step() ? step_figures(*whole()) : startup_figures(*whole());
  }

  std::optional<Gain> gain_against(const Finished& baseline) const {
    if (whole() == nullptr) return gain_over(baseline.calls, calls);
    const auto time = [](const Finished& of) {
      return std::max(of.whole()->at("time_us").get<double>(), 1e-6);
    };
    const double factor = time(baseline) / time(*this);
    return Gain{factor, factor, factor, 1};
  }

  const SweepPoint& point;
  Json record;
  std::vector<CallResult> calls;  // as much of its results as a gain needs
  std::optional<Gain> gain;       // absent if it shares no call with the baseline
};

std::string text_at(const Json& object, const char* key) { return object.at(key).get<std::string>(); }

/// The table's columns that name a point, and their cells.
std::vector<Column> axis_columns(const std::vector<Axis>& axes) {
  std::vector<Column> list;
  list.reserve(axes.size());
  for (const Axis& axis : axes) list.push_back({axis.heading()});
  return list;
}

std::vector<std::string> axis_cells(const std::vector<Axis>& axes, const SweepPoint& point) {
  std::vector<std::string> cells(axes.size());
  cells.front() = "(baseline)";
  for (std::size_t i = 0; i < point.steps.size(); ++i) cells[i] = axes[i].steps[point.steps[i]].label;
  return cells;
}

/// The points that ran, best first, and the ways in which they are not like the baseline.
class Ranking {
 public:
  Ranking(const std::vector<Axis>& axes, std::span<const Finished> all)
      : axes_(axes), baseline_(all.front()), shown_(largest(baseline_.calls).call) {
    for (const Finished& point : all.subspan(1)) {
      if (!point.ran()) continue;
      points_.push_back(&point);
      const Call& call = largest(point.calls).call;
      other_ranks_ |= point.record.at("ranks") != baseline_.record.at("ranks");
      other_largest_ |= call.collective != shown_.collective || call.size != shown_.size;
      other_calls_ |= !point.gain || point.gain->calls != baseline_.calls.size();
      by_busbw_ |= !point.gain;
    }
    std::ranges::stable_sort(points_, std::greater(), [&](const Finished* point) {
      return by_busbw_ ? point->largest_result().at("busbw_GBps").get<double>() : point->gain->mean;
    });
  }

  std::string legend() const {
    std::string text = "# gain: the baseline's time over the point's";
    if (several_calls())
      text += fmt::format(", as the geometric mean, worst and best of {} sizes", baseline_.calls.size());
    text += other_largest_ ? "\n# The other columns are for each point's largest size.\n"
                           : fmt::format("\n# The other columns are for {} of {}.\n", name(shown_.collective),
                                         to_string(shown_.size));
    if (other_ranks_)
      text += "# Ranks differ: gain compares one call of the same size, and busbw the use of the links.\n";
    if (other_calls_)
      text += "# Calls differ: gain covers only those that a point shares with the baseline.\n";
    if (by_busbw_) text += "# Some points share none, so the order is by busbw.\n";
    return text;
  }

  Table table() const {
    Table table{columns()};
    table.rows.push_back(row(baseline_));
    for (const Finished* point : points_) table.rows.push_back(row(*point));
    return table;
  }

 private:
  bool several_calls() const { return baseline_.calls.size() > 1; }

  std::vector<Column> columns() const {
    std::vector<Column> list = axis_columns(axes_);
    list.push_back({"gain", "", true});
    if (several_calls()) list.insert(list.end(), {{"worst", "", true}, {"best", "", true}});
    if (other_calls_) list.push_back({"shared", "sizes", true});
    if (other_ranks_) list.push_back({"ranks", "", true});
    if (other_largest_) list.insert(list.end(), {{"collective"}, {"size", "B", true}});
    list.insert(list.end(), {{"time", "us", true}, {"busbw", "GB/s", true}, {"choice"}, {"bottleneck"}});
    return list;
  }

  std::vector<std::string> row(const Finished& point) const {
    std::vector<std::string> cells = axis_cells(axes_, point.point);
    const auto gain = [&](double Gain::*part) {
      return point.gain ? fmt::format("{:.2f}x", *point.gain.*part) : "-";
    };
    const Json& result = point.largest_result();
    cells.push_back(gain(&Gain::mean));
    if (several_calls()) cells.insert(cells.end(), {gain(&Gain::least), gain(&Gain::most)});
    if (other_calls_) cells.push_back(std::to_string(point.gain ? point.gain->calls : 0));
    if (other_ranks_) cells.push_back(point.record.at("ranks").dump());
    if (other_largest_)
      cells.insert(cells.end(), {text_at(result, "collective"), result.at("size_bytes").dump()});
    const Json& bottleneck = result.at("bottleneck");
    cells.insert(cells.end(), {fmt::format("{:.2f}", result.at("time_us").get<double>()),
                               fmt::format("{:.2f}", result.at("busbw_GBps").get<double>()),
                               describe_choice(text_at(result, "algorithm"), text_at(result, "protocol"),
                                               result.at("channels")),
                               describe_move(text_at(baseline_.largest_result().at("bottleneck"), "kind"),
                                             text_at(bottleneck, "kind"), text_at(bottleneck, "name"))});
    return cells;
  }

  const std::vector<Axis>& axes_;
  const Finished& baseline_;
  const Call& shown_;  // of the baseline
  std::vector<const Finished*> points_;
  bool other_ranks_ = false;
  bool other_largest_ = false;
  bool other_calls_ = false;
  bool by_busbw_ = false;
};

/// For sweeps whose points have one time each: the baseline, then the points that ran, best first.
std::string rank_by_time(const std::vector<Axis>& axes, std::span<const Finished> all) {
  std::vector<const Finished*> points;
  for (const Finished& point : all) {
    if (point.ran()) points.push_back(&point);
  }
  std::stable_sort(points.begin() + 1, points.end(),
                   [](const Finished* a, const Finished* b) { return a->gain->mean > b->gain->mean; });
  Table table{axis_columns(axes)};
  table.columns.insert(table.columns.end(), {{"gain", "", true}, {"ranks", "", true}});
  for (const Figure& figure : all.front().figures()) table.columns.push_back(figure.column);
  for (const Finished* point : points) {
    std::vector<std::string>& cells = table.rows.emplace_back(axis_cells(axes, point->point));
    cells.insert(cells.end(), {fmt::format("{:.2f}x", point->gain->mean), point->record.at("ranks").dump()});
    for (const Figure& figure : point->figures()) cells.push_back(figure.text);
  }
  return fmt::format("# gain: the baseline's {} over the point's\n#\n{}",
                     all.front().is_step() ? "step time" : "estimated start-up time", table.to_text());
}

/// Each warning once. One that holds for only some of the points says which.
void gather_warnings(const std::vector<Finished>& points, Warnings& warnings) {
  constexpr std::size_t most_named = 3;
  Warnings all;
  std::map<std::string, std::vector<std::string_view>> labels;
  std::size_t counted = 0;
  for (const Finished& point : points) {
    if (!point.ran()) continue;
    ++counted;
    for (const Json& message : point.record.at("warnings")) {
      all.add(message.get<std::string>());
      labels[message].push_back(point.point.label);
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
  if (value.is_list()) {
    Json list = Json::array();
    for (const Value& item : value.items()) list.push_back(value_to_json(item));
    return list;
  }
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

Json point_to_json(const Finished& point, const Finished& baseline) {
  Json set = Json::object();
  for (const auto& [key, value] : point.point.set) {
    // As a number, release 2.20 would be 2.2.
    set[key] = key == "nccl.version" && value.is_scalar() ? Json(value.as_text()) : value_to_json(value);
  }
  Json json{{"name", or_null(point.point.name)},
            {"set", set},
            {"ranks", {}},
            {"mean_gain", point.gain ? Json(point.gain->mean) : Json()}};
  json.update(point.record);
  for (std::size_t i = 0; i < point.calls.size(); ++i)
    json["results"][i]["gain"] = or_null(gain_over(baseline.calls, point.calls[i]));
  return json;
}

/// One record for each result of each point, and one for a point that has none.
Json to_records(const Json& points) {
  Json records = Json::array();
  for (Json point : points) {
    const Json results = point["results"];
    point.erase("results");
    point.erase("warnings");
    if (point.contains("workload")) point["workload"].erase("operations");
    if (results.empty()) records.push_back(point);
    for (const Json& result : results) records.emplace_back(point).update(result);
  }
  return records;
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

Report report_sweep(const System& baseline, const Sweep& sweep, const std::vector<std::string>& records,
                    Warnings& warnings) {
  std::vector<Finished> all;
  for (std::size_t i = 0; i < records.size(); ++i) {
    Finished& point = all.emplace_back(sweep.points[i], records[i]);
    point.gain = point.gain_against(all.front());
  }
  gather_warnings(all, warnings);
  std::string text = describe_system(baseline);
  if (all.front().whole() != nullptr) {
    text += rank_by_time(sweep.axes, all);
  } else {
    const Ranking ranking(sweep.axes, all);
    text += ranking.legend() + "#\n" + ranking.table().to_text();
  }
  Json points = Json::array();
  for (const Finished& point : std::span(all).subspan(1)) {
    points.push_back(point_to_json(point, all.front()));
    if (!point.ran())
      text +=
          printable(fmt::format("# {} cannot run: {}", point.point.label, text_at(point.record, "error"))) +
          '\n';
  }
  return {
      text, {{"baseline", point_to_json(all.front(), all.front())}, {"points", points}}, to_records(points)};
}

}  // namespace collsim
