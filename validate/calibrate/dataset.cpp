#include "validate/calibrate/dataset.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/base/parallel.hpp"
#include "model/base/retired_keys.hpp"
#include "model/scenario/keys.hpp"
#include "validate/logs/statistics.hpp"
#include "validate/logs/test_job.hpp"

namespace collsim::calibrate {
namespace {

/// A sweep in small steps says no more than so many of its sizes do.
constexpr std::size_t most_sizes = 64;

/// The cases that will make one series.
struct Draft {
  std::string group;
  std::string name;
  Value scenario;
  std::map<Bytes, std::vector<Time>> times;
  std::optional<logs::Grade> grade;  // of a published sweep
};

/// Sweeps of many clusters are fitted with one set of costs, so what sets a cluster apart is noise that all
/// its sizes share. That is less for large messages, whose time the links decide, and without a network.
void weigh_published(Point& point, logs::Grade grade, std::size_t sizes) {
  constexpr double worth_of_firm_sweep = 6;
  constexpr double worth_of_loose_sweep = 0.5;
  constexpr std::size_t usual_sizes = 24;
  point.worth = (grade == logs::Grade::firm ? worth_of_firm_sweep : worth_of_loose_sweep) /
                static_cast<double>(std::max(sizes, usual_sizes));
  point.noise = (point.call.size >= 64_MiB ? 0.025 : 0.1) * (point.series->scenario.nodes() > 1 ? 2 : 1);
}

struct Drafts {
  void add(const std::string& group, const std::string& file, const std::vector<logs::MeasuredCase>& cases,
           Warnings& warnings) {
    for (const logs::MeasuredCase& one : cases) {
      if (one.status == logs::CaseStatus::wrong)
        warnings.add({file}, "the cases that gave wrong data are left out");
      if (one.status != logs::CaseStatus::ok || one.measured <= Time() || one.scenario.is_null()) continue;
      const std::string of_group = group.empty() ? one.name.substr(0, one.name.find('/')) + "/" : group;
      const auto [place, added] = index.emplace(std::tuple(of_group, one.name, one.scenario), all.size());
      if (added) all.push_back({of_group, one.name, one.scenario});
      all[place->second].times[one.size].push_back(*one.measured);
    }
  }

  void add(const std::string& file, const logs::PublishedRun& run) {
    Draft& draft = all.emplace_back(Draft{file, run.name, run.scenario, {}, run.grade});
    for (const auto& [size, time] : run.points) draft.times[size].push_back(time);
  }

