#include "sim/study/sweep.hpp"

#include <fmt/core.h>

#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "model/base/parallel.hpp"
#include "model/scenario/faults.hpp"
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
  WorkOutline outline;
  Warnings warnings;
};

std::string_view question_of(const Scenario& scenario) {
  return scenario.startup ? "start-up" : scenario.workload ? "a workload" : "calls";
}

/// The baseline comes first, and leaves its work in `baseline`.
Reading read_point(Sweep& sweep, std::size_t index, std::optional<AssignedWork>& baseline) {
  Reading reading;
  try {
    const Value document = sweep.document_at(index);
    const Scenario scenario = read_scenario(document, reading.warnings, Scope::whole_job);
    for (const auto& given : scenario.nccl.given) reading.variables.push_back(given.first);
    SweepPoint& point = sweep.points[index];
    reading.question = question_of(scenario);
    point.calls = scenario.startup ? 0 : scenario.calls.size();
    point.effort = scenario.ranks() *
                   std::accumulate(scenario.calls.begin(), scenario.calls.end(), 1.0,
                                   [](double sum, const Call& call) { return sum + call.size.real(); });
    const AssignedWork work(scenario);
    if (index == 0) baseline = work;
    reading.work_digest = work.digest();
    point.work_changes = work.changes_from(baseline.value());
    reading.outline = work.outline();
    point.bill = make_bill(scenario.faults ? scenario.faults->healthy : scenario.cluster, document,
                           point.about_prices);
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
      if (const std::string* warning = readings[i].warnings.about(value.where())) throw InputError(*warning);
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

void number_peers(Sweep& sweep, const std::vector<Reading>& readings) {
  std::vector<const WorkOutline*> firsts;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (readings[i].error) continue;
    const WorkOutline& own = readings[i].outline;
    const auto found =
        std::ranges::find_if(firsts, [&](const WorkOutline* first) { return own.is_near(*first); });
    sweep.points[i].peers = static_cast<int>(found - firsts.begin());
    if (found == firsts.end()) firsts.push_back(&own);
  }
}

void compare_prices(Sweep& sweep) {
  if (!sweep.has_prices()) return;
  std::vector<const Bill*> bills;
  for (SweepPoint& point : sweep.points) {
    bills.push_back(&point.bill);
    if (!point.bill.has_prices) point.about_prices.add("`prices` is missing, so there is no cost");
  }
  warn_of_shared_prices(bills, sweep.about_prices);
}

bool sets_only_prices(const Axis& axis) {
  return std::ranges::all_of(
             axis.steps,
             [](const Axis::Step& step) { return std::ranges::all_of(step.set, sets_a_price); }) &&
         std::ranges::any_of(axis.steps, [](const Axis::Step& step) { return !step.set.empty(); });
}

std::vector<Axis> gather_axes(const Value& document, const std::vector<Axis>& varied) {
  const Value* written = document.find("sweep");
  std::vector<Axis> axes = written != nullptr ? read_axes(*written) : std::vector<Axis>();
  std::erase_if(axes,
                [&](const Axis& axis) { return std::ranges::count(varied, axis.keys, &Axis::keys) > 0; });
  axes.insert(axes.end(), varied.begin(), varied.end());
  if (axes.empty())
    throw InputError("nothing is varied; add `--vary key.path=a,b,c`, or a `sweep` key to the scenario");
  return axes;
}

}  // namespace

bool Sweep::has_prices() const {
  return std::ranges::any_of(points, [](const SweepPoint& point) { return point.bill.has_prices; });
}

Experiment Sweep::baseline() const {
  Warnings given_by_the_run;
  return {document, given_by_the_run};
}

std::vector<std::size_t> Sweep::queue() const {
  std::vector<std::size_t> order(points.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return std::pair(i == 0, points[i].effort); });
  return order;
}

Sweep lay_out_sweep(Value document, const std::vector<Axis>& varied, int jobs) {
  std::vector<Axis> axes = gather_axes(document, varied);
  document.erase("sweep");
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
  number_peers(sweep, readings);
  compare_prices(sweep);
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
    if (compared && !differs && !sets_only_prices(sweep.axes[axis])) found.push_back(&sweep.axes[axis]);
  }
  return found;
}

}  // namespace collsim::inline study
