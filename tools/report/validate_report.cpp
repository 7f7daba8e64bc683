#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/base/unit_text.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/json.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"
#include "validate/logs/statistics.hpp"

namespace collsim::report {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

std::string join_pairs(const Pairs& pairs, std::string_view between, std::string_view separator) {
  std::string text;
  for (const auto& [name, value] : pairs)
    text += fmt::format("{}{}{}{}", text.empty() ? "" : separator, name, between, value);
  return text;
}

Json pairs_to_json(const Pairs& pairs) {
  Json object = Json::object();
  for (const auto& [name, value] : pairs) {
    const Json number = Json::parse(value, nullptr, false);
    object[name] = number.is_number_integer() ? number : Json(value);
  }
  return object;
}

std::string_view status_of(const logs::MeasuredCase& measured) {
  return logs::case_status_names[static_cast<std::size_t>(measured.status)];
}

void add_row(Table& table, const logs::MeasuredCase& measured, const std::optional<Time>& predicted) {
  const bool timed = measured.measured > Time();
  const bool sized = measured.size > Bytes();
  table.row()
      .text("case", measured.name)
      .text("settings", join_pairs(measured.settings, "=", " "))
      .number("size", sized ? to_string(measured.size) : "-")
      .time("measured", measured.measured)
      .number("algbw", timed && sized ? fixed((measured.size / *measured.measured).gigabytes()) : "-", "GB/s")
      .number("spread", timed ? fixed(100 * measured.spread, 0) : "-", "%")
      .time("predicted", predicted)
      .number("error",
              timed && predicted ? fmt::format("{:+.1f}", 100 * (ratio(*predicted, *measured.measured) - 1))
                                 : "-",
              "%")
      .text("status",
            fmt::format("{}{}{}", status_of(measured), measured.note.empty() ? "" : ": ", measured.note));
}

}  // namespace

std::string describe_case(const logs::MeasuredCase& measured) {
  return printable(measured.name + " " + join_pairs(measured.settings, "=", " "));
}

Report report_of(const logs::Measurements& measurements,
                 const std::vector<std::optional<Time>>& predictions) {
  Table table;
  Json cases = Json::array();
  std::vector<double> errors;

  for (std::size_t i = 0; i < predictions.size(); ++i) {
    const logs::MeasuredCase& measured = measurements.cases[i];
    add_row(table, measured, predictions[i]);
    cases.push_back({{"name", measured.name},
                     {"status", status_of(measured)},
                     {"settings", pairs_to_json(measured.settings)},
                     {"size_bytes", measured.size.count()},
                     {"measured_us", us_or_null(measured.measured)},
                     {"predicted_us", us_or_null(predictions[i])},
                     {"spread", measured.spread},
                     {"note", measured.note}});
    if (measured.status == logs::CaseStatus::ok && measured.measured > Time() && predictions[i]) {
      errors.push_back(100 * std::abs(ratio(*predictions[i], *measured.measured) - 1));
    }
  }
  std::string text = comment_line(join_pairs(measurements.hardware, ": ", "; ")) + table.to_text();
  if (!errors.empty()) {
    text += fmt::format("# Over {} cases, the median error is {:.1f}% and the 90th percentile is {:.1f}%.\n",
                        errors.size(), logs::median_of(errors), logs::ninetieth_percentile_of(errors));
  }
  Json busy = Json::array();
  for (const logs::Disturbance& one : measurements.busy) {
    text += comment_line(fmt::format("The machine was busy: {}.", describe(one)));
    busy.push_back({{"kind", logs::Disturbance::kind_names[static_cast<std::size_t>(one.kind)]},
                    {"when", logs::Disturbance::when_names[static_cast<std::size_t>(one.when)]},
                    {"host", one.host},
                    {"amount", one.amount},
                    {"cores", one.cores},
                    {"note", describe(one)}});
  }
  return {
      text, {{"hardware", pairs_to_json(measurements.hardware)}, {"cases", cases}, {"busy", busy}}, cases};
}

}  // namespace collsim::report
