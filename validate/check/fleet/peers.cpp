#include "validate/check/fleet/peers.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "validate/logs/statistics.hpp"

namespace collsim::check {
namespace {

/// The noise that is taken for granted, and the number of runs that this counts for.
constexpr double usual_noise = 0.03;
constexpr double usual_runs = 4;
/// Healthy hosts differ by this much in ways that repeat, so more runs do not make it a fault.
constexpr double least_noise = 0.012;
/// A fault adds from 5% to 30 times the time, with its logarithm as likely in each decade.
constexpr double mildest_fault = 0.05;
constexpr double worst_fault = 3.4;

}  // namespace

Peers::Peers(std::vector<double> times) : noise_(usual_noise) {
  constexpr int rounds = 5;
  constexpr double reach = 3.5;  // standard deviations, past which a time is not a healthy one
  std::ranges::sort(times);
  level_ = times[(times.size() - 1) / 4];
  for (int round = 0; round < rounds; ++round) {
    const double window = reach * std::max(noise_, least_noise);
    const std::vector healthy(std::ranges::lower_bound(times, level_ - window),
                              std::ranges::upper_bound(times, level_ + window));
    if (healthy.empty()) break;
    level_ = logs::median_of(healthy);
    double squares = usual_runs * usual_noise * usual_noise;
    for (const double time : healthy) squares += (time - level_) * (time - level_);
    freedom_ = usual_runs + static_cast<double>(healthy.size()) - 1;
    noise_ = std::max(least_noise, std::sqrt(squares / freedom_));
  }
}

double Peers::weight_of(double time) const {
  const double lag = time - level_;
  const double deviations = lag / noise_;
  const double healthy = -(freedom_ + 1) / 2 * std::log1p(deviations * deviations / freedom_) -
                         std::log(noise_ * std::sqrt(2 * std::numbers::pi));
  // The noise blurs the mild end.
  const double within = std::erfc((mildest_fault - lag) / (noise_ * std::numbers::sqrt2)) / 2;
  const double faulty = within / (std::max(lag, mildest_fault) * std::log(worst_fault / mildest_fault));
  constexpr double clearest = 30;
  return std::clamp(std::log(faulty) - healthy, -clearest, lag > 0 ? clearest : 0);
}

}  // namespace collsim::check
