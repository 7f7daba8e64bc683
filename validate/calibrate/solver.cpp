#include "validate/calibrate/solver.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/Eigenvalues>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace collsim::calibrate {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Indexes = std::vector<Index>;

constexpr int most_steps = 12;
constexpr int most_retries = 5;
constexpr int reweightings = 20;
constexpr int linear_steps = 3;
constexpr double longest_step = 1;
/// The loss is -2 log(likelihood), so a gain below 1 means nothing. Among many points, nor does one this
/// small each.
constexpr double least_gain_per_point = 0.01;
/// Bounds on the scale of the Cauchy loss. No model of a real machine is expected to do better than the
/// first.
constexpr double least_noise = 0.02;
constexpr double most_noise = 0.25;
/// Slopes foretell a change of log(time) up to this as well as the simulator does.
constexpr double linear_change = 0.02;
/// A cost is determined when the points narrow its prior to this share.
constexpr double determined_share = 0.92;

Offsets to_offsets(const VectorXd& x) { return {x.begin(), x.end()}; }

/// Levenberg-Marquardt steps, each the minimum of the robust loss of a linear model.
class Solver {
 public:
  Solver(const Dataset& dataset, const std::vector<Parameter>& parameters, Response& response,
         const PointIndexes& points, Source source, const Solution& start)
      : dataset_(dataset),
        response_(response),
        points_(points),
        worth_(ArrayXd::NullaryExpr(std::ssize(points), [&](Index row) { return point(row).worth; })),
        centre_(column(parameters, &Parameter::centre)),
        prior_(column(parameters, &Parameter::prior)),
        freedom_(column(parameters, &Parameter::freedom)),
        least_(column(parameters, &Parameter::least)),
        most_(column(parameters, &Parameter::most)),
        slope_error_(simulator_noise / column(parameters, &Parameter::probe)),
        x_(VectorXd::Map(start.offsets.data(), prior_.size())),
        residuals_(residuals_at(x_)) {
    for (Index k = 0; k < x_.size(); ++k) {
      if (parameters[k].source == source) movable_.push_back(k);
    }
  }

  void run(Solution& solution) {
    for (int step = 0; step < most_steps; ++step) {
      response_.update_slopes(to_offsets(x_), points_);
      read_slopes();
      if (!take_step(&Solver::residuals_at)) break;
    }
    noise_ = estimate_noise();
    store(solution);
  }

  /// Where the slopes as they are would lead, without a group if one is given. It simulates nothing.
  VectorXd follow_slopes(std::optional<std::size_t> left_out) {
    leave_out(left_out);
    damping_ = 0;
    for (int round = 0; round < linear_steps; ++round) {
      const VectorXd step = linear_minimum(movable_);
      residuals_ = predicted_residuals(step);
      x_ += step;
    }
    return x_;
  }

  /// Leaps to where the fit without a group is expected, and goes on from there until it ends as any fit
  /// does.
  void refit_without(std::size_t group, const VectorXd& leap, Offsets& offsets) {
    leave_out(group);
    const VectorXd start = (x_ + leap).array().max(least_).min(most_);
    residuals_ = residuals_near(start);
    x_ = start;
    for (int step = 0; step < most_steps; ++step) {
      if (!take_step(&Solver::residuals_near)) break;
    }
    for (const Index k : movable_) offsets[k] = x_[k];
  }

 private:
  static ArrayXd column(const std::vector<Parameter>& parameters, double Parameter::*member) {
    return ArrayXd::NullaryExpr(std::ssize(parameters), [&](Index k) { return parameters[k].*member; });
  }

  const Point& point(Index row) const { return dataset_.points[points_[row]]; }

  ArrayXd residuals_at(const VectorXd& x) const {
    const bool at_start = x.isZero(0);
    const std::vector<Time> times =
        at_start ? response_.starting_times() : response_.times(to_offsets(x), points_);
    return ArrayXd::NullaryExpr(std::ssize(points_), [&](Index row) {
      return std::log(ratio(times[at_start ? points_[row] : row], point(row).measured));
    });
  }

  /// The same, but it simulates only the points that count and that move too far for their slopes.
  ArrayXd residuals_near(const VectorXd& x) const {
    ArrayXd residuals = predicted_residuals(x - x_);
    const VectorXd reach = slopes_.cwiseAbs() * (x - x_).cwiseAbs();
    Indexes rows;
    PointIndexes moved;
    for (Index row = 0; row < residuals.size(); ++row) {
      if (worth_[row] == 0 || reach[row] <= linear_change) continue;
      rows.push_back(row);
      moved.push_back(points_[row]);
    }
    const std::vector<Time> times = response_.times(to_offsets(x), moved);
    for (std::size_t i = 0; i < rows.size(); ++i)
      residuals[rows[i]] = std::log(ratio(times[i], point(rows[i]).measured));
    return residuals;
  }

  void leave_out(std::optional<std::size_t> group) {
    read_slopes();
    for (Index row = 0; row < worth_.size(); ++row) {
      if (point(row).series->group == group) worth_[row] = 0;
    }
  }

