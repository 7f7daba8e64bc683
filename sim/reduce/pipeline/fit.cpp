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

constexpr std::array freedoms{Freedom{&Fit::overlap_of_lanes, 0.07, 0, 1},
                              Freedom{&Fit::overlap_on_network, 0.25, 0, 1},
                              Freedom{&Fit::stretch, 0.01, 0.5, 2}, Freedom{&Fit::lost_share, 0.02, 0, 3},
                              Freedom{&Fit::lost_steps, 0.7, 0, 16}};
/// Simulations of jobs that hardly differ scatter by about this much.
constexpr double scatter = 0.003;

using Vector = std::array<double, freedoms.size()>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Vector in_spreads(const Fit& fit) {
  Vector values{};
  std::ranges::transform(freedoms, values.begin(), [&](const Freedom& freedom) {
    return (fit.*freedom.value - Fit().*freedom.value) / freedom.spread;
  });
  return values;
}

/// What is known of the values, in spreads from the default. It learns as a Kalman filter does.
class Belief {
 public:
  Belief() {
    for (std::size_t i = 0; i < freedoms.size(); ++i) covariance_[i][i] = 1;
  }

  /// That `weights` times the values is `sum`, give or take `error`.
  void learn(const Vector& weights, double sum, double error) {
    Vector gain{};
    std::ranges::transform(covariance_, gain.begin(), [&](const Vector& row) { return dot(row, weights); });
    const double variance = dot(weights, gain) + error * error;
    const double surprise = sum - dot(weights, mean_);
    for (std::size_t i = 0; i < freedoms.size(); ++i) {
      mean_[i] += gain[i] * surprise / variance;
      for (std::size_t j = 0; j < freedoms.size(); ++j) covariance_[i][j] -= gain[i] * gain[j] / variance;
    }
  }

  /// A value that would pass its limit is held there, and the others make up for it.
  Fit within_limits() {
    Fit fit;
    for (std::size_t round = 0; round < freedoms.size(); ++round) {
      for (std::size_t i = 0; i < freedoms.size(); ++i) {
        const Freedom& freedom = freedoms[i];
        const double wanted = Fit().*freedom.value + mean_[i] * freedom.spread;
        fit.*freedom.value = std::clamp(wanted, freedom.least, freedom.most);
        if (fit.*freedom.value == wanted) continue;
        Vector alone{};
        alone[i] = 1;
        learn(alone, in_spreads(fit)[i], 1e-4);
      }
    }
    return fit;
  }

 private:
  Vector mean_{};
  std::array<Vector, freedoms.size()> covariance_{};
};

/// One step of Gauss and Newton. The recurrence has kinks, so slopes are taken over `reach` spreads, in the
/// direction that helps.
Fit improve(const Fit& fit, std::span<const Excess> simulations, std::span<const double> excesses,
            double reach) {
  Belief belief;
  for (std::size_t simulation = 0; simulation < simulations.size(); ++simulation) {
    Vector slopes{};
    for (std::size_t i = 0; i < freedoms.size(); ++i) {
      const auto [value, spread, least, most] = freedoms[i];
      const double way = excesses[0] > 0 && fit.*value - spread * reach >= least ? -reach : reach;
      Fit moved = fit;
      moved.*value += spread * way;
      slopes[i] = (simulations[simulation](moved) - excesses[simulation]) / way;
    }
    belief.learn(slopes, dot(slopes, in_spreads(fit)) - excesses[simulation], scatter);
  }
  return belief.within_limits();
}

}  // namespace

Fit find_fit(std::span<const Excess> simulations) {
  constexpr int steps = 3;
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
