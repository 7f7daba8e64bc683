#include "tools/report/sweep_report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "model/units/text.hpp"
#include "tools/report/run_report.hpp"
#include "tools/report/table.hpp"

namespace collsim {
namespace {

/// The points that ran, best first, and the ways in which they are not like the baseline.
class Ranking {
 public:
  explicit Ranking(const Sweep& sweep) : sweep_(sweep), shown_(largest(sweep.baseline.results)) {
    for (const SweepPoint& point : sweep.points) {
      if (point.error) continue;
      points_.push_back(&point);
      const Call& call = largest(point.results).call;
      other_ranks_ |= point.ranks != sweep.baseline.ranks;
      other_largest_ |= call.collective != shown_.call.collective || call.size != shown_.call.size;
      other_calls_ |= !point.gain || point.gain->calls != sweep.baseline.results.size();
      by_busbw_ |= !point.gain;
    }
    std::ranges::stable_sort(points_, std::greater(), [&](const SweepPoint* point) {
      return by_busbw_ ? bus_bandwidth(largest(point->results), point->ranks).gigabytes() : point->gain->mean;
    });
  }

  std::string legend() const {
    std::string text = "# gain: the baseline's time over the point's";
    if (several_calls())
      text +=
          fmt::format(", as the geometric mean, worst and best of {} sizes", sweep_.baseline.results.size());
    text += other_largest_ ? "\n# The other columns are for each point's largest size.\n"
                           : fmt::format("\n# The other columns are for {} of {}.\n",
                                         name(shown_.call.collective), to_string(shown_.call.size));
    if (other_ranks_)
      text += "# Ranks differ: gain compares one call of the same size, and busbw the use of the links.\n";
    if (other_calls_)
      text += "# Calls differ: gain covers only those that a point shares with the baseline.\n";
    if (by_busbw_) text += "# Some points share none, so the order is by busbw.\n";
    return text;
  }

  Table table() const {
    Table table{columns()};
    std::vector<std::string> labels(sweep_.axes.size());
    labels.front() = "(baseline)";
    table.rows.push_back(row(labels, sweep_.baseline));
    for (const SweepPoint* point : points_) {
      for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = sweep_.axes[i].steps[point->steps[i]].label;
      table.rows.push_back(row(labels, *point));
    }
    return table;
  }

 private:
  bool several_calls() const { return sweep_.baseline.results.size() > 1; }

  std::vector<Column> columns() const {
    std::vector<Column> list;
    for (const Axis& axis : sweep_.axes) list.push_back({axis.heading()});
    list.push_back({"gain", "", true});
    if (several_calls()) list.insert(list.end(), {{"worst", "", true}, {"best", "", true}});
    if (other_calls_) list.push_back({"shared", "sizes", true});
    if (other_ranks_) list.push_back({"ranks", "", true});
    if (other_largest_) list.insert(list.end(), {{"collective"}, {"size", "B", true}});
    list.insert(list.end(), {{"time", "us", true}, {"busbw", "GB/s", true}, {"choice"}, {"bottleneck"}});
    return list;
  }

  std::vector<std::string> row(std::vector<std::string> cells, const SweepPoint& point) const {
    const auto gain = [&](double Gain::*part) {
      return point.gain ? fmt::format("{:.2f}x", *point.gain.*part) : "-";
    };
    const CallResult& result = largest(point.results);
    cells.push_back(gain(&Gain::mean));
    if (several_calls()) cells.insert(cells.end(), {gain(&Gain::least), gain(&Gain::most)});
    if (other_calls_) cells.push_back(std::to_string(point.gain ? point.gain->calls : 0));
    if (other_ranks_) cells.push_back(std::to_string(point.ranks));
    if (other_largest_) {
      cells.emplace_back(name(result.call.collective));
      cells.push_back(std::to_string(result.call.size.count()));
    }
    cells.insert(cells.end(), {fmt::format("{:.2f}", result.timing.value().time.us()),
                               fmt::format("{:.2f}", bus_bandwidth(result, point.ranks).gigabytes()),
                               describe_choice(result.choice), describe_move(shown_, result)});
    return cells;
  }

  const Sweep& sweep_;
  const CallResult& shown_;  // of the baseline
  std::vector<const SweepPoint*> points_;
  bool other_ranks_ = false;
  bool other_largest_ = false;
  bool other_calls_ = false;
  bool by_busbw_ = false;
};

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json point_to_json(const SweepPoint& point, const SweepPoint& baseline) {
  Json set = Json::object();
  for (const auto& [key, value] : point.set) {
    // As a number, release 2.20 would be 2.2.
    set[key] = key == "nccl.version" && value.is_scalar() ? Json(value.as_text()) : value_to_json(value);
  }
  Json results = results_to_json(point.results, point.ranks);
  for (std::size_t i = 0; i < results.size(); ++i)
    results[i]["gain"] = or_null(gain_over(baseline.results, point.results[i]));
  return {{"name", or_null(point.name)},
          {"set", set},
          {"ranks", point.error ? Json() : Json(point.ranks)},
          {"mean_gain", point.gain ? Json(point.gain->mean) : Json()},
          {"error", or_null(point.error)},
          {"warnings", point.warnings.messages()},
          {"results", results}};
}

/// One record for each result of each point, and one for a point that has none.
Json to_records(const Json& points) {
  Json records = Json::array();
  for (Json point : points) {
    const Json results = point["results"];
    point.erase("results");
    point.erase("warnings");
    if (results.empty()) records.push_back(point);
    for (const Json& result : results) records.emplace_back(point).update(result);
  }
  return records;
}

}  // namespace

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

std::string describe_choice(const Choice& choice) {
  return fmt::format("{}/{}/{}", name(choice.algorithm), name(choice.protocol), choice.channels);
}

std::string describe_move(const CallResult& before, const CallResult& after) {
  const Limit from = bottleneck_of(before).kind;
  const Bottleneck to = bottleneck_of(after);
  return fmt::format("{}{} ({})", from == to.kind ? "" : fmt::format("{} -> ", name(from)), name(to.kind),
                     to.name);
}

Report report_sweep(const System& baseline, const Sweep& sweep) {
  const Ranking ranking(sweep);
  std::string text = describe_system(baseline) + ranking.legend() + "#\n" + ranking.table().to_text();
  Json points = Json::array();
  for (const SweepPoint& point : sweep.points) {
    points.push_back(point_to_json(point, sweep.baseline));
    if (point.error) text += printable(fmt::format("# {} cannot run: {}", point.label, *point.error)) + '\n';
  }
  return {text,
          {{"baseline", point_to_json(sweep.baseline, sweep.baseline)}, {"points", points}},
          to_records(points)};
}

}  // namespace collsim
