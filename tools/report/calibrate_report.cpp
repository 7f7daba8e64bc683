#include "tools/report/calibrate_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "tools/report/json.hpp"
#include "tools/report/table.hpp"

namespace collsim::report {
namespace {

struct Subset {
  const char* label;
  const char* key;
  std::optional<calibrate::Role> role;
};

constexpr std::array<Subset, 4> subsets{
    {{"held-out sizes", "held_out_sizes", calibrate::Role::held_out_size},
     {"held-out settings", "held_out_settings", calibrate::Role::held_out_setting},
     {"held-out files", "held_out_files", calibrate::Role::held_out_group},
     {"all, refitted", "all", std::nullopt}}};

std::string in_percent(double share) { return fmt::format("{:.1f}", 100 * share); }

Json errors_to_json(const calibrate::Errors& errors) {
  return {{"median", errors.median}, {"p90", errors.p90}, {"worst", errors.worst}};
}

Json accuracy_to_json(const calibrate::Dataset& dataset, const calibrate::Calibration& calibration,
                      std::optional<std::size_t> group) {
  Json json;
  for (const Subset& subset : subsets) {
    json[subset.key] = nullptr;
    if (const auto found = calibrate::accuracy(dataset, calibration, group, subset.role)) {
      json[subset.key] = {{"points", found->points},
                          {"before", errors_to_json(found->before)},
                          {"after", errors_to_json(found->after)}};
    }
  }
  return json;
}

std::string accuracy_table(const calibrate::Dataset& dataset, const calibrate::Calibration& calibration) {
  Table table{{{"group"},
               {"points"},
               {"count", "", true},
               {"before", "median", true},
               {"before", "worst", true},
               {"after", "median", true},
               {"after", "p90", true},
               {"after", "worst", true}}};
  const bool refitted = std::ranges::any_of(calibration.points, [](const calibrate::FittedPoint& point) {
    return point.role != calibrate::Role::fitted;
  });
  const auto add = [&](const std::string& name, std::optional<std::size_t> group) {
    for (const Subset& subset : subsets) {
      const auto found = calibrate::accuracy(dataset, calibration, group, subset.role);
      if (!found) continue;
      table.rows.push_back({name, refitted ? subset.label : "all", std::to_string(found->points),
                            in_percent(found->before.median), in_percent(found->before.worst),
                            in_percent(found->after.median), in_percent(found->after.p90),
                            in_percent(found->after.worst)});
    }
  };
  for (std::size_t group = 0; group < dataset.groups.size(); ++group) add(dataset.groups[group], group);
  if (dataset.groups.size() > 1) add("together", std::nullopt);
  return fmt::format("# Error of the predicted time, in percent. {}\n{}",
                     refitted ? "Held-out points are predicted by a fit that did not see them."
                              : "No point was held out, so expect more on others.",
                     table.to_text());
}

std::string costs_table(const calibrate::Calibration& calibration) {
  Table table{{{"cost"}, {"before", "", true}, {"after", "", true}, {"uncertainty", "", true}, {""}}};
  for (const calibrate::FittedCost& cost : calibration.costs) {
    if (!cost.uncertainty) continue;
    table.rows.push_back({cost.key, cost.text(cost.start), cost.text(cost.value),
                          "+-" + in_percent(*cost.uncertainty) + "%", cost.at_bound ? "at its bound" : ""});
  }
  return table.rows.empty() ? "# These points determine no cost.\n" : table.to_text();
}

/// One line for each part: "gpu.hopper: switch_hop, memory_copy".
std::string undetermined_list(const calibrate::Calibration& calibration) {
  std::string text;
  std::string part;
  for (const calibrate::FittedCost& cost : calibration.costs) {
    if (cost.uncertainty) continue;
    std::size_t end = cost.key.find('.');
    if (const std::size_t next = cost.key.find('.', end + 1); next != std::string::npos) end = next;
    const std::string previous = std::exchange(part, cost.key.substr(0, end));
    text += (previous == part ? ", " : "\n#   " + part + ": ") + cost.key.substr(end + 1);
  }
  return text.empty() ? "" : "\n# Not determined by these points, so left as they were:" + text + "\n";
}

Json points_to_json(const calibrate::Dataset& dataset, const calibrate::Calibration& calibration) {
  Json points = Json::array();
  for (std::size_t i = 0; i < dataset.points.size(); ++i) {
    const calibrate::Point& point = dataset.points[i];
    const calibrate::FittedPoint& fitted = calibration.points[i];
    const bool held_out = fitted.role != calibrate::Role::fitted;
    points.push_back(
        {{"group", dataset.groups[point.series->group]},
         {"name", point.series->name},
         {"collective", name(point.call.collective)},
         {"nodes", point.series->scenario.nodes()},
         {"ranks", point.series->scenario.ranks()},
         {"size_bytes", point.call.size.count()},
         {"measured_us", point.measured.us()},
         {"before_us", fitted.before.us()},
         {"after_us", fitted.after.us()},
         {"held_out", held_out ? Json(calibrate::role_names[static_cast<std::size_t>(fitted.role)]) : Json()},
         {"held_out_us", held_out ? Json(fitted.trial.us()) : Json()}});
  }
  return points;
}

}  // namespace

Report report_calibration(const calibrate::Dataset& dataset, const calibrate::Calibration& calibration) {
  Json costs = Json::array();
  for (const calibrate::FittedCost& cost : calibration.costs) {
    costs.push_back({{"key", cost.key},
                     {"unit", cost.unit},
                     {"before", cost.start},
                     {"after", cost.value},
                     {"determined", cost.uncertainty.has_value()},
                     {"uncertainty", or_null(cost.uncertainty)},
                     {"at_bound", cost.at_bound}});
  }
  Json groups = Json::array();
  for (std::size_t group = 0; group < dataset.groups.size(); ++group)
    groups.push_back(
        {{"name", dataset.groups[group]}, {"error", accuracy_to_json(dataset, calibration, group)}});
  return {
      accuracy_table(dataset, calibration) + "\n" + costs_table(calibration) + undetermined_list(calibration),
      {{"error", accuracy_to_json(dataset, calibration, std::nullopt)},
       {"groups", groups},
       {"parameters", costs},
       {"points", points_to_json(dataset, calibration)}},
      costs};
}

void add_fit_caveats(const calibrate::Dataset& dataset, const calibrate::Calibration& calibration,
                     Warnings& warnings) {
  constexpr double poor_fit = 0.15;
  constexpr double far_factor = 5;
  constexpr double far_efficiency_factor = 1.5;
  for (std::size_t group = 0; group < dataset.groups.size(); ++group) {
    const double error = calibrate::accuracy(dataset, calibration, group, std::nullopt).value().after.median;
    if (error <= poor_fit) continue;
    warnings.add(
        {dataset.groups[group]},
        fmt::format("the median error is still {}%: the times are noisy, or the scenario is not what ran",
                    in_percent(error)));
  }
  std::vector<std::string_view> far;
  for (const calibrate::FittedCost& cost : calibration.costs) {
    const double factor = std::max(cost.value / cost.start, cost.start / cost.value);
    if (!cost.key.starts_with("own.") &&
        factor > (cost.key.ends_with("efficiency") ? far_efficiency_factor : far_factor))
      far.emplace_back(cost.key);
  }
  if (far.empty()) return;
  warnings.add(
      fmt::format("{} moved far from the usual; if the machine is faulty or the topology is wrong, the "
                  "profile now hides that",
                  fmt::join(far, ", ")));
}

}  // namespace collsim::report