  /// For each point, from the median error of its group. It narrows as the fit improves.
  ArrayXd estimate_noise() const {
    std::vector<std::vector<double>> errors(dataset_.groups.size());
    for (Index row = 0; row < residuals_.size(); ++row)
      errors[point(row).series->group].push_back(std::abs(residuals_[row]));
    for (std::vector<double>& group : errors) std::ranges::sort(group);
    return ArrayXd::NullaryExpr(residuals_.size(), [&](Index row) {
      const std::vector<double>& group = errors[point(row).series->group];
      return point(row).noise.value_or(std::clamp(2 * group[group.size() / 2], least_noise, most_noise));
    });
  }

  void read_slopes() {
    slopes_ = MatrixXd::NullaryExpr(residuals_.size(), x_.size(),
                                    [&](Index row, Index k) { return response_.slopes(points_[row])[k]; });
    felt_.assign(points_.size(), {});
    for (Index k = 0; k < x_.size(); ++k) {
      for (Index row = 0; row < residuals_.size(); ++row) {
        if (slopes_(row, k) != 0) felt_[row].push_back(k);
      }
    }
    noise_ = estimate_noise();
  }

  double loss(const VectorXd& x, const ArrayXd& residuals) const {
    return 2 * (worth_ * (residuals / noise_).square().log1p()).sum() +
           ((freedom_ + 1) * (((x.array() - centre_) / prior_).square() / freedom_).log1p()).sum();
  }

  ArrayXd point_weights(const ArrayXd& residuals, const ArrayXd& noise) const {
    return 2 * worth_ / (noise.square() + residuals.square());
  }

  ArrayXd prior_weights(const VectorXd& x) const {
    return (freedom_ + 1) / (freedom_ * prior_.square() + (x.array() - centre_).square());
  }

  MatrixXd information(const ArrayXd& weights) const {
    MatrixXd sum = MatrixXd::Zero(x_.size(), x_.size());
    for (Index row = 0; row < weights.size(); ++row) {
      const std::vector<double>& slopes = response_.slopes(points_[row]);
      for (const Index a : felt_[row]) {
        for (const Index b : felt_[row]) sum(b, a) += weights[row] * slopes[a] * slopes[b];
      }
    }
    return sum;
  }

  /// Minimises d'Ad/2 - b'd over the free parameters, fixing at its bound each one that would pass it.
  VectorXd bounded_step(const MatrixXd& a, const VectorXd& b, Indexes free) const {
    const ArrayXd lowest = (least_ - x_.array()).max(-longest_step);
    const ArrayXd highest = (most_ - x_.array()).min(longest_step);
    VectorXd step = VectorXd::Zero(x_.size());
    while (!free.empty()) {
      step(free).setZero();
      const VectorXd pull = b - a * step;
      const VectorXd solved = MatrixXd(a(free, free)).ldlt().solve(VectorXd(pull(free)));
      step(free) = solved;
      const auto outside = [&](Index k) { return step[k] < lowest[k] || step[k] > highest[k]; };
      if (std::erase_if(free, outside) == 0) break;
      step = step.array().max(lowest).min(highest);
    }
    return step;
  }

  /// Iteratively reweighted least squares. The loss starts wide, so that a whole range of sizes that is off
  /// is fitted before it could pass for outliers.
  VectorXd linear_minimum(const Indexes& free) const {
    VectorXd step = VectorXd::Zero(x_.size());
    double widened = std::sqrt(residuals_.square().mean());
    for (int round = 0; round < reweightings; ++round, widened *= 0.7) {
      const ArrayXd weights = point_weights(predicted_residuals(step), noise_.max(widened));
      const ArrayXd pull = prior_weights(x_ + step);
      MatrixXd a = information(weights);
      a.diagonal().array() += pull + damping_ / prior_.square();
      step = bounded_step(
          a,
          -slopes_.transpose() * (weights * residuals_).matrix() - (pull * (x_.array() - centre_)).matrix(),
          free);
    }
    return step;
  }

  ArrayXd predicted_residuals(const VectorXd& step) const { return residuals_ + (slopes_ * step).array(); }

  /// Of the free parameters, with all the others known. The loss's mean curvature is half its weights.
  ArrayXd deviations(const MatrixXd& known, const Indexes& free) const {
    MatrixXd a = known(free, free) / 2;
    a.diagonal().array() += prior_(free).square().inverse();
    return MatrixXd(a.ldlt().solve(MatrixXd::Identity(a.rows(), a.cols()))).diagonal().array().sqrt();
  }

