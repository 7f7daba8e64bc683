#include "validate/calibrate/coverage.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "sim/experiment/range/profile_match.hpp"
#include "sim/experiment/range/unbacked.hpp"
#include "sim/reduce/bottleneck/bottleneck.hpp"

namespace collsim::calibrate {
namespace {

/// Up to the first, latency decides a time, and from the second, bandwidth.
constexpr Bytes latency_size = 64_KiB;
constexpr Bytes bandwidth_size = 64_MiB;

/// A measured point, as the profile explains it.
struct Explained {
  const Point* point;
  Regime regime;
  int hardware;
  std::vector<std::string> unbacked;
  double error;  // |log(predicted / measured)|, by a fit that did not see it if there is one
};

std::vector<Explained> explain_points(const Dataset& dataset, const Calibration& calibration,
                                      const RunOptions& options) {
  const Value fitted_costs = determined_costs(calibration);
  std::vector<Explained> all(dataset.points.size());
  share_work(all.size(), options, [&](std::size_t i) {
    const Point& point = dataset.points[i];
    const Series& series = *point.series;
    CostProfile costs = series.scenario.costs;
    costs.apply(fitted_costs);
    costs.apply(series.fixed_costs);
    const System system = series.experiment.system().with_costs(costs);
    const SimulationOptions simulation{.progress = options.progress};
    CallResult result = run_call(system, point.call, point.choice, simulation);
    find_bottleneck(system, result, simulation);

    const HardwareKind kind = hardware_kind(series.scenario.cluster, series.scenario.job);
    const auto listed = std::ranges::find_if(calibration.hardware,
                                             [&](const HardwareKind& other) { return alike(kind, other); });
    const FittedPoint& fitted = calibration.points[i];
    const Time predicted = fitted.role == Role::fitted ? fitted.after : fitted.trial;
    all[i] = {&point, regime_of(system, result), static_cast<int>(listed - calibration.hardware.begin()),
              find_unbacked(system, result),
              std::abs(std::log(ratio(std::max(predicted, Time::from_whole_ps(1)), point.measured)))};
  });
  return all;
}

double eightieth_percentile_of(std::vector<double> errors) {
  std::ranges::sort(errors);
  return errors[(errors.size() * 8 - 1) / 10];
}

std::vector<MeasuredRegime> list_regimes(const std::vector<Explained>& points) {
  // A few points can agree with the model by luck, so they get no less than the error of all.
  constexpr std::size_t enough_points = 5;
  // One log does not show how runs differ. Two sources on the same hardware differ by 1% at the median from
  // 64 MiB, and by 6% below.
  constexpr double least_error_if_large = 0.02;
  constexpr double least_error = 0.06;
  constexpr double most_error = 6;

  std::vector<double> all_errors;
  std::map<std::tuple<int, Regime, bool, std::vector<std::string>>, std::vector<const Explained*>> groups;
  for (const Explained& point : points) {
    all_errors.push_back(point.error);
    groups[{point.hardware, point.regime, point.point->call.size >= bandwidth_size, point.unbacked}]
        .push_back(&point);
  }
  const double error_of_all = eightieth_percentile_of(all_errors);

  std::vector<MeasuredRegime> regimes;
  for (const auto& group : groups) {
    const Explained& first = *group.second.front();
    const Bytes size = first.point->call.size;
    MeasuredRegime measured{first.regime, first.hardware, size, size, 1, first.unbacked};
    std::vector<double> errors;
    for (const Explained* member : group.second) {
      measured.from = std::min(measured.from, member->point->call.size);
      measured.to = std::max(measured.to, member->point->call.size);
      errors.push_back(member->error);
    }
    const double error =
        std::max(eightieth_percentile_of(errors), errors.size() < enough_points ? error_of_all : 0);
    measured.within = std::exp(
        std::clamp(error, measured.from >= bandwidth_size ? least_error_if_large : least_error, most_error));
    regimes.push_back(std::move(measured));
  }
  return regimes;
}

/// Asks for the runs that the points of one cluster lack.
class RunWishes {
 public:
  explicit RunWishes(std::vector<const Explained*> points) : points_(std::move(points)) {
    for (const Explained* point : points_) {
      const Scenario& scenario = point->point->series->scenario;
      most_nodes_ = std::max(most_nodes_, scenario.nodes());
      gpus_per_node_ = std::max(gpus_per_node_, scenario.ranks() / scenario.nodes());
    }
  }

  std::vector<WantedRun> list() && {
    constexpr int enough_nodes = 16;
    if (gpus_per_node_ > 1) ask_for_sizes(1, "on one node");
    ask_for_sizes(std::max(most_nodes_, 2), "across nodes");
    // One NIC is slower than what feeds it, while all of a node's NICs together may not be.
    if (!any([](const Explained& point) { return point.regime.bottleneck == name(Limit::nic); }))
      wanted_.push_back({"all_reduce_perf -b 64M -e 4G -f 2", 2, 1, "no run was limited by a NIC"});
    if (most_nodes_ < enough_nodes) {
      ask(Collective::all_reduce, std::max(8, 4 * most_nodes_),
          "NCCL makes other choices for more nodes, and other parts limit them");
    }
    for (const Collective collective :
         {Collective::all_gather, Collective::reduce_scatter, Collective::alltoall}) {
      if (!any([&](const Explained& point) { return point.point->call.collective == collective; }))
        ask(collective, std::max(most_nodes_, gpus_per_node_ > 1 ? 1 : 2), "no run made this call");
    }
    return std::move(wanted_);
  }

 private:
  bool any(const auto& holds) const {
    return std::ranges::any_of(points_, [&](const Explained* point) { return holds(*point); });
  }

  void ask(Collective collective, int nodes, std::string reason) {
    wanted_.push_back(
        {fmt::format("{}_perf -b 8 -e 8G -f 2", name(collective)), nodes, gpus_per_node_, std::move(reason)});
  }

  void ask_for_sizes(int nodes, std::string_view where) {
    bool small = false;
    bool large = false;
    bool ran = false;
    for (const Explained* point : points_) {
      if ((point->point->series->scenario.nodes() == 1) != (nodes == 1)) continue;
      ran = true;
      small = small || point->point->call.size <= latency_size;
      large = large || point->point->call.size >= bandwidth_size;
    }
    if (small && large) return;
    ask(Collective::all_reduce, nodes,
        ran ? fmt::format("no run {} had {} sizes", where, large ? "small" : "large")
            : fmt::format("nothing ran {}", where));
  }

  std::vector<const Explained*> points_;
  int most_nodes_ = 1;
  int gpus_per_node_ = 1;
  std::vector<WantedRun> wanted_;
};

}  // namespace

Coverage find_coverage(const Dataset& dataset, const Calibration& calibration, const RunOptions& options) {
  const std::vector<Explained> points = explain_points(dataset, calibration, options);
  Coverage coverage;
  if (std::ranges::any_of(calibration.points,
                          [](const FittedPoint& point) { return point.role != Role::fitted; }))
    coverage.regimes = list_regimes(points);

  // The runs are for the first cluster on which NCCL had a GPU for each rank.
  const auto cluster = std::ranges::find_if(calibration.hardware, [](const HardwareKind& kind) {
    return kind.executor == Executor::nccl && !kind.loopback;
  });
  std::vector<const Explained*> on_cluster;
  for (const Explained& point : points) {
    if (point.hardware == cluster - calibration.hardware.begin()) on_cluster.push_back(&point);
  }
  if (!on_cluster.empty()) coverage.wanted = RunWishes(std::move(on_cluster)).list();
  return coverage;
}

}  // namespace collsim::calibrate
