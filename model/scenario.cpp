#include "model/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/cost/calibration.hpp"
#include "model/faults.hpp"
#include "model/input/builtin.hpp"
#include "model/input/yaml.hpp"
#include "model/nccl/env_value.hpp"
#include "model/nccl/settings_file.hpp"
#include "model/nccl/what_if.hpp"
#include "model/topology/inspection.hpp"
#include "model/traffic.hpp"
#include "model/units/text.hpp"
#include "model/workload/workload.hpp"

namespace collsim {
namespace {

constexpr int scenario_format = 1;
constexpr Bytes largest_size = 1024_GiB;
constexpr std::size_t most_sizes = 10'000;

Value section(const Value& document, std::string_view key) {
  const Value* value = document.find(key);
  return value != nullptr ? *value : Value(Value::Kind::null, {document.where().file, 0, std::string(key)});
}

Bytes read_size(const Value& value) {
  const Bytes size = value.as_bytes();
  if (size > largest_size) value.expected("a size of at most " + to_string(largest_size));
  return size;
}

std::vector<Bytes> read_range(const Value& range) {
  range.allow_keys({"min", "max", "factor", "step"});
  const Value* min = range.find("min");
  const Value* max = range.find("max");
  const Value* factor = range.find("factor");
  const Value* step = range.find("step");
  if (factor != nullptr && step != nullptr) step->fail("give either a factor or a step, not both");
  const Bytes first = min != nullptr ? read_size(*min) : 8_B;
  const Bytes last = max != nullptr ? read_size(*max) : std::max(first, 8_GiB);
  if (max != nullptr && last < first)
    max->expected("a size no smaller than the minimum, " + to_string(first));
  if (min != nullptr && first == Bytes()) min->expected("a size above zero");
  const Bytes increment = step != nullptr ? read_size(*step) : Bytes();
  if (step != nullptr && increment == Bytes()) step->expected("a size above zero");
  const int multiplier = step != nullptr ? 1 : factor != nullptr ? factor->as_int(2, 1 << 20) : 2;

  std::vector<Bytes> sizes;
  for (Bytes size = first; size <= last; size = size * multiplier + increment) {
    if (sizes.size() == most_sizes) range.fail(fmt::format("this range has more than {} sizes", most_sizes));
    sizes.push_back(size);
  }
  return sizes;
}

/// nccl-tests keeps whole elements, and makes each rank's block a multiple of 16 bytes.
Bytes round_as_nccl_tests(const Call& call, int ranks) {
  return round_down(call.size, has_blocks(call.collective) ? 16_B * ranks : element_size(call.type));
}

void add_calls(std::vector<Call>& calls, Call call, int ranks, const Value& sizes, Warnings& warnings) {
  const std::size_t before = calls.size();
  if (sizes.is_list() || sizes.is_scalar()) {
    for (const Value& size : sizes.items()) {
      call.size = read_size(size);
      calls.push_back(call);
    }
    if (calls.size() == before) sizes.fail("the list of sizes is empty");
    return;
  }
  std::optional<Bytes> largest_dropped;
  for (const Bytes size : read_range(sizes)) {
    call.size = size;
    call.size = round_as_nccl_tests(call, ranks);
    if (call.size == Bytes()) {
      largest_dropped = size;
    } else {
      calls.push_back(call);
    }
  }
  if (!largest_dropped) return;
  const std::string problem =
      fmt::format("nccl-tests rounds sizes up to {} down to nothing for {} on {} ranks",
                  to_string(*largest_dropped), name(call.collective), ranks);
  if (calls.size() == before) sizes.fail(problem + "; ask for a larger size");
  warnings.add(problem + ", so they are left out");
}

TransferShape read_transfer(const Value& transfer) {
  transfer.allow_keys({"channels", "chunk", "window", "serial_cost"});
  TransferShape shape;
  if (const Value* channels = transfer.find("channels")) shape.channels = channels->as_int(1, 64);
  if (const Value* chunk = transfer.find("chunk")) {
    shape.chunk = chunk->as_bytes();
    if (shape.chunk < 16_B || shape.chunk > 1_GiB) chunk->expected("a size from 16B to 1GiB");
  }
  if (const Value* window = transfer.find("window")) shape.window = window->as_int(1, 256);
  if (const Value* cost = transfer.find("serial_cost")) {
    shape.serial_cost = cost->as_time();
    if (shape.serial_cost > Time::from_seconds(1)) cost->expected("a time of at most 1s");
  }
  return shape;
}

std::vector<Call> read_calls(const Value& document, int ranks, Warnings& warnings) {
  std::vector<Call> calls;
  Call call;
  const Value* op = document.find("op");
  const Value* root = document.find("root");
  if (const Value* type = document.find("dtype")) call.type = type->as_enum<DataType>(data_type_names);
  if (op != nullptr) call.op = op->as_enum<ReduceOp>(reduce_op_names);
  if (root != nullptr) call.root = root->as_int(0, ranks - 1);

  std::vector<Collective> collectives{Collective::all_reduce};
  if (const Value* list = document.find("collective")) {
    collectives.clear();
    for (const Value& item : list->items()) collectives.push_back(item.as_enum<Collective>(collective_names));
    if (collectives.empty()) list->fail("the list of collectives is empty");
  }
  if (op != nullptr && call.op != ReduceOp::sum && std::ranges::none_of(collectives, reduces)) {
    warnings.add(op->where(), "has no effect, as no collective here reduces");
  }
  if (root != nullptr && call.root != 0 && std::ranges::none_of(collectives, has_root)) {
    warnings.add(root->where(), "has no effect, as no collective here has a root");
  }
  const Value transfer = section(document, "transfer");
  call.transfer = read_transfer(transfer);
  if (std::ranges::count(collectives, Collective::transfer) == 0) {
    if (!transfer.is_null())
      warnings.add(transfer.where(), "has no effect unless the collective is 'transfer'");
  } else if (ranks % 2 != 0) {
    document.at("collective").fail(fmt::format("a transfer needs pairs of GPUs, and this job has {}", ranks));
  }
  const Value traffic = section(document, "traffic");
  if (!traffic.is_null() && std::ranges::count(collectives, Collective::alltoallv) == 0) {
    warnings.add(traffic.where(), "has no effect unless the collective is 'alltoallv'");
  }
  for (const Collective collective : collectives) {
    call.collective = collective;
    call.traffic = collective == Collective::alltoallv ? read_traffic(traffic, ranks) : nullptr;
    if (const Value* algorithm = document.find("algorithm"))
      call.strategy = read_strategy(*algorithm, collective);
    add_calls(calls, call, ranks, section(document, "sizes"), warnings);
  }
  return calls;
}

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
  if (scope != Scope::whole_job) value.fail("only `sim run` and `sim sweep` can use this");
}

Startup read_startup(const Value& value, const Scenario& scenario) {
  Startup startup;
  if (value.is_scalar()) return startup;
  value.allow_keys({"roots"});
  if (const Value* roots = value.find("roots")) {
    startup.roots = roots->as_int(1, scenario.ranks());
    if (startup.roots > 1 && !scenario.nccl.release.startup.has_several_roots)
      roots->fail("several roots need ncclCommInitRankScalable, which came with NCCL 2.23");
  }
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

/// An operation has the keys of a scenario's one call, and takes the scenario's `dtype` if it has none.
Call read_operation_call(Value operation, const Value& document, int ranks, Warnings& warnings) {
  for (const char* key : {"collective", "size"}) {
    if (!operation.at(key).is_scalar()) operation.at(key).expected(fmt::format("one {}", key));
  }
  operation.put("sizes", operation.at("size"));
  if (const Value* type = document.find("dtype"); type != nullptr && operation.find("dtype") == nullptr)
    operation.put("dtype", *type);
  return read_calls(operation, ranks, warnings).front();
}

void read_step(Scenario& scenario, const Value& document, Warnings& warnings) {
  for (const char* key : {"collective", "sizes", "op", "root", "transfer", "algorithm", "traffic"}) {
    if (const Value* value = document.find(key))
      value->fail("has no meaning beside `workload`, whose operations each state their own call");
  }
  const Value job = section(document, "job");
  for (const char* key : {"iterations", "gpus_per_thread"}) {
    if (const Value* value = job.find(key)) warnings.add(value->where(), "has no effect on a workload");
  }
  scenario.job.iterations = scenario.job.gpus_per_thread = 1;
  const auto read_call = [&](const Value& operation, int ranks) {
    return read_operation_call(operation, document, ranks, warnings);
  };
  scenario.workload = std::make_shared<Workload>(
      read_workload(document.at("workload"), scenario.ranks(), read_call, warnings));
  if (scenario.startup)
    warnings.add(
        "this is the start-up of one communicator of all ranks, without the workload's groups or calls");
}

/// The map that `topology: <name or path>` is short for.
Value spell_out_topology(const Value& name) {
  const bool is_preset = std::ranges::any_of(builtin_files(), [&](const BuiltinFile& file) {
    return file.name == lower_case(name.as_text()) + ".yaml";
  });
  const bool looks_like_path = name.as_text().find_first_of("./") != std::string::npos;
  Value map(Value::Kind::map, name.where());
  map.put(is_preset || !looks_like_path ? "preset" : "file", name);
  return map;
}

}  // namespace

Scenario read_scenario(const Value& document, Warnings& warnings, Scope scope) {
  check_format(document, scenario_format);
  document.allow_keys({"format", "topology", "job", "nccl", "collective", "dtype", "op", "root", "sizes",
                       "transfer", "algorithm", "traffic", "calibration", "costs", "faults", "sweep",
                       "startup", "workload"});
  const Value& topology = document.at("topology");
  Inspection inspection = inspect_cluster(load_topology_source(topology), topology.where(), warnings);
  accept_for_simulation(inspection, warnings);
  Scenario scenario{std::move(inspection.cluster)};
  scenario.job = read_job(section(document, "job"), scenario.cluster);
  const Value* startup = document.find("startup");
  if (startup != nullptr && startup->is_scalar() && !startup->as_bool()) startup = nullptr;
  Value nccl = section(document, "nccl");
  auto settings_file = take_settings_file(nccl, inspection.log, warnings);
  const auto runtime_connect =
      startup != nullptr ? take_variable(nccl, "NCCL_RUNTIME_CONNECT") : std::nullopt;
  const std::optional<Value> split = take_split(nccl, warnings);
  scenario.nccl = read_settings(nccl, warnings);
  scenario.nccl.file = std::move(settings_file);
  if (startup != nullptr) {
    require_scope(*startup, scope);
    scenario.startup = read_startup(*startup, scenario);
    if (runtime_connect)
      EnvValue(*runtime_connect, scenario.nccl.release, warnings).flag(scenario.startup->runtime_connect);
  }
  scenario.costs = CostProfile::builtin();
  scenario.costs.apply(scenario.cluster.costs);
  if (const Value* profile = document.find("calibration")) {
    const Value file = load_yaml(profile->as_path(), profile->where());
    scenario.costs.apply(usable_costs(file, hardware_kind(scenario.cluster, scenario.job), warnings));
  }
  scenario.costs.apply(section(document, "costs"));
  if (const Value* workload = document.find("workload")) {
    require_scope(*workload, scope);
    if (split) split->fail("is a variable of nccl-tests; a workload has `groups`");
    read_step(scenario, document, warnings);
  } else if (split) {
    require_scope(*split, scope);
    read_split_calls(scenario, *split, document, warnings);
  } else {
    scenario.calls = read_calls(document, scenario.ranks(), warnings);
  }
  if (const Value* faults = document.find("faults")) inflict(scenario, read_faults(*faults, scenario));
  return scenario;
}

void set_scenario_key(Value& document, std::string_view key, Value value) {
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

}  // namespace collsim
