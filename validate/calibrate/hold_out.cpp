#include "validate/calibrate/hold_out.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace collsim::calibrate {
namespace {

/// With fewer, what is left would be too little to fit.
constexpr int fewest_to_choose_from = 3;
constexpr double most_trials = 1000;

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

}  // namespace

int trials_to_cover(double share) {
  return share == 0 ? 0 : static_cast<int>(std::lround(std::min(1 / share, most_trials)));
}

std::vector<HoldOut> deal_points(const Dataset& dataset, double share) {
  std::vector<HoldOut> dealt(dataset.points.size());
  const int trials = trials_to_cover(share);
  if (trials == 0) return dealt;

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

}  // namespace collsim::calibrate
