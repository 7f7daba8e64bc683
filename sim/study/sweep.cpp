#include "sim/study/sweep.hpp"

#include <fmt/core.h>

#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <utility>

#include "model/base/parallel.hpp"
#include "model/hardware/fabric.hpp"
#include "sim/experiment/culprit.hpp"
#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "sim/reduce/caveats.hpp"
#include "sim/reduce/fastest.hpp"
#include "sim/study/assigned_work.hpp"

namespace collsim::inline study {
namespace {

/// The report holds them all, at a few kB each.
constexpr std::size_t most_results = 400'000;

/// What came of reading one point.
struct Reading {
  std::optional<std::string> error;
  std::vector<std::string> variables;  // of NCCL, that are modelled
  std::string_view question;
  std::size_t work_digest = 0;
  Warnings warnings;
};

std::size_t calls_to_predict(const Scenario& scenario) {
  return scenario.startup ? 0 : scenario.calls.size();
}

std::string_view question_of(const Scenario& scenario) {
  return scenario.startup ? "start-up" : scenario.workload ? "a workload" : "calls";
}

/// The baseline comes first, and leaves its work in `baseline`.
Reading read_point(Sweep& sweep, std::size_t index, std::optional<AssignedWork>& baseline) {
  Reading reading;
  try {
    const Scenario scenario = read_scenario(sweep.document_at(index), reading.warnings, Scope::whole_job);
    for (const auto& given : scenario.nccl.given) reading.variables.push_back(given.first);
    SweepPoint& point = sweep.points[index];
    reading.question = question_of(scenario);
    point.calls = calls_to_predict(scenario);
    point.effort = scenario.ranks() *
                   std::accumulate(scenario.calls.begin(), scenario.calls.end(), 1.0,
                                   [](double sum, const Call& call) { return sum + call.size.real(); });
    const AssignedWork work(scenario);
    if (index == 0) baseline = work;
    reading.work_digest = work.digest();
    point.work_changes = work.changes_from(baseline.value());
    if (scenario.cluster.fabric) point.switch_ports = scenario.cluster.fabric->switches().ports();
  } catch (const InputError& error) {
    reading.error = error.what();
  }
  return reading;
}

/// A value is bad if no point with it can be read. One that fails only beside some other value is not.
void reject_bad_values(const Sweep& sweep, const std::vector<Reading>& readings) {
  for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
    std::vector<bool> usable(sweep.axes[axis].steps.size());
    for (std::size_t i = 1; i < readings.size(); ++i) {
      if (!readings[i].error) usable[sweep.points[i].steps[axis]] = true;
    }
    for (std::size_t i = 1; i < readings.size(); ++i) {
      if (!usable[sweep.points[i].steps[axis]]) throw InputError(readings[i].error.value());
    }
  }
}

/// Equal times for every value of a variable that is not modelled would pass for a finding.
void reject_idle_variables(const Sweep& sweep, const std::vector<Reading>& readings) {
  std::set<std::string, std::less<>> read;
  for (std::size_t i = 1; i < readings.size(); ++i)
    read.insert(readings[i].variables.begin(), readings[i].variables.end());
  for (std::size_t i = 1; i < readings.size(); ++i) {
    for (const auto& [key, value] : sweep.points[i].set) {
      const auto variable = variable_of(key);
      if (!variable || read.contains(*variable)) continue;
      for (const std::string& warning : readings[i].warnings.messages()) {
        if (warning.starts_with(value.where().describe(""))) throw InputError(warning);
      }
    }
  }
}

void reject_other_questions(const Sweep& sweep, const std::vector<Reading>& readings) {
  for (std::size_t i = 1; i < readings.size(); ++i) {
    if (readings[i].error || readings[i].question == readings[0].question) continue;
    throw InputError(fmt::format("the baseline times {} and the point {} times {}, which cannot be compared",
                                 readings[0].question, quote(sweep.points[i].label), readings[i].question));
  }
}

void number_works(Sweep& sweep, const std::vector<Reading>& readings) {
  std::map<std::size_t, int> numbers;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (!readings[i].error)
      sweep.points[i].work = numbers.try_emplace(readings[i].work_digest, numbers.size()).first->second;
  }
}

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
    if (const std::scoped_lock lock(planning_); !std::exchange(planned_, true)) plan(options);
    if (piece < largest_first_.size()) predict_call(largest_first_[piece], options);
    if (++ended_ < failures_.size()) return false;
    conclude();
    return true;
  }

 private:
  void plan(const RunOptions& options) {
    try {
      scenario_.emplace(read_scenario(sweep_.document_at(index_), result_.warnings, Scope::whole_job));
      result_.ranks = system_.emplace(*scenario_, fastest_on, result_.warnings).layout().ranks();
      if (calls_to_predict(*scenario_) != sweep_.points[index_].calls)
        throw InputError("a file that the scenario names has changed during the sweep");
      add_memory_caveat(*scenario_, result_.warnings);
      result_.results = run_calls(*system_, scenario_->calls, {{}, /*plan_only=*/true});
      if (scenario_->startup) {
        result_.startup = estimate_startup(*system_, *scenario_->startup, std::exchange(result_.results, {}),
                                           options.exact, result_.warnings);
      } else if (scenario_->workload) {
        result_.step = run_step(*system_, {{options.exact}}, result_.warnings);
      }
      largest_first_.resize(result_.results.size());
      std::iota(largest_first_.begin(), largest_first_.end(), 0);
      std::ranges::stable_sort(largest_first_, std::greater(),
                               [&](std::size_t i) { return result_.results[i].call.size; });
    } catch (const InputError& error) {
      result_.error = error.what();
    }
  }

  void predict_call(std::size_t index, const SimulationOptions& options) {
    CallResult& result = result_.results[index];
    try {
      result = run_call(system_.value(), result.call, result.choice, options);
      find_bottleneck(system_.value(), result, options);
    } catch (const InputError& error) {
      failures_[index] = error.what();
    }
  }

  void conclude() {
    for (const auto& failure : failures_) {
      if (!result_.error) result_.error = failure;
    }
    if (result_.error) {
      result_.results.clear();
    } else {
      add_caveats(system_.value(), result_.results, result_.warnings);
      if (!result_.startup) warn_of_idle_faults(system_.value(), result_.results, result_.warnings);
    }
  }

  const Sweep& sweep_;
  std::size_t index_;
  std::vector<std::optional<std::string>> failures_;  // by call
  std::size_t claimed_ = 0;
  std::atomic<std::size_t> ended_ = 0;
  std::mutex planning_;
  bool planned_ = false;
  std::optional<Scenario> scenario_;
  std::optional<System> system_;
  std::vector<std::size_t> largest_first_;
  PointResult result_;
};

}  // namespace

