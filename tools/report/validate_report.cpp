#include "tools/report/validate_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/base/unit_text.hpp"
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

std::vector<std::string> row_of(const logs::MeasuredCase& measured, const std::optional<Time>& predicted) {
  const auto time = [](const std::optional<Time>& value) { return value ? microseconds(*value) : "-"; };
  const bool timed = measured.measured > Time();
  return {
      measured.name,
      join_pairs(measured.settings, "=", " "),
      measured.size > Bytes() ? to_string(measured.size) : "-",
      time(measured.measured),
      timed && measured.size > Bytes()
          ? fmt::format("{:.2f}", (measured.size / *measured.measured).gigabytes())
          : "-",
      timed ? fmt::format("{:.0f}", 100 * measured.spread) : "-",
      time(predicted),
      timed && predicted ? fmt::format("{:+.1f}", 100 * (ratio(*predicted, *measured.measured) - 1)) : "-",
      fmt::format("{}{}{}", status_of(measured), measured.note.empty() ? "" : ": ", measured.note)};
}

}  // namespace

std::string describe_case(const logs::MeasuredCase& measured) {
  return printable(measured.name + " " + join_pairs(measured.settings, "=", " "));
}

Report report_validation(const logs::Measurements& measurements,
                         const std::vector<std::optional<Time>>& predictions) {
  Table table{{{"case"},
               {"settings"},
               {"size", "", true},
               {"measured", "us", true},
               {"algbw", "GB/s", true},
               {"spread", "%", true},
               {"predicted", "us", true},
               {"error", "%", true},
               {"status"}}};
  Json cases = Json::array();
  std::vector<double> errors;

  for (std::size_t i = 0; i < predictions.size(); ++i) {
    const logs::MeasuredCase& measured = measurements.cases[i];
    table.rows.push_back(row_of(measured, predictions[i]));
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
  std::string text = "# " + printable(join_pairs(measurements.hardware, ": ", "; ")) + "\n" + table.to_text();
  if (!errors.empty()) {
    text += fmt::format("# error over {} cases: median {:.1f}%, 90th percentile {:.1f}%\n", errors.size(),
                        logs::median_of(errors), logs::ninetieth_percentile_of(errors));
  }
  return {text, {{"hardware", pairs_to_json(measurements.hardware)}, {"cases", cases}}, cases};
}

}  // namespace collsim::report
