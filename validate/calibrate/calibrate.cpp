#include "validate/calibrate/calibrate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "model/base/yaml.hpp"
#include "model/scenario/cost/migration.hpp"
#include "validate/calibrate/solver.hpp"
#include "validate/logs/statistics.hpp"

namespace collsim::calibrate {
namespace {

/// In events: about ten seconds of one core. A further trial fit runs only if it is likely to end within
/// this.
constexpr std::int64_t effort_for_trials = 200'000'000;
/// With fewer, what is left would be too little to fit.
constexpr int fewest_to_choose_from = 3;
constexpr double most_trials = 1000;

std::vector<HardwareKind> list_hardware(const Dataset& dataset) {
  std::vector<HardwareKind> kinds;
  for (const Series& series : dataset.series) {
    const HardwareKind kind = hardware_kind(series.scenario.cluster, series.scenario.job);
    // One node alone is the same hardware as several of them on a network.
    const auto known =
        std::ranges::find_if(kinds, [&](const HardwareKind& other) { return alike(kind, other); });
    if (known == kinds.end()) {
      kinds.push_back(kind);
    } else if (kind.network) {
      *known = kind;
    }
  }
  return kinds;
}

/// Topologies may start a cost from different values. The profile has one: that of the series it matters most
/// to.
const Series& series_most_affected(const Dataset& dataset, const Response& response,
                                   const Parameter& parameter, std::size_t k) {
  const auto weight = [&](std::size_t point) {
    return std::pair(std::abs(response.slopes(point)[k]), concerns(parameter, *dataset.points[point].series));
  };
  std::size_t most = 0;
  for (std::size_t point = 1; point < dataset.points.size(); ++point) {
    if (weight(point) > weight(most)) most = point;
  }
  return *dataset.points[most].series;
}

FittedCost describe_cost(const Parameter& parameter, CostProfile start, double offset,
                         std::optional<double> deviation) {
  const CostEntry entry = start.entries()[parameter.entry];
  const double expected = magnitude(entry) * std::exp(parameter.centre);
  scale(entry, std::exp(offset));
  return {.key = parameter.key,
          .unit = std::string(unit_of(entry)),
          .start = expected,
          .value = magnitude(entry),
          .uncertainty = deviation,
          .at_bound = offset != 0 && std::min(offset - parameter.least, parameter.most - offset) < 1e-9};
}

struct HoldOut {
  Role role = Role::fitted;
  int trial = 0;  // the one that leaves the point out
};

/// Multiples of the golden ratio spread evenly and never repeat, so the picks cannot fall in step with a
/// grid.
double scatter(std::size_t index) { return std::fmod(static_cast<double>(index + 1) * std::numbers::phi, 1); }

/// The trial of each setting that is left out whole.
std::map<CaseSetting, int> deal_settings(const std::vector<CaseSetting>& family, int trials, int& turn) {
  std::map<CaseSetting, int> dealt;
  const auto count = static_cast<double>(family.size());
  for (std::size_t i = 0; 2 * dealt.size() < family.size(); ++i) {
    if (dealt.emplace(family[static_cast<std::size_t>(scatter(i) * count)], turn % trials).second) ++turn;
  }
  return dealt;
}

/// Deals the points to the trial fits. Where at least three settings have the same name, every other one goes
/// whole; the rest go as single sizes. The choice depends on the order of the points and on nothing measured.
std::vector<HoldOut> deal_points(const Dataset& dataset, int trials) {
  std::vector<HoldOut> dealt(dataset.points.size());
  std::map<std::string, std::vector<CaseSetting>> families;
  std::map<CaseSetting, int> sizes;  // by setting
  for (const Point& point : dataset.points) {
    if (sizes[point.series->setting]++ == 0) families[point.series->name].push_back(point.series->setting);
  }
  std::erase_if(families,
                [](const auto& family) { return std::ssize(family.second) < fewest_to_choose_from; });
  std::map<CaseSetting, int> whole;
  int turn = 0;
  for (const auto& family : families) whole.merge(deal_settings(family.second, trials, turn));

  for (std::size_t i = 0; i < dealt.size(); ++i) {
    const Series& series = *dataset.points[i].series;
    if (whole.contains(series.setting)) {
      dealt[i] = {Role::held_out_setting, whole.at(series.setting)};
    } else if (sizes.at(series.setting) >= (families.contains(series.name) ? 2 : fewest_to_choose_from)) {
      dealt[i] = {Role::held_out_size, static_cast<int>(scatter(i) * trials)};
    }
  }
  return dealt;
}

/// Each trial starts afresh, so that none has seen the points that it predicts. Returns the last one's fit.
Solution run_trials(const Dataset& dataset, const std::vector<Parameter>& parameters, Response& response,
                    double share, std::vector<FittedPoint>& points) {
  if (share == 0) return {};
  const auto trials = static_cast<int>(std::lround(std::min(1 / share, most_trials)));  // to leave out all
  const std::vector<HoldOut> dealt = deal_points(dataset, trials);
  Solution solution;
  for (int trial = 0, done = 0; trial < trials; ++trial) {
    if (done > 0 && response.effort() / done * (done + 1) > effort_for_trials) break;
    PointIndexes seen;
    PointIndexes left_out;
    for (std::size_t i = 0; i < dealt.size(); ++i)
      (dealt[i].role != Role::fitted && dealt[i].trial == trial ? left_out : seen).push_back(i);
    if (left_out.empty()) continue;
    solution = solve(dataset, parameters, response, seen, {});
    const std::vector<Time> times = response.times(solution.offsets, left_out);
    for (std::size_t k = 0; k < left_out.size(); ++k) {
      points[left_out[k]].role = dealt[left_out[k]].role;
      points[left_out[k]].trial = times[k];
    }
    ++done;
  }
  return solution;
}

void hold_out_groups(const Dataset& dataset, const std::vector<Parameter>& parameters, Response& response,
                     const Solution& whole, std::vector<FittedPoint>& points) {
  const std::vector<Offsets> without = solve_without_each_group(dataset, parameters, response, whole);
  for (std::size_t group = 0; group < without.size(); ++group) {
    PointIndexes left_out;
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (dataset.points[i].series->group == group) left_out.push_back(i);
    }
    const std::vector<Time> times = response.times(without[group], left_out);
    for (std::size_t k = 0; k < left_out.size(); ++k) {
      points[left_out[k]].role = Role::held_out_group;
      points[left_out[k]].trial = times[k];
    }
  }
}

Errors summarize(const std::vector<double>& errors) {
  return {logs::median_of(errors), logs::ninetieth_percentile_of(errors), std::ranges::max(errors)};
}

}  // namespace