Value Sweep::document_at(std::size_t point) const {
  Value varied = document;
  for (const auto& [key, value] : points[point].set) set_scenario_key(varied, key, value);
  return varied;
}

Sweep lay_out_sweep(Value document, std::vector<Axis> axes, int jobs) {
  Sweep sweep{std::move(document), std::move(axes), {{{.label = "the baseline"}}}};
  for (GridPoint& point : cross(sweep.axes)) sweep.points.push_back({std::move(point)});
  std::vector<Reading> readings(sweep.points.size());
  std::optional<AssignedWork> baseline;
  readings[0] = read_point(sweep, 0, baseline);
  if (const std::optional<std::string>& error = readings[0].error) throw InputError(*error);
  std::atomic<std::size_t> results = 0;
  parallel_for(readings.size() - 1, jobs, [&](std::size_t i) {
    readings[i + 1] = read_point(sweep, i + 1, baseline);
    if ((results += sweep.points[i + 1].calls) <= most_results) return;
    throw InputError(sweep.axes.front().where,
                     fmt::format("with the sizes of its {} points, the sweep is past the limit of {} results",
                                 readings.size() - 1, most_results));
  });
  reject_bad_values(sweep, readings);
  reject_idle_variables(sweep, readings);
  reject_other_questions(sweep, readings);
  number_works(sweep, readings);
  return sweep;
}

std::vector<const Axis*> axes_without_effect(const Sweep& sweep,
                                             const std::vector<std::vector<Time>>& times) {
  std::vector<const Axis*> found;
  for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
    std::map<std::vector<std::size_t>, std::size_t> firsts;  // by the steps on the other axes
    bool compared = false;
    bool differs = false;
    for (std::size_t i = 1; i < sweep.points.size(); ++i) {
      std::vector<std::size_t> others = sweep.points[i].steps;
      others[axis] = 0;
      const auto [first, is_new] = firsts.try_emplace(std::move(others), i);
      compared = compared || (!is_new && !times[i].empty());
      differs = differs || times[i] != times[first->second];
    }
    if (compared && !differs) found.push_back(&sweep.axes[axis]);
  }
  return found;
}

Forecast forecast_points(const Sweep& sweep, std::vector<std::size_t> points, const RunOptions& options) {
  constexpr std::size_t most_planned = 32;
  constexpr WorkTime reading_and_planning = std::chrono::milliseconds(5);
  std::ranges::stable_sort(points, {}, [&](std::size_t i) { return sweep.points[i].effort; });
  std::vector<Forecast> strata(std::min(points.size(), most_planned));
  parallel_for(strata.size(), options.jobs, [&](std::size_t i) {
    const std::size_t first = i * points.size() / strata.size();
    const std::size_t count = (i + 1) * points.size() / strata.size() - first;
    try {
      Warnings given_by_the_run;
      // The place in the stratum moves on, so as not to meet the same value of a short axis each time.
      const Scenario scenario =
          read_scenario(sweep.document_at(points[first + i * i % count]), given_by_the_run, Scope::whole_job);
      Forecast one = forecast_scenario(System(scenario, fastest_on, given_by_the_run), options.exact);
      one += {.total = reading_and_planning, .with_shortcuts = reading_and_planning};
      strata[i] = one.times(static_cast<double>(count));
    } catch (const InputError&) {
      strata[i] = {};  // A point that cannot run takes no time.
    }
  });
  Forecast sum;
  for (const Forecast& stratum : strata) sum += stratum;
  return sum;
}

void run_points(const Sweep& sweep, const RunOptions& options, const PointSource& source) {
  std::mutex mutex;
  std::shared_ptr<RunningPoint> newest;
  std::atomic<bool> stopped = false;
  const auto serve = [&] {
    std::unique_lock lock(mutex);
    while (!stopped) {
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

}  // namespace collsim::inline study
