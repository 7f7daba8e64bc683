#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "tools/report/answers.hpp"
#include "tools/report/json.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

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

Json errors_to_json(const calibrate::Errors& errors) {
  return {{"median", errors.median}, {"p90", errors.p90}, {"worst", errors.worst}};
}

Json accuracy_to_json(const calibrate::FittedProfile& fit, std::optional<std::size_t> group) {
  Json json;
  for (const Subset& subset : subsets) {
    json[subset.key] = nullptr;
    if (const auto found = calibrate::accuracy(fit.dataset, fit.calibration, group, subset.role)) {
      json[subset.key] = {{"points", found->points},
                          {"before", errors_to_json(found->before)},
                          {"after", errors_to_json(found->after)}};
    }
  }
  return json;
}

std::string accuracy_table(const calibrate::FittedProfile& fit) {
  Table table;
  const bool refitted = std::ranges::any_of(fit.calibration.points, [](const calibrate::FittedPoint& point) {
    return point.role != calibrate::Role::fitted;
  });
  const auto add = [&](const std::string& name, std::optional<std::size_t> group) {
    for (const Subset& subset : subsets) {
      const auto found = calibrate::accuracy(fit.dataset, fit.calibration, group, subset.role);
      if (!found) continue;
      table.row()
          .text("group", name)
          .text("points", refitted ? subset.label : "all")
          .count("count", found->points)
          .number("before", fixed(100 * found->before.median, 1), "median")
          .number("before", fixed(100 * found->before.worst, 1), "worst")
          .number("after", fixed(100 * found->after.median, 1), "median")
          .number("after", fixed(100 * found->after.p90, 1), "p90")
          .number("after", fixed(100 * found->after.worst, 1), "worst");
    }
  };
  for (std::size_t group = 0; group < fit.dataset.groups.size(); ++group)
    add(fit.dataset.groups[group], group);
  if (fit.dataset.groups.size() > 1) add("together", std::nullopt);
  return fmt::format(
      "# This is the error of the predicted time, in percent, before and after the fit.\n# {}\n{}",
      refitted ? "Held-out points are predicted by a fit that did not see them."
               : "No point was held out, so expect larger errors on other sizes and settings.",
      table.to_text());
}

std::string costs_table(const calibrate::FittedProfile& fit) {
  Table table;
  for (const calibrate::FittedCost& cost : fit.calibration.costs) {
    if (!cost.uncertainty) continue;
    table.row()
        .text("cost", cost.key)
        .number("before", cost.text(cost.start))
        .number("after", cost.text(cost.value))
        .number("uncertainty", "+-" + percent(*cost.uncertainty, 1))
        .text("", cost.at_bound ? "at the end of its allowed range" : "");
  }
  const std::string text = table.to_text();
  return text.empty() ? "# These measurements determine no cost.\n" : text;
}

/// One line for each part: "gpu.hopper: switch_hop, memory_copy".
std::string undetermined_list(const calibrate::FittedProfile& fit) {
  std::string text;
  std::string part;
  for (const calibrate::FittedCost& cost : fit.calibration.costs) {
    if (cost.uncertainty) continue;
    std::size_t end = cost.key.find('.');
    if (const std::size_t next = cost.key.find('.', end + 1); next != std::string::npos) end = next;
    const std::string previous = std::exchange(part, cost.key.substr(0, end));
    text += (previous == part ? ", " : "\n#   " + part + ": ") + cost.key.substr(end + 1);
  }
  return text.empty()
             ? ""
             : "\n# The measurements do not determine these costs, so they keep their values:" + text + "\n";
}

std::string describe_coverage(const calibrate::Coverage& coverage) {
  std::string text =
      coverage.regimes.empty()
          ? "\n# The profile narrows no range.\n"
          : "\n# These errors hold only for calls like the measured ones, and the profile narrows only "
            "their ranges.\n";
  Table table;
  for (const calibrate::WantedRun& run : coverage.wanted) {
    table.row()
        .count("nodes", run.nodes)
        .count("GPUs of each", run.gpus_per_node)
        .text("run", run.command)
        .text("because", run.reason);
  }
  return coverage.wanted.empty()
             ? text
             : text + "# These runs of nccl-tests would determine more:\n" + table.to_comment();
}

Json wanted_run_to_json(const calibrate::WantedRun& run) {
  return {{"command", run.command},
          {"nodes", run.nodes},
          {"gpus_per_node", run.gpus_per_node},
          {"reason", run.reason}};
}

Json points_to_json(const calibrate::FittedProfile& fit) {
  Json points = Json::array();
  for (std::size_t i = 0; i < fit.dataset.points.size(); ++i) {
    const calibrate::Point& point = fit.dataset.points[i];
    const calibrate::FittedPoint& fitted = fit.calibration.points[i];
    const bool held_out = fitted.role != calibrate::Role::fitted;
    points.push_back(
        {{"group", fit.dataset.groups[point.series->group]},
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

/// Warns of what a user could miss in the report: a poor fit, and costs that no healthy machine has.
void add_fit_caveats(const calibrate::FittedProfile& fit, Warnings& warnings) {
  constexpr double poor_fit = 0.15;
  constexpr double far_factor = 5;
  constexpr double far_efficiency_factor = 1.5;
  for (std::size_t group = 0; group < fit.dataset.groups.size(); ++group) {
    const double error =
        calibrate::accuracy(fit.dataset, fit.calibration, group, std::nullopt).value().after.median;
    if (error <= poor_fit) continue;
    warnings.add(
        {fit.dataset.groups[group]},
        fmt::format("the median error is still {}: the times are noisy, or the scenario is not what ran",
                    percent(error, 1)));
  }
  std::vector<std::string_view> far;
  for (const calibrate::FittedCost& cost : fit.calibration.costs) {
    const double factor = std::max(cost.value / cost.start, cost.start / cost.value);
    if (!cost.key.starts_with("own.") &&
        factor > (cost.key.ends_with("efficiency") ? far_efficiency_factor : far_factor))
      far.emplace_back(cost.key);
  }
  if (far.empty()) return;
  warnings.add(fmt::format(
      "{} moved far from the usual values; if the machine is faulty or the topology is wrong, the "
      "profile now hides that",
      fmt::join(far, ", ")));
}

}  // namespace

Report report_of(const calibrate::FittedProfile& fit, Warnings& warnings) {
  add_fit_caveats(fit, warnings);
  Json costs = Json::array();
  for (const calibrate::FittedCost& cost : fit.calibration.costs) {
    costs.push_back({{"key", cost.key},
                     {"unit", cost.unit},
                     {"before", cost.start},
                     {"after", cost.value},
                     {"determined", cost.uncertainty.has_value()},
                     {"uncertainty", or_null(cost.uncertainty)},
                     {"at_bound", cost.at_bound}});
  }
  Json groups = Json::array();
  for (std::size_t group = 0; group < fit.dataset.groups.size(); ++group)
    groups.push_back({{"name", fit.dataset.groups[group]}, {"error", accuracy_to_json(fit, group)}});
  return {accuracy_table(fit) + "\n" + costs_table(fit) + undetermined_list(fit) +
              describe_coverage(fit.coverage),
          {{"error", accuracy_to_json(fit, std::nullopt)},
           {"groups", groups},
           {"parameters", costs},
           {"next_runs", list_of(fit.coverage.wanted, wanted_run_to_json)},
           {"points", points_to_json(fit)}},
          costs};
}

}  // namespace collsim::report
