#include "validate/logs/test_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "model/hardware/fabric.hpp"
#include "model/scenario/scenario.hpp"
#include "validate/logs/rank_layout.hpp"
#include "validate/logs/table_row.hpp"

namespace collsim::logs {
namespace {

using enum Collective;

/// Lower case, without what people put between words.
std::string squeezed(std::string_view text) {
  std::string result = lower_case(text);
  std::erase_if(result, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return result;
}

/// The collectives that print such columns, likeliest first.
std::vector<Collective> collectives_that_fit(const TestRun& run) {
  const TestRow& row = fastest_row(run);
  if (blocks_of(row) > 1) {
    if (row.root) return {gather, scatter};
    if (row.op) return {reduce_scatter};
    if (!run.root_heading) return {run.op_heading ? alltoall : all_gather};
    if (row.checked_in_place) return {*row.checked_in_place ? all_gather : alltoall};
    return {all_gather, alltoall};
  }
  if (row.root) return {row.op ? reduce : broadcast};
  if (!has_bus_factor(row, 1)) return {all_reduce};
  if (!row.op) return {sendrecv};
  if (row.checked_in_place) return {*row.checked_in_place ? all_reduce : sendrecv};
  const auto listed = static_cast<int>(run.hosts.size());
  if (listed > 0 && !has_bus_factor(row, bus_factor(all_reduce, listed))) return {sendrecv};
  return {all_reduce, sendrecv};
}

Collective infer_collective(const TestRun& run, const Value& scenario, TestJob& job) {
  const std::vector<Collective> fitting = collectives_that_fit(run);
  const auto assume = [&](Collective collective, std::string_view why) {
    job.assumptions.push_back(
        {fmt::format("the test is not named; taken as {}, {}", name(collective), why), "--collective"});
    return collective;
  };
  if (fitting.size() == 1) return assume(fitting.front(), "which alone prints such rows");
  std::optional<Collective> asked;
  const Value* list = scenario.find("collective");
  for (const Value& item : list != nullptr ? list->items() : std::span<const Value>()) {
    const auto collective = item.as_enum<Collective>(names_through(Collective::alltoallv));
    if (!asked && std::ranges::count(fitting, collective) > 0) asked = collective;
  }
  if (asked && list->where().file.starts_with("--")) return assume(*asked, "from the command line");
  const std::string file = squeezed(std::filesystem::path(run.where.file).filename().string());
  for (const Collective collective : fitting) {
    if (file.find(squeezed(name(collective))) != std::string::npos)
      return assume(collective, "from the file's name");
  }
  if (asked) return assume(*asked, "from the scenario");
  job.other_collective = fitting[1];
  return assume(fitting[0], fmt::format("though {} prints such rows too", name(fitting[1])));
}

void check_gpu(const TestRun& run, const Cluster& cluster, Warnings& warnings) {
  const std::string& model = cluster.machine.devices[cluster.machine.all<Gpu>().front()].as<Gpu>().model;
  for (const std::string& gpu : run.gpus) {
    if (squeezed(gpu).find(squeezed(model)) == std::string::npos)
      warnings.add({run.where.file},
                   fmt::format("ran on {}, but the scenario's GPUs are {}", quote(gpu), model));
  }
}

/// Sets a key of a scenario so that an error in it names the run.
void set_from_log(Value& scenario, const Location& where, const std::string& key, const auto& value) {
  set_scenario_key(scenario, key,
                   {Value::Kind::scalar, {where.file, where.line, key}, fmt::to_string(value)});
}

/// A cluster that the scenario lays out node by node keeps its size, and a run takes a part of it.
bool keeps_its_size(const Value& scenario, const Cluster& cluster, int nodes) {
  const Value* job = scenario.find("job");
  const bool placed = job != nullptr && (job->find("nodes") != nullptr || job->find("placement") != nullptr);
  return placed || cluster.type_count() > 1 || (cluster.fabric && nodes <= cluster.nodes());
}

Value scenario_of_run(const TestRun& run, Value scenario, const Cluster& cluster, Collective collective,
                      Placement placement) {
  for (const char* key : {"sizes", "sweep", "op", "root", "transfer", "algorithm", "traffic"})
    scenario.erase(key);
  Location where = run.where;
  const auto set = [&](const std::string& key, const auto& value) {
    set_from_log(scenario, where, key, value);
  };
  set(keeps_its_size(scenario, cluster, placement.nodes) ? "job.nodes" : "topology.nodes", placement.nodes);
  set("job.gpus_per_node", placement.gpus_per_node);
  set("collective", name(collective));
  if (run.gpus_per_thread) set("job.gpus_per_thread", *run.gpus_per_thread);
  if (run.iterations) set("job.iterations", std::min(*run.iterations, 100'000));
  const auto is_stated = [&](const char* key) { return scenario.at("job").find(key) != nullptr; };
  if (placement.gpus_per_node == 1 && run.device > 0 && run.device < cluster.gpus_per_node() &&
      !is_stated("gpus")) {
    Value gpus(Value::Kind::list, where);
    gpus.append({Value::Kind::scalar, where, std::to_string(run.device)});
    set_scenario_key(scenario, "job.gpus", std::move(gpus));
  }
  if (const auto launches = run.flags.value('G')) {
    const auto count = static_cast<int>(std::clamp(*launches, 0.0, 1e5));
    if (count > 0 || is_stated("graph")) set("job.graph", count > 0);
    if (count > 1 || is_stated("graph_launches")) set("job.graph_launches", std::max(count, 1));
  }
  if (const auto kind = run.flags.value('R'); kind && (*kind != 0 || is_stated("buffers")))
    set("job.buffers", buffer_kind_names[*kind == 0 ? 0 : *kind == 2 ? 2 : 1]);
  where.line = 0;  // so that the runs of a file share a warning
  if (run.nccl) set("nccl.version", to_string(*run.nccl));
  for (const auto& [variable, value] : run.env) set("nccl.env." + variable, value);
  return scenario;
}

/// nccl-tests cuts a name at its first dot.
std::string short_name(std::string_view host) { return lower_case(host.substr(0, host.find('.'))); }

/// Where the hosts of a log lie on a fabric that names its nodes.
struct HostPlacement {
  std::vector<int> nodes;               // in rank order, with those of one NVLink domain together
  std::optional<std::string> stranger;  // the first host that the fabric lacks; then there are no nodes
};

/// `hosts` has the host of each rank.
HostPlacement place_hosts(std::span<const std::string> hosts, const Cluster& cluster) {
  const std::vector<std::optional<int>> found = find_nodes(hosts, cluster);
  std::vector<int> nodes;
  std::set<int> placed;
  std::map<int, std::size_t> turn_of_machine;
  for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
    const std::optional<int> node = found[rank];
    if (!node) return {.stranger = hosts[rank]};
    if (placed.insert(*node).second) nodes.push_back(*node);
    turn_of_machine.emplace(*node / cluster.nodes_per_machine, turn_of_machine.size());
  }
  std::ranges::stable_sort(nodes, {},
                           [&](int node) { return turn_of_machine.at(node / cluster.nodes_per_machine); });
  return {nodes};
}

/// Puts the job on the nodes that its hosts are, if the fabric has names for them.
void place_on_fabric(const TestRun& run, const Cluster& cluster, TestJob& job) {
  if (!cluster.fabric || job.nodes == 1) return;
  const HostPlacement placement = place_hosts(run.hosts, cluster);
  if (std::ssize(placement.nodes) == job.nodes) {
    set_from_log(job.scenario, run.where, "job.placement", fmt::join(placement.nodes, ","));
    return;
  }
  const Value* stated = job.scenario.find("job");
  if (stated != nullptr && stated->find("placement") != nullptr) return;
  const std::string why = cluster.fabric->hosts().empty() ? "the fabric names no hosts"
                          : placement.stranger ? "the fabric has no host " + quote(*placement.stranger)
                                               : "the log does not list every host";
  job.assumptions.push_back(
      {why + "; the job is taken to be on its first nodes, in order", "--set job.placement=LIST"});
}

MeasuredCase case_of_row(const TestRow& row, Collective collective, Value scenario, const Location& where) {
  set_from_log(scenario, where, "dtype", name(row.type));
  if (row.op && reduces(collective)) set_from_log(scenario, where, "op", name(*row.op));
  if (row.root && has_root(collective)) set_from_log(scenario, where, "root", *row.root);
  return {.name = fmt::format("{}{}", nccl_tests_prefix, name(collective)),
          .size = row.size,
          .measured = row.time,
          .samples = 1,
          .scenario = std::move(scenario)};
}

}  // namespace

std::vector<std::optional<int>> find_nodes(std::span<const std::string> hosts, const Cluster& cluster) {
  const std::vector<std::string>& known = cluster.fabric->hosts();
  std::map<std::string, int> node_of;
  for (int node = 0; node < std::min<std::ptrdiff_t>(cluster.nodes(), std::ssize(known)); ++node)
    node_of.emplace(short_name(known[node]), node);
  std::vector<std::optional<int>> nodes;
  for (const std::string& host : hosts) {
    const auto found = node_of.find(short_name(host));
    nodes.push_back(found == node_of.end() ? std::nullopt : std::optional(found->second));
  }
  return nodes;
}

std::optional<Collective> named_collective(std::string_view program) {
  const auto index = find_name(program.substr(0, program.find("_perf")), names_through(Collective::transfer));
  return index ? std::optional(static_cast<Collective>(*index)) : std::nullopt;
}

std::string obstacle_to(const TestRun& run) {
  if (!run.unusual.empty()) return run.unusual;
  if (!named_collective(run.program) && run.program.find("_perf") != std::string::npos)
    return fmt::format("the model has no {}", quote(run.program));
  return run.rows.empty() ? "it has no complete row" : "";
}

TestJob job_of_run(const TestRun& run, const Value& scenario, UnclearRanks unclear, Warnings& warnings) {
  if (const Value* algorithm = scenario.find("algorithm"))
    warnings.add(algorithm->where(), "has no effect: a log shows what NCCL ran");

  TestJob job;
  const std::optional<Collective> named = named_collective(run.program);
  job.collective = named ? *named : infer_collective(run, scenario, job);
  const Cluster cluster = read_cluster(scenario.at("topology"), warnings);
  check_gpu(run, cluster, warnings);
  const Placement placement = find_placement(run, scenario, cluster, unclear, job);
  job.nodes = placement.nodes;
  job.scenario = scenario_of_run(run, scenario, cluster, job.collective, placement);
  place_on_fabric(run, cluster, job);
  return job;
}

std::vector<MeasuredCase> cases_of_run(const TestRun& run, const Value& scenario, Warnings& warnings) {
  const std::string obstacle = !run.failure.empty() ? "it failed: " + run.failure
                               : !run.flags.empty() ? run.flags.describe()
                                                    : obstacle_to(run);
  if (!obstacle.empty()) {
    warnings.add(run.where, "this run is left out, as " + obstacle);
    return {};
  }
  const TestJob job = job_of_run(run, scenario, UnclearRanks::refuse, warnings);
  for (const auto& [what, flag] : job.assumptions)
    warnings.add({run.where.file}, fmt::format("{} ({})", what, flag));
  std::vector<MeasuredCase> cases;
  for (const TestRow& row : run.rows)
    cases.push_back(case_of_row(row, job.collective, job.scenario, run.where));
  return cases;
}

}  // namespace collsim::logs
