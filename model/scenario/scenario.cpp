#include "model/scenario/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "model/base/retired_keys.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/inspection.hpp"
#include "model/hardware/job_gpus.hpp"
#include "model/nccl/env_value.hpp"
#include "model/nccl/settings_file.hpp"
#include "model/nccl/tuner.hpp"
#include "model/scenario/call_reader.hpp"
#include "model/scenario/cost/calibration.hpp"
#include "model/scenario/cost/regime.hpp"
#include "model/scenario/dumped_faults.hpp"
#include "model/scenario/keys.hpp"
#include "model/scenario/trace/recorded_job.hpp"
#include "model/scenario/trace/recording.hpp"
#include "model/scenario/trace/traced_workload.hpp"
#include "model/scenario/workload/timelines.hpp"

namespace collsim::inline scenario {
namespace {

/// A run holds the timing of each, at about 1 kB.
constexpr std::int64_t most_predictions = 400'000;

/// Takes a variable that is not the planner's out of a scenario's `nccl`, and returns it if it is set.
std::optional<Value> take_variable(Value& nccl, std::string_view name) {
  const Value* env = nccl.find("env");
  const Value* found = env != nullptr ? env->find(name) : nullptr;
  if (found == nullptr) return std::nullopt;
  Value value = *found;
  nccl.put("env", *env).erase(name);
  return value.is_null() || value.as_text().empty() ? std::nullopt : std::optional(std::move(value));
}

void require_scope(const Value& value, Scope scope) {
  if (scope != Scope::whole_job)
    value.fail("this command works on the calls of one communicator of all ranks; `sim run` can use this");
}

Startup read_startup(const Value& value, const Scenario& scenario) {
  Startup startup;
  if (value.is_scalar()) return startup;
  startup.roots = Fields(value, scenario_keys().find("startup")->type).get<int>("roots", scenario.ranks());
  if (startup.roots > 1 && !scenario.nccl.release.startup.has_several_roots)
    value.at("roots").fail("several roots need ncclCommInitRankScalable, which came with NCCL 2.23");
  return startup;
}

/// Of the two variables nccl-tests reads the mask first.
std::optional<Value> take_split(Value& nccl, Warnings& warnings) {
  std::optional<Value> mask = take_variable(nccl, "NCCL_TESTS_SPLIT_MASK");
  std::optional<Value> split = take_variable(nccl, "NCCL_TESTS_SPLIT");
  if (mask && split) warnings.add(split->where(), "has no effect, as NCCL_TESTS_SPLIT_MASK is set");
  return mask ? mask : split;
}

void read_split_calls(Scenario& scenario, const Value& variable, const Value& document, Warnings& warnings) {
  RankSets groups = read_split(variable, scenario.ranks(), scenario.job.gpus_per_thread);
  const auto ranks = static_cast<int>(groups.front().size());
  scenario.calls = read_calls(document, ranks, warnings);
  const auto [smallest, largest] = std::ranges::minmax(groups, {}, &std::vector<int>::size);
  if (smallest.size() != largest.size()) {
    const std::string uneven = fmt::format("makes groups of {} to {} ranks", smallest.size(), largest.size());
    for (const Call& call : scenario.calls) {
      if (call.collective >= Collective::transfer || call.root >= std::ssize(smallest))
        variable.fail(fmt::format("{}, which cannot all run this {}", uneven, name(call.collective)));
    }
    warnings.add(variable.where(), uneven + "; sizes, choices and bandwidths are those of rank 0's");
  }
  if (groups.size() > 1) scenario.split = std::move(groups);
}

/// Null if the document's workload is written out, or if it has none.
std::shared_ptr<const Recording> read_traces(const Value& document) {
  const Value workload = section(document, "workload");
  check_keys(workload, workload_keys());
  if (!workload.has("trace")) {
    if (workload.has("resize"))
      workload.at("resize").fail("needs `trace`; a written workload's `groups` follow the job's ranks");
    return nullptr;
  }
  for (const char* key : {"groups", "operations", "stages"}) {
    if (workload.has(key))
      workload.at(key).fail("has no meaning beside `trace`, which shows the groups and the operations");
  }
  if (document.has("dtype"))
    document.at("dtype").fail("has no meaning beside a trace, which shows each call's type");
  if (document.has("moe")) document.at("moe").fail("has no meaning beside a trace, which shows each call");
  return read_recording(workload.at("trace"));
}

void prepare_for_step(Scenario& scenario, const Value& document, Warnings& warnings) {
  for (const char* key : {"collective", "sizes", "op", "root", "transfer", "algorithm", "traffic"}) {
    if (const Value* value = document.find(key))
      value->fail("has no meaning beside `workload`, whose operations each state their own call");
  }
  const Value job = section(document, "job");
  for (const char* key : {"iterations", "gpus_per_thread"}) {
    if (const Value* value = job.find(key)) warnings.add(value->where(), "has no effect on a workload");
  }
  scenario.job.iterations = scenario.job.gpus_per_thread = 1;
  if (scenario.startup)
    warnings.add(
        "this is the start-up of one communicator of all ranks, without the workload's groups or calls");
}

void check_for_deepep(const Scenario& scenario, const Value& document, Warnings& warnings) {
  if (std::ranges::none_of(scenario.calls, is_moe, &Call::collective)) return;
  if (scenario.startup)
    document.at("startup").fail("estimates NCCL's start-up, and DeepEP runs moe_dispatch and moe_combine");
  const Value job = section(document, "job");
  for (const char* key : {"iterations", "gpus_per_thread", "graph"}) {
    if (const Value* value = job.find(key))
      warnings.add(value->where(),
                   "has no effect on a dispatch or a combine, whose time is that of one kernel");
  }
}

void check_predictions(const Scenario& scenario, const Value& document) {
  const int seeds = scenario.cluster.fabric ? scenario.cluster.fabric->seeds() : 1;
  if (std::ssize(scenario.calls) * seeds <= most_predictions) return;
  section(document, "sizes")
      .fail(fmt::format("{} calls with {} seeds each are past the limit of {} predictions",
                        scenario.calls.size(), seeds, most_predictions));
}

/// The map that `topology: <name or path>` is short for.
Value spell_out_topology(const Value& name) {
  const bool is_preset = std::ranges::count(preset_names(), lower_case(name.as_text())) > 0;
  const bool looks_like_path = name.as_text().find_first_of("./") != std::string::npos;
  Value map(Value::Kind::map, name.where());
  map.put(is_preset || !looks_like_path ? "preset" : "file", name);
  return map;
}

}  // namespace

Value load_scenario(const std::string& path, const Location& named_at) {
  std::error_code unreadable;  // which reading it reports
  if (!std::filesystem::is_directory(path, unreadable) && !holds_traces(path))
    return load_yaml(path, named_at);
  Value document(Value::Kind::map, named_at);
  document.set("workload.trace", {Value::Kind::scalar, named_at, path});
  return document;
}

Scenario read_scenario(const Value& written, Warnings& warnings, Scope scope) {
  check_format(written, scenario_format);
  check_keys(written, scenario_keys());
  if (const Value* workload = written.find("workload")) require_scope(*workload, scope);
  const std::shared_ptr<const Recording> recording = read_traces(written);
  std::vector<std::string> guesses;
  const Value document = recording ? with_recorded_job(written, *recording, guesses) : written;
  const Value& topology = document.at("topology");
  Inspection inspection = inspect_cluster(load_topology_source(topology), topology.where(), warnings);
  accept_for_simulation(inspection, warnings);
  Scenario scenario{std::move(inspection.cluster)};
  const Value* startup = document.find("startup");
  if (startup != nullptr && startup->is_scalar() && !startup->as_bool()) startup = nullptr;
  Value nccl = section(document, "nccl");
  auto settings_file = take_settings_file(nccl, inspection.log, warnings);
  Value job = section(document, "job");
  if (const std::optional<Value> visible = take_variable(nccl, "CUDA_VISIBLE_DEVICES"))
    job = with_visible_gpus(job, *visible, scenario.cluster, warnings);
  scenario.job = read_job(job, scenario.cluster);
  const auto runtime_connect =
      startup != nullptr ? take_variable(nccl, "NCCL_RUNTIME_CONNECT") : std::nullopt;
  const std::optional<Value> split = take_split(nccl, warnings);
  const Value tuner = section(nccl, "tuner");
  nccl.erase("tuner");
  scenario.nccl = read_settings(nccl, warnings);
  scenario.nccl.tuner = read_stated_tuner(tuner, scenario.nccl, warnings);
  scenario.nccl.file = std::move(settings_file);
  if (startup != nullptr) {
    require_scope(*startup, scope);
    scenario.startup = read_startup(*startup, scenario);
    if (runtime_connect)
      EnvValue(*runtime_connect, scenario.nccl.release, warnings).flag(scenario.startup->runtime_connect);
  }
  scenario.costs = CostProfile::builtin();
  scenario.costs.apply(without_retired(scenario.cluster.costs, cost_keys(), warnings));
  if (const Value* profile = document.find("calibration")) {
    const Value file = load_yaml(profile->as_path(), profile->where());
    const HardwareKind here = hardware_kind(scenario.cluster, scenario.job);
    scenario.costs.apply(usable_costs(file, here, warnings));
    scenario.regimes = std::make_shared<std::vector<MeasuredRegime>>(read_regimes(file, here));
  }
  scenario.costs.apply(without_retired(section(document, "costs"), cost_keys(), warnings));
  std::vector<Fault> faults = read_all_faults(document, scenario);
  if (const Value* workload = document.find("workload")) {
    if (split) split->fail("is a variable of nccl-tests; a workload has `groups`");
    prepare_for_step(scenario, document, warnings);
    std::vector<LateStart> late;
    for (const Fault& fault : faults)
      late.insert(late.end(), fault.late_starts.begin(), fault.late_starts.end());
    Workload step = recording ? traced_workload(recording, *workload, scenario, warnings)
                              : deal_to_ranks(read_written_step(document, scenario.ranks(), warnings), late);
    if (step.recorded)
      step.recorded->assumptions.insert(step.recorded->assumptions.begin(), guesses.begin(), guesses.end());
    scenario.workload = std::make_shared<Workload>(std::move(step));
  } else if (split) {
    require_scope(*split, scope);
    read_split_calls(scenario, *split, document, warnings);
  } else {
    scenario.calls = read_calls(document, scenario.ranks(), warnings);
  }
  check_for_deepep(scenario, document, warnings);
  check_predictions(scenario, document);
  if (!faults.empty()) inflict(scenario, std::move(faults));
  return scenario;
}

void set_scenario_key(Value& document, std::string_view key, Value value) {
  find_dotted_key(scenario_keys(), key, value.where());
  const Value* topology = document.find("topology");
  const bool names_source = key == "topology.preset" || key == "topology.file";
  if (topology == nullptr || (key != "topology" && !key.starts_with("topology."))) {
    document.set(key, std::move(value));
    return;
  }
  Value map = topology->is_scalar() ? spell_out_topology(*topology) : *topology;
  const bool has_source = map.find("preset") != nullptr || map.find("file") != nullptr;
  if (key == "topology" && !(value.is_scalar() && has_source)) {
    map = std::move(value);
  } else {
    if (key == "topology" || names_source) {
      map.erase("preset");
      map.erase("file");
    }
    if (key == "topology") {
      map.merge(spell_out_topology(value));
    } else {
      if (const Value* fabric = map.find("fabric")) map.put("fabric", spell_out_fabric(*fabric));
      map.set(key.substr(key.find('.') + 1), std::move(value));
    }
  }
  document.put("topology", std::move(map));
}

}  // namespace collsim::inline scenario
