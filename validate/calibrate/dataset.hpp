#pragma once

#include <deque>
#include <tuple>

#include "sim/experiment/experiment.hpp"
#include "validate/logs/load.hpp"

namespace collsim::calibrate {

/// What was timed: NCCL, or our own kernels and threads.
enum class Source { nccl, own };

/// A group, a name and a scenario.
using CaseSetting = std::tuple<std::size_t, std::string, Value>;

/// One thing measured at several sizes with the same settings.
struct Series {
  Series(std::size_t of_group, std::string case_name, const Value& document, Warnings& warnings);

  Source source() const { return scenario.job.executor == Executor::nccl ? Source::nccl : Source::own; }

  std::size_t group;
  std::string name;  // shared by the series that differ in settings only
  /// Shared by the series that differ only in their sizes and in how many calls were timed.
  CaseSetting setting;
  Experiment experiment;
  const Scenario& scenario = experiment.scenario();
  /// The scenario's own `costs`, which go on top of any profile and so cannot be fitted.
  Value fixed_costs;
};

struct Point {
  const Series* series;
  Call call;
  Choice choice;
  Time measured;
  double worth = 1;  // in points whose errors are independent
  /// How far log(time) may be off, if that is known and not left to the fit.
  std::optional<double> noise;
};

/// Measurements that the model can predict.
struct Dataset {
  /// Measurements of one kind, which share a level of noise: "kernels/", or the path of a log.
  std::vector<std::string> groups;
  std::deque<Series> series;
  std::vector<Point> points;  // series by series, smallest first
};

/// `scenario` names the hardware of nccl-tests' logs; its `calibration` is where every case starts from.
/// Repeats of a case count once, by their median. Throws InputError if nothing is left to fit.
Dataset make_dataset(const std::vector<logs::MeasuredFile>& files, const Value& scenario, Warnings& warnings);
/// That simulates nothing, so it takes a closed tuner to go by NCCL's estimates. This puts its picks in.
void find_closed_picks(Dataset& dataset, const RunOptions& options);

}  // namespace collsim::calibrate