  /// Those that are off their centre already, and those that the points determine. The others go one at a
  /// time, so that of many costs that only show as a sum, the largest remain.
  Indexes free_parameters() const {
    Indexes free = movable_;
    std::erase_if(free, [&](Index k) { return x_[k] == centre_[k] && slopes_.col(k).isZero(0); });
    const MatrixXd known = information(point_weights(predicted_residuals(linear_minimum(free)), noise_));
    while (!free.empty()) {
      // Evaluated first: Eigen 5's select keeps a dangling reference to an indexed view in its condition.
      const auto unmoved = (x_(free).array() == centre_(free)).eval();
      const ArrayXd shares = unmoved.select(deviations(known, free) / prior_(free), 0);
      Index worst = 0;
      if (shares.maxCoeff(&worst) <= determined_share) break;
      free.erase(free.begin() + worst);
    }
    return free;
  }

  /// Returns whether the loss fell by enough to try another.
  bool take_step(ArrayXd (Solver::*simulate)(const VectorXd&) const) {
    const double least_gain = std::max(1.0, least_gain_per_point * worth_.sum());
    const Indexes free = free_parameters();
    const double before = loss(x_, residuals_);
    for (int attempt = 0; attempt < most_retries; ++attempt, damping_ = 6 * damping_ + 2) {
      const VectorXd step = linear_minimum(free);
      if (before - loss(x_ + step, predicted_residuals(step)) < least_gain) break;
      const ArrayXd residuals = (this->*simulate)(x_ + step);
      const double gain = before - loss(x_ + step, residuals);
      if (gain <= 0) continue;
      x_ += step;
      residuals_ = residuals;
      damping_ /= 3;
      return gain >= least_gain;
    }
    return false;
  }

  /// Errors in the slopes make costs that only act together seem to act apart. This takes their share out.
  MatrixXd trusted_information() const {
    const ArrayXd weights = point_weights(residuals_, noise_);
    MatrixXd known = information(weights);
    const ArrayXd weight_on = (slopes_.array() != 0).cast<double>().matrix().transpose() * weights.matrix();
    known.diagonal().array() -= weight_on * slope_error_.square();
    const Eigen::SelfAdjointEigenSolver<MatrixXd> axes(known);
    return axes.eigenvectors() * axes.eigenvalues().cwiseMax(0).asDiagonal() *
           axes.eigenvectors().transpose();
  }

  void store(Solution& result) const {
    result.offsets = to_offsets(x_);
    if (movable_.empty()) return;
    for (const Index k : movable_) result.deviations[k].reset();
    // The costs that keep their starting value are not known either, which adds to the doubt about the
    // others.
    ArrayXd spread = prior_;
    spread(movable_) = deviations(trusted_information(), movable_);
    for (const Index k : free_parameters()) {
      // A cost that started off its centre and was merely pulled back there.
      const bool returned =
          centre_[k] != 0 && std::abs(x_[k] - centre_[k]) < 0.02 && spread[k] > determined_share * prior_[k];
      if (!returned) result.deviations[k] = spread[k];
    }
  }

  const Dataset& dataset_;
  Response& response_;
  const PointIndexes& points_;
  ArrayXd worth_;
  ArrayXd centre_;
  ArrayXd prior_;
  ArrayXd freedom_;
  ArrayXd least_;
  ArrayXd most_;
  ArrayXd slope_error_;
  Indexes movable_;
  VectorXd x_;
  ArrayXd residuals_;
  ArrayXd noise_;
  MatrixXd slopes_;
  std::vector<Indexes> felt_;  // by point, the few parameters that have a slope
  double damping_ = 0.5;
};

PointIndexes points_of(Source source, const Dataset& dataset, PointIndexes points) {
  std::erase_if(points, [&](std::size_t point) { return dataset.points[point].series->source() != source; });
  return points;
}

}  // namespace

Solution solve(const Dataset& dataset, const std::vector<Parameter>& parameters, Response& response,
               const PointIndexes& points, Solution start) {
  start.offsets.resize(parameters.size());
  start.deviations.resize(parameters.size());
  // Our own executors go second, so that their costs make up for what they share with NCCL.
  for (const Source source : {Source::nccl, Source::own}) {
    const PointIndexes of_source = points_of(source, dataset, points);
    if (!of_source.empty()) Solver(dataset, parameters, response, of_source, source, start).run(start);
  }
  return start;
}

std::vector<Offsets> solve_without_each_group(const Dataset& dataset,
                                              const std::vector<Parameter>& parameters, Response& response,
                                              const Solution& whole) {
  PointIndexes all(dataset.points.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Offsets> found(dataset.groups.size(), whole.offsets);
  for (const Source source : {Source::nccl, Source::own}) {
    const PointIndexes of_source = points_of(source, dataset, all);
    if (of_source.empty()) continue;
    const Solver at_whole(dataset, parameters, response, of_source, source, whole);
    // The slopes may lead on from a fit that ended at a kink. That is no effect of leaving a group out.
    const VectorXd with_all = Solver(at_whole).follow_slopes(std::nullopt);
    for (std::size_t group = 0; group < found.size(); ++group)
      Solver(at_whole).refit_without(group, Solver(at_whole).follow_slopes(group) - with_all, found[group]);
  }
  return found;
}

}  // namespace collsim::calibrate
