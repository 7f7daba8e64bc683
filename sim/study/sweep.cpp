#include "sim/study/sweep.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <memory>
#include <set>

#include "sim/caveats.hpp"
#include "sim/parallel.hpp"

namespace collsim {
namespace {

/// The points whose plans are in memory at once.
constexpr std::size_t batch_size = 64;

Scenario scenario_at(Value document, SweepPoint& point) {
  for (const auto& [key, value] : point.set) set_scenario_key(document, key, value);
  return read_scenario(document, point.warnings);
}

/// A value is bad if no point with it can be read. One that fails only beside some other value is not.
void reject_bad_values(const Sweep& sweep) {
  for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
    std::vector<bool> usable(sweep.axes[axis].steps.size());
    for (const SweepPoint& point : sweep.points) {
      if (!point.error) usable[point.steps[axis]] = true;
    }
    for (const SweepPoint& point : sweep.points) {
      if (!usable[point.steps[axis]]) throw InputError(point.error.value());
    }
  }
}

/// Equal times for every value of a variable that is not modelled would pass for a finding.
void reject_idle_variables(const Sweep& sweep, const std::vector<std::vector<std::string>>& read_by_point) {
  std::set<std::string, std::less<>> read;
  for (const auto& variables : read_by_point) read.insert(variables.begin(), variables.end());
  for (const SweepPoint& point : sweep.points) {
    for (const auto& [key, value] : point.set) {
      const auto variable = variable_of(key);
      if (!variable || read.contains(*variable)) continue;
      for (const std::string& warning : point.warnings.messages()) {
        if (warning.starts_with(value.where().describe(""))) throw InputError(warning);
      }
    }
  }
}

/// Reads every point without simulating it. Returns how many calls there are to predict.
std::size_t check_points(const Value& document, Sweep& sweep, int jobs) {
  std::atomic<std::size_t> calls = 0;
  std::vector<std::vector<std::string>> variables(sweep.points.size());
  parallel_for(sweep.points.size(), jobs, [&](std::size_t i) {
    try {
      const Scenario scenario = scenario_at(document, sweep.points[i]);
      for (const auto& given : scenario.nccl.given) variables[i].push_back(given.first);
      calls += scenario.calls.size();
    } catch (const InputError& error) {
      sweep.points[i].error = error.what();
    }
  });
  reject_bad_values(sweep);
  reject_idle_variables(sweep, variables);
  return calls;
}

/// A point while it is simulated.
struct Running {
  Running(const Value& document, SweepPoint& at) : point(at), scenario(scenario_at(document, at)) {
    point.ranks = scenario.ranks();
    try {
      system.emplace(scenario, point.warnings);
      point.results = run_calls(*system, scenario.calls, {{}, /*plan_only=*/true});
      failures.resize(point.results.size());
    } catch (const InputError& error) {
      point.error = error.what();
    }
  }

  void predict_call(std::size_t index, const SimulationOptions& options) {
    CallResult& result = point.results[index];
    try {
      result.timing = predict(system.value(), result.call, result.choice, options);
    } catch (const InputError& error) {
      failures[index] = error.what();
    }
  }

  void finish() {
    for (const auto& failure : failures) {
      if (!point.error) point.error = failure;
    }
    if (point.error) {
      point.results.clear();
    } else {
      add_caveats(system.value(), point.results, point.warnings);
    }
  }

  SweepPoint& point;
  const Scenario scenario;
  std::optional<System> system;
  std::vector<std::optional<std::string>> failures;  // by call
};

/// Threads share the calls of all the points, since one point may cost more than the others together.
void run_batch(const Value& document, std::span<SweepPoint> points, const RunOptions& options) {
  std::vector<std::unique_ptr<Running>> running(points.size());
  parallel_for(points.size(), options.jobs, [&](std::size_t i) {
    if (!points[i].error) running[i] = std::make_unique<Running>(document, points[i]);
  });
  std::erase(running, nullptr);

  std::vector<std::pair<Running*, std::size_t>> calls;
  for (const auto& run : running) {
    for (std::size_t i = 0; i < run->point.results.size(); ++i) calls.emplace_back(run.get(), i);
    if (options.progress != nullptr && run->point.error)
      options.progress->total -= static_cast<int>(run->scenario.calls.size());
  }
  std::ranges::stable_sort(calls, std::greater(), [](const auto& call) {
    return call.first->point.results[call.second].call.size.real() * call.first->point.ranks;
  });
  parallel_for(calls.size(), options.jobs, [&](std::size_t i) {
    calls[i].first->predict_call(calls[i].second, options);
    if (options.progress != nullptr) ++options.progress->done;
  });
  for (const auto& run : running) run->finish();
}

/// Each warning once. One that holds for only some of the points says which.
void gather_warnings(const Sweep& sweep, Warnings& warnings) {
  constexpr std::size_t most_named = 3;
  Warnings all;
  std::map<std::string, std::vector<std::string_view>> labels;
  const auto note = [&](const SweepPoint& point) {
    all.add(point.warnings);
    for (const std::string& message : point.warnings.messages()) labels[message].push_back(point.label);
  };
  note(sweep.baseline);
  std::size_t counted = 1;
  for (const SweepPoint& point : sweep.points) {
    if (point.error) continue;
    note(point);
    ++counted;
  }
  for (const std::string& message : all.messages()) {
    const std::span<const std::string_view> at = labels[message];
    const std::string more =
        at.size() > most_named ? fmt::format("; and {} more", at.size() - most_named) : "";
    warnings.add(at.size() == counted
                     ? message
                     : fmt::format("{} (at {}{})", message,
                                   fmt::join(at.first(std::min(at.size(), most_named)), "; "), more));
  }
}

}  // namespace

Sweep run_sweep(const Value& document, std::vector<Axis> axes, const RunOptions& options,
                Warnings& warnings) {
  Sweep sweep{std::move(axes)};
  sweep.baseline.label = "the baseline";
  for (GridPoint& point : cross(sweep.axes)) sweep.points.push_back({std::move(point)});
  const std::size_t calls =
      scenario_at(document, sweep.baseline).calls.size() + check_points(document, sweep, options.jobs);
  if (options.progress != nullptr) options.progress->total += static_cast<int>(calls);

  run_batch(document, {&sweep.baseline, 1}, options);
  if (sweep.baseline.error) throw InputError(*sweep.baseline.error);
  sweep.baseline.gain = gain_over(sweep.baseline.results, sweep.baseline.results);
  for (std::span<SweepPoint> left = sweep.points; !left.empty();) {
    const std::size_t count = std::min(left.size(), batch_size);
    run_batch(document, left.first(count), options);
    left = left.subspan(count);
  }
  for (SweepPoint& point : sweep.points) point.gain = gain_over(sweep.baseline.results, point.results);
  gather_warnings(sweep, warnings);
  return sweep;
}

}  // namespace collsim
