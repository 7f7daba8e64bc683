// Runs the points of a sweep that has been laid out.

#include <memory>
#include <mutex>
#include <numeric>
#include <utility>

#include "model/base/parallel.hpp"
#include "sim/experiment/caveats.hpp"
#include "sim/experiment/culprit.hpp"
#include "sim/experiment/range/time_range.hpp"
#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "sim/reduce/pipeline/fit_memo.hpp"
#include "sim/study/sweep.hpp"

namespace collsim::inline study {
namespace {

/// A point while threads work on it, in pieces: one for each call, or a single one if it has none.
class RunningPoint {
 public:
  RunningPoint(const Sweep& sweep, std::size_t index)
      : sweep_(sweep), index_(index), failures_(std::max<std::size_t>(sweep.points[index].calls, 1)) {}

  std::size_t index() const { return index_; }
  const PointResult& result() const { return result_; }
  bool has_unclaimed() const { return claimed_ < failures_.size(); }
  std::size_t claim() { return claimed_++; }

  /// True for the piece that completes the result.
  bool run(std::size_t piece, const RunOptions& options) {
    if (const std::scoped_lock lock(planning_); !std::exchange(planned_, true))
      attempt(0, [&] { plan(options); });
    if (piece < largest_first_.size()) {
      const std::size_t call = largest_first_[piece];
      attempt(call, [&] { predict_call(result_.results[call], options); });
    }
    if (++ended_ < failures_.size()) return false;
    conclude(options);
    return true;
  }

 private:
  /// A point's error spoils only that point.
  struct Failure {
    std::string message;
    bool lacked_memory;
  };

  template <class Work>
  void attempt(std::size_t piece, Work work) {
    try {
      work();
    } catch (const InputError& error) {
      failures_[piece] = {error.what(), dynamic_cast<const LacksMemory*>(&error) != nullptr};
    }
  }

  void plan(const RunOptions& options) {
    Warnings& warnings = result_.warnings;
    const Experiment& experiment = experiment_.emplace(sweep_.document_at(index_), warnings);
    const Scenario& scenario = experiment.scenario();
    result_.ranks = experiment.system().layout().ranks();
    add_memory_caveat(scenario, warnings);
    if (scenario.startup) {
      result_.startup = experiment.predict_startup(options, warnings);
    } else if (scenario.workload) {
      // The sweep's progress counts points, and not a step's operations.
      Progress of_step{options.progress != nullptr ? options.progress->stop : std::stop_source()};
      result_.step = experiment.predict_step(
          {{.exact = options.exact, .progress = &of_step, .fits = options.fits, .spread = true}}, warnings);
    } else {
      result_.results = run_calls(experiment.system(), scenario.calls, {{}, /*plan_only=*/true});
    }
    if (result_.results.size() != sweep_.points[index_].calls)
      throw InputError("a file that the scenario names has changed during the sweep");
    largest_first_.resize(result_.results.size());
    std::iota(largest_first_.begin(), largest_first_.end(), 0);
    std::ranges::stable_sort(largest_first_, std::greater(),
                             [&](std::size_t i) { return result_.results[i].call.size; });
  }

  void predict_call(CallResult& result, SimulationOptions options) const {
    options.spread = true;
    result = experiment_.value().predict_call(result.call, options);
    find_bottleneck(experiment_.value().system(), result, options);
    add_range(experiment_.value().system(), result);
  }

  void conclude(const SimulationOptions& options) {
    for (const std::optional<Failure>& failure : failures_) {
      if (!failure) continue;
      result_ = {{}, 0, failure->message, failure->lacked_memory, result_.warnings};
      return;
    }
    add_caveats(experiment_.value().system(), result_.results, result_.warnings);
    if (!result_.startup)
      warn_of_idle_faults(experiment_.value(), result_.results, result_.warnings, options);
  }

  const Sweep& sweep_;
  std::size_t index_;
  std::vector<std::optional<Failure>> failures_;  // by call
  std::size_t claimed_ = 0;
  std::atomic<std::size_t> ended_ = 0;
  std::mutex planning_;
  bool planned_ = false;
  std::optional<Experiment> experiment_;
  std::vector<std::size_t> largest_first_;
  PointResult result_;
};

}  // namespace

void announce_points(const Sweep& sweep, std::vector<std::size_t> points, const RunOptions& options) {
  constexpr std::size_t most_planned = 32;
  constexpr WorkTime reading_and_planning = std::chrono::milliseconds(5);
  if (!options.announce) return;
  std::ranges::stable_sort(points, {}, [&](std::size_t i) { return sweep.points[i].effort; });
  const Experiment baseline = sweep.baseline();
  std::vector<Forecast> strata(std::min(points.size(), most_planned));
  parallel_for(strata.size(), options.jobs, [&](std::size_t i) {
    if (options.progress != nullptr) options.progress->throw_if_cancelled();
    const std::size_t first = i * points.size() / strata.size();
    const std::size_t count = (i + 1) * points.size() / strata.size() - first;
    // The place in the stratum moves on, so as not to meet the same value of a short axis each time.
    const SweepPoint& point = sweep.points[points[first + i * i % count]];
    if (!point.work) return;
    try {
      Forecast one =
          with_bottlenecks(forecast_scenario(baseline.with(point.set).system(), options.exact).with_spread());
      one += {.total = reading_and_planning, .with_shortcuts = reading_and_planning};
      strata[i] = one.times(static_cast<double>(count));
    } catch (const CannotRun&) {
      strata[i] = {};  // A point that cannot run takes no time.
    }
  });
  Forecast sum;
  for (const Forecast& stratum : strata) sum += stratum;
  options.announce(sum, "points or sizes");
}

void run_points(const Sweep& sweep, const RunOptions& given, const PointSource& source) {
  FitMemo fits;
  const RunOptions options = with_memo(given, fits);
  std::mutex mutex;
  std::shared_ptr<RunningPoint> newest;
  std::atomic<bool> stopped = false;
  const auto serve = [&] {
    std::unique_lock lock(mutex);
    while (!stopped) {
      if (options.progress != nullptr) options.progress->throw_if_cancelled();
      if (!newest || !newest->has_unclaimed()) {
        const std::optional<std::size_t> next = source.next();
        if (!next) return;
        newest = std::make_shared<RunningPoint>(sweep, *next);
      }
      const std::shared_ptr<RunningPoint> point = newest;
      const std::size_t piece = point->claim();
      lock.unlock();
      const bool complete = point->run(piece, options);
      lock.lock();
      if (complete) source.finished(point->index(), point->result());
    }
  };
  parallel_for(options.jobs, options.jobs, [&](std::size_t /*thread*/) {
    try {
      serve();
    } catch (...) {
      stopped = true;
      throw;
    }
  });
}

std::vector<PointResult> run_sweep(const Sweep& sweep, const RunOptions& options,
                                   const PointFinished& finished) {
  std::vector<std::size_t> left = sweep.queue();
  announce_points(sweep, left, options);
  if (options.progress != nullptr) options.progress->total += static_cast<int>(left.size());
  const auto next = [&]() -> std::optional<std::size_t> {
    if (left.empty()) return std::nullopt;
    const std::size_t point = left.back();
    left.pop_back();
    return point;
  };
  std::vector<PointResult> results(left.size());
  const auto keep = [&](std::size_t point, const PointResult& result) {
    if (point == 0 && result.error) throw InputError(*result.error);
    results[point] = result;
    if (finished) finished(point, result);
    if (options.progress != nullptr) ++options.progress->done;
  };
  run_points(sweep, options, {next, keep});
  return results;
}

}  // namespace collsim::inline study
