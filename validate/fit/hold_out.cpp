#include "validate/fit/hold_out.hpp"

#include <cmath>
#include <map>
#include <numbers>
#include <set>

namespace collsim {
namespace {

/// With fewer, what is left would be too little to fit.
constexpr std::size_t fewest_to_choose_from = 3;

/// Multiples of the golden ratio spread evenly and never repeat, so the picks cannot fall in step with a
/// grid.
double scatter(std::size_t index) { return std::fmod(static_cast<double>(index + 1) * std::numbers::phi, 1); }

std::set<const Series*> pick(const std::vector<const Series*>& family, double share) {
  std::set<const Series*> picked;
  if (share == 0 || family.size() < fewest_to_choose_from) return picked;
  const auto count = static_cast<double>(family.size());
  const auto wanted = static_cast<std::size_t>(std::max(1.0, std::round(count * share)));
  for (std::size_t i = 0; picked.size() < wanted; ++i)
    picked.insert(family[static_cast<std::size_t>(scatter(i) * count)]);
  return picked;
}

}  // namespace

std::vector<Role> choose_roles(const Dataset& dataset, double share) {
  std::map<std::string, std::vector<const Series*>> families;
  for (const Series& series : dataset.series) families[series.name].push_back(&series);
  std::set<const Series*> whole;
  for (const auto& family : families) whole.merge(pick(family.second, share / 2));

  std::vector<Role> roles;
  for (const Point& point : dataset.points) {
    const Series& series = *point.series;
    const bool has_peers = families[series.name].size() >= fewest_to_choose_from;
    const bool can_spare = series.scenario.calls.size() >= (has_peers ? 2 : fewest_to_choose_from);
    const bool picked = can_spare && scatter(roles.size()) < (has_peers ? share / 2 : share);
    roles.push_back(whole.contains(&series) ? Role::held_out_setting
                    : picked                ? Role::held_out_size
                                            : Role::fitted);
  }
  return roles;
}

}  // namespace collsim