std::string FittedCost::text(double number) const {
  return number >= 1e4 ? fmt::format("{:.0f}{}", number, unit) : fmt::format("{:.4g}{}", number, unit);
}

Value determined_costs(const Calibration& calibration) {
  Value costs;
  for (const FittedCost& cost : calibration.costs) {
    if (cost.uncertainty)
      costs.set(cost.key, {Value::Kind::scalar, {"the fit", 0, cost.key}, cost.text(cost.value)});
  }
  return costs;
}

Calibration calibrate(const Dataset& dataset, const CalibrationOptions& options, Warnings& warnings) {
  std::vector<Parameter> parameters = find_parameters(dataset);
  const CostProfile builtin = CostProfile::builtin();
  if (!options.prior.is_null())
    hold_near(parameters, migrated(load_yaml(options.prior.as_path(), options.prior.where()), warnings),
              builtin);
  Response response(dataset, parameters, options);
  Calibration result{list_hardware(dataset)};
  for (const Time before : response.starting_times()) result.points.push_back({Role::fitted, before});
  PointIndexes all(dataset.points.size());
  std::iota(all.begin(), all.end(), 0);
  const double share = options.hold_out_groups ? 0 : options.hold_out;
  const Solution solution = solve(dataset, parameters, response, all,
                                  run_trials(dataset, parameters, response, share, result.points));
  if (options.hold_out_groups) hold_out_groups(dataset, parameters, response, solution, result.points);

  for (std::size_t k = 0; k < parameters.size(); ++k) {
    const CostProfile& start = options.prior.is_null()
                                   ? series_most_affected(dataset, response, parameters[k], k).scenario.costs
                                   : builtin;
    result.costs.push_back(describe_cost(parameters[k], start, solution.offsets[k], solution.deviations[k]));
  }
  const std::vector<Time> after = options.prior.is_null() ? response.times(determined_costs(result))
                                                          : response.times(solution.offsets, all);
  for (const std::size_t i : all) result.points[i].after = after[i];
  return result;
}

Forecast forecast_fit(const Dataset& dataset, const CalibrationOptions& options) {
  // A fit takes a few steps, each of which times every point. Where it is long, only one trial comes before
  // it.
  constexpr double passes_a_fit = 6;
  const double fits = options.hold_out_groups || options.hold_out > 0 ? 2 : 1;
  Forecast pass;
  for (const Series& series : dataset.series) {
    Forecast one = forecast_scenario(series.experiment.system(), /*exact=*/false);
    one = one.times(1.0 / one.seeds);
    one.seeds = 1;  // A fit uses only the first.
    pass += one;
  }
  Forecast all = pass.times(passes_a_fit * fits);
  all.longest *= passes_a_fit * fits;
  return all;
}

std::optional<Accuracy> accuracy(const Dataset& dataset, const Calibration& calibration,
                                 std::optional<std::size_t> group, std::optional<Role> role) {
  std::vector<double> before;
  std::vector<double> after;
  for (std::size_t i = 0; i < dataset.points.size(); ++i) {
    const Point& point = dataset.points[i];
    const FittedPoint& fitted = calibration.points[i];
    if ((group && point.series->group != group) || (role && fitted.role != role)) continue;
    before.push_back(std::abs(ratio(fitted.before, point.measured) - 1));
    after.push_back(std::abs(ratio(role ? fitted.trial : fitted.after, point.measured) - 1));
  }
  if (before.empty()) return std::nullopt;
  return Accuracy{before.size(), summarize(before), summarize(after)};
}

}  // namespace collsim::calibrate
