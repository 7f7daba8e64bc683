#include "sim/reduce/pipeline/fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>
#include <vector>

namespace collsim::inline reduce {
namespace {

struct Freedom {
  double Fit::*value;
  double spread;  // how far it usually is from the default
  double least;
  double most;
};

constexpr std::array freedoms{Freedom{&Fit::overlap, 0.15, 0, 1}, Freedom{&Fit::stretch, 0.015, 0.5, 2},
                              Freedom{&Fit::slowness, 0.03, 0.9, 4}, Freedom{&Fit::lost_steps, 1.5, -4, 16}};
/// Simulations of jobs that hardly differ scatter by about this much.
constexpr double scatter = 0.002;

using Vector = std::array<double, freedoms.size()>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// One step of Gauss and Newton, as a Kalman filter takes it: from the default, one simulation after another.
/// Values are in spreads from the default.
Fit improve(const Fit& fit, std::span<const Excess> simulations, std::span<const double> excesses,
            double reach) {
  Vector now{};
  Vector mean{};
  std::array<Vector, freedoms.size()> covariance{};
  for (std::size_t i = 0; i < freedoms.size(); ++i) {
    now[i] = (fit.*freedoms[i].value - Fit().*freedoms[i].value) / freedoms[i].spread;
    covariance[i][i] = 1;
  }
  for (std::size_t simulation = 0; simulation < simulations.size(); ++simulation) {
    const double excess = excesses[simulation];
    // A value may have no effect until it has moved some way, so slopes are taken over that way, in the
    // direction that helps. One that is at its limit there has none.
    Vector slopes{};
    for (std::size_t i = 0; i < freedoms.size(); ++i) {
      const auto [value, spread, least, most] = freedoms[i];
      Fit moved = fit;
      moved.*value = std::clamp(fit.*value - std::copysign(spread * reach, excesses[0]), least, most);
      if (moved.*value != fit.*value) {
        slopes[i] = (simulations[simulation](moved) - excess) / (moved.*value - fit.*value) * spread;
      } else {
        mean[i] = now[i];
      }
    }
    Vector gain{};
    std::ranges::transform(covariance, gain.begin(), [&](const Vector& row) { return dot(row, slopes); });
    const double variance = dot(slopes, gain) + scatter * scatter;
    const double expected = excess + dot(slopes, mean) - dot(slopes, now);
    for (std::size_t i = 0; i < freedoms.size(); ++i) {
      mean[i] -= gain[i] * expected / variance;
      for (std::size_t j = 0; j < freedoms.size(); ++j) covariance[i][j] -= gain[i] * gain[j] / variance;
    }
  }
  Fit better;
  for (std::size_t i = 0; i < freedoms.size(); ++i) {
    const auto [value, spread, least, most] = freedoms[i];
    better.*value = std::clamp(better.*value + mean[i] * spread, least, most);
  }
  return better;
}

}  // namespace

Fit find_fit(std::span<const Excess> simulations) {
  constexpr int steps = 5;
  Fit fit;
  Fit best;
  double least_misfit = std::numeric_limits<double>::infinity();
  for (int step = 0;; ++step) {
    std::vector<double> excesses;
    for (const Excess& excess : simulations) excesses.push_back(excess(fit));
    const double misfit =
        std::sqrt(std::inner_product(excesses.begin(), excesses.end(), excesses.begin(), 0.0));
    if (misfit < least_misfit) std::tie(best, least_misfit) = std::tie(fit, misfit);
    if (step == steps || misfit < scatter / 2) return best;
    fit = improve(fit, simulations, excesses, 1.0 / (1 + step));
  }
}

}  // namespace collsim::inline reduce