  std::vector<Draft> all;
  std::map<std::tuple<std::string, std::string, Value>, std::size_t> index;
};

void thin_out(Draft& draft, Warnings& warnings) {
  const std::size_t count = draft.times.size();
  if (count <= most_sizes) return;
  warnings.add({draft.group}, fmt::format("{} of its {} sizes are used, evenly spread", most_sizes, count));
  std::size_t place = 0;
  std::erase_if(draft.times,
                [&](const auto&) { return place++ * (most_sizes - 1) % (count - 1) >= most_sizes - 1; });
}

void add_series(Dataset& dataset, Draft draft, const Value& given, Warnings& warnings) {
  thin_out(draft, warnings);
  const Location where{draft.group, 0, "size"};
  Value sizes(Value::Kind::list, where);
  for (const auto& entry : draft.times)
    sizes.append({Value::Kind::scalar, where, std::to_string(entry.first.count())});
  draft.scenario.put("sizes", std::move(sizes));
  draft.scenario.erase("calibration");
  if (const Value* calibration = given.find("calibration")) draft.scenario.put("calibration", *calibration);
  if (const Value* costs = given.find("costs")) draft.scenario.merge(map_of({{"costs", *costs}}));

  const auto group =
      static_cast<std::size_t>(std::ranges::find(dataset.groups, draft.group) - dataset.groups.begin());
  if (group == dataset.groups.size()) dataset.groups.push_back(draft.group);
  const Series& series = dataset.series.emplace_back(group, draft.name, draft.scenario, warnings);
  if (series.scenario.calls.size() != draft.times.size())
    draft.scenario.at("collective").expected("one collective");
  const Plan by_estimates = series.experiment.plan().judged_by(nullptr);
  for (const Call& call : series.scenario.calls) {
    const Time measured = logs::median_of(draft.times.at(call.size));
    dataset.points.push_back({&series, call, by_estimates.choose(call), measured});
    if (draft.grade) weigh_published(dataset.points.back(), *draft.grade, draft.times.size());
  }
}

/// A profile has one set of TCP costs.
void reject_mixed_tcp(const Dataset& dataset) {
  const auto over_tcp = [&](bool loopback) {
    return std::ranges::find_if(dataset.series, [&](const Series& series) {
      return series.scenario.cluster.loopback == loopback && series.scenario.cluster.machines > 1 &&
             series.experiment.plan().network_kind() == NetworkKind::tcp;
    });
  };
  if (over_tcp(true) == dataset.series.end() || over_tcp(false) == dataset.series.end()) return;
  throw InputError(fmt::format(
      "{} ran over the loopback interface and {} over a real network, whose TCP costs differ; fit a profile "
      "to each",
      quote(dataset.groups[over_tcp(true)->group]), quote(dataset.groups[over_tcp(false)->group])));
}

/// A count of nodes alone does not.
bool describes_machine(const Value& scenario) {
  const Value* topology = scenario.find("topology");
  return topology != nullptr &&
         !(topology->is_map() && topology->entries().size() == 1 && topology->find("nodes") != nullptr);
}

Value without_sizes(Value document) {
  document.erase("sizes");
  document.set("job.iterations", Literal(1));
  return document;
}

/// A validation tries odd settings on purpose, so only a log's are worth a warning.
Experiment experiment_of(const Value& document, const std::string& name, Warnings& warnings) {
  Warnings unwanted;
  return {document, read_scenario(document, warnings),
          name.starts_with(logs::nccl_tests_prefix) ? warnings : unwanted};
}

}  // namespace

Series::Series(std::size_t of_group, std::string case_name, const Value& document, Warnings& warnings)
    : group(of_group),
      name(std::move(case_name)),
      setting(group, name, without_sizes(document)),
      experiment(experiment_of(document, name, warnings)),
      fixed_costs(document.has("costs") ? without_retired(document.at("costs"), cost_keys(), warnings)
                                        : Value()) {}

Dataset make_dataset(const std::vector<logs::MeasuredFile>& files, const Value& scenario,
                     Warnings& warnings) {
  Drafts drafts;
  for (const logs::MeasuredFile& file : files) {
    if (file.validation) {
      drafts.add("", file.path, file.validation->cases, warnings);
      if (!file.validation->busy.empty())
        warnings.add({file.path},
                     logs::busy_warning(file.validation->busy) + "; measure again before you fit");
    }
    for (const logs::PublishedRun& run : file.published) {
      if (run.fit) drafts.add(file.path, run);
    }
    const auto has_rows = [](const logs::TestRun& run) { return !run.rows.empty(); };
    if (std::ranges::any_of(file.runs, has_rows) && !describes_machine(scenario)) {
      throw InputError({file.path},
                       "nccl-tests does not say how a machine is wired; give a scenario file or --topology");
    }
    for (const logs::TestRun& run : file.runs)
      drafts.add(file.path, file.path, logs::cases_of_run(run, scenario, warnings), warnings);
  }
  Dataset dataset;
  for (Draft& draft : drafts.all) add_series(dataset, std::move(draft), scenario, warnings);
  if (dataset.points.empty()) throw InputError("the files hold no measured time that the model can predict");
  reject_mixed_tcp(dataset);
  return dataset;
}

void find_closed_picks(Dataset& dataset, const RunOptions& options) {
  parallel_for(dataset.points.size(), options.jobs, [&](std::size_t i) {
    Point& point = dataset.points[i];
    const Plan& plan = point.series->experiment.plan();
    if (plan.tuner() == Chooser::closed_tuner) point.choice = plan.choose(point.call, options.stop());
  });
}

}  // namespace collsim::calibrate
