#include "validate/measurement/test_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "model/scenario.hpp"

namespace collsim {
namespace {

using enum Collective;

/// Lower case, without what people put between words.
std::string squeezed(std::string_view text) {
  std::string result = lower_case(text);
  std::erase_if(result, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return result;
}

/// The row whose rounded bandwidths say most.
const TestRow& fastest_row(const TestRun& run) {
  return *std::ranges::max_element(run.rows, {}, &TestRow::algbw);
}

/// Whether busbw is this multiple of algbw, as far as two decimals tell.
bool has_bus_factor(const TestRow& row, double factor) {
  return std::abs(row.busbw.gigabytes() - factor * row.algbw.gigabytes()) <=
         0.0051 * (1 + factor) + (row.busbw >= 1000_GBps ? 0.15 : 0);
}

/// Into how many blocks of `count` elements the size divides.
std::int64_t blocks_of(const TestRow& row) {
  return row.count > 0 ? row.size / (element_size(row.type) * row.count) : 1;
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

Collective infer_collective(const TestRun& run, const Value& scenario, Warnings& warnings) {
  const std::vector<Collective> fitting = collectives_that_fit(run);
  const auto assume = [&](Collective collective, std::string_view why) {
    warnings.add({run.where.file},
                 fmt::format("the test is not named; taken as {}, {}", name(collective), why));
    return collective;
  };
  if (fitting.size() == 1) return assume(fitting.front(), "which alone prints such rows");
  const std::string file = squeezed(std::filesystem::path(run.where.file).filename().string());
  for (const Collective collective : fitting) {
    if (file.find(squeezed(name(collective))) != std::string::npos)
      return assume(collective, "from the file's name");
  }
  if (const Value* asked = scenario.find("collective")) {
    for (const Value& item : asked->items()) {
      const auto collective = item.as_enum<Collective>(collective_names);
      if (std::ranges::count(fitting, collective) > 0) return assume(collective, "from the scenario");
    }
  }
  return assume(fitting[0],
                fmt::format("though {0} prints such rows too (--collective {0})", name(fitting[1])));
}

/// Empty for a test that the model lacks.
std::optional<Collective> named_collective(std::string_view program) {
  const auto index = find_name(program.substr(0, program.find("_perf")), names_through(Collective::transfer));
  return index ? std::optional(static_cast<Collective>(*index)) : std::nullopt;
}

struct Placement {
  int nodes;
  int gpus_per_node;

  int ranks() const { return nodes * gpus_per_node; }
};

bool rows_allow(const TestRow& row, Collective collective, int ranks) {
  return has_blocks(collective) ? blocks_of(row) == ranks
                                : has_bus_factor(row, bus_factor(collective, ranks));
}

/// Empty if the list of ranks is missing, or is only a part.
std::optional<Placement> listed_placement(const TestRun& run, Collective collective) {
  const auto ranks = static_cast<int>(run.hosts.size());
  if (ranks == 0 || !rows_allow(fastest_row(run), collective, ranks)) return std::nullopt;
  const auto nodes = static_cast<int>(std::set(run.hosts.begin(), run.hosts.end()).size());
  if (ranks % nodes != 0 || std::ranges::count(run.hosts, run.hosts.front()) != ranks / nodes) {
    throw InputError(
        run.where,
        fmt::format("found {} ranks spread unevenly over {} hosts, expected as many on each", ranks, nodes));
  }
  return Placement{nodes, ranks / nodes};
}

/// The scenario's placement if the rows allow it, or else the only one of such nodes that they allow.
Placement infer_placement(const TestRun& run, Collective collective, Placement given, Warnings& warnings) {
  constexpr int most_nodes = 16'384;
  const TestRow& row = fastest_row(run);
  const auto assume = [&](Placement placement, std::string_view source) {
    warnings.add({run.where.file}, fmt::format("the ranks are not all listed; taken as {} x {} GPUs, from {}",
                                               placement.nodes, placement.gpus_per_node, source));
    return placement;
  };
  if (rows_allow(row, collective, given.ranks())) return assume(given, "the scenario");
  std::vector<Placement> allowed;
  for (int gpus = 1; gpus < given.gpus_per_node; ++gpus) allowed.push_back({1, gpus});
  for (int nodes = 1; nodes <= most_nodes; ++nodes) allowed.push_back({nodes, given.gpus_per_node});
  std::erase_if(allowed,
                [&](Placement placement) { return !rows_allow(row, collective, placement.ranks()); });
  if (allowed.size() == 1)
    return assume(allowed.front(), has_blocks(collective) ? "size / count" : "busbw / algbw");
  throw InputError(
      run.where,
      fmt::format("the ranks are not all listed, and the rows are not those of {} on the scenario's {} "
                  "ranks; give --nodes and --gpus-per-node",
                  name(collective), given.ranks()));
}

void check_gpu(const TestRun& run, const Cluster& cluster, Warnings& warnings) {
  const std::string& model = cluster.machine.devices[cluster.machine.all<Gpu>().front()].as<Gpu>().model;
  if (run.gpu.empty() || squeezed(run.gpu).find(squeezed(model)) != std::string::npos) return;
  warnings.add({run.where.file},
               fmt::format("ran on {}, but the scenario's GPUs are {}", quote(run.gpu), model));
}

/// Sets keys of a scenario so that an error in them names the run.
struct ScenarioEditor {
  Value document;
  Location where;

  template <class Text>
  void set(const std::string& key, const Text& text) {
    set_scenario_key(document, key,
                     {Value::Kind::scalar, {where.file, where.line, key}, fmt::to_string(text)});
  }
};

/// A cluster that the scenario lays out node by node keeps its size, and a run takes a part of it.
bool keeps_its_size(const Value& scenario, const Cluster& cluster, int nodes) {
  const Value* job = scenario.find("job");
  const bool placed = job != nullptr && (job->find("nodes") != nullptr || job->find("placement") != nullptr);
  return placed || cluster.type_count() > 1 || (cluster.fabric && nodes <= cluster.nodes());
}

Value scenario_of_run(const TestRun& run, const Value& scenario, const Cluster& cluster,
                      Collective collective, Placement placement) {
  ScenarioEditor editor{scenario, run.where};
  for (const char* key : {"sizes", "sweep", "op", "root", "transfer", "algorithm", "traffic"})
    editor.document.erase(key);
  editor.set(keeps_its_size(scenario, cluster, placement.nodes) ? "job.nodes" : "topology.nodes",
             placement.nodes);
  editor.set("job.gpus_per_node", placement.gpus_per_node);
  editor.set("collective", name(collective));
  if (run.gpus_per_thread) editor.set("job.gpus_per_thread", *run.gpus_per_thread);
  if (run.iterations) editor.set("job.iterations", std::min(*run.iterations, 100'000));
  editor.where.line = 0;  // so that the runs of a file share a warning
  if (run.nccl) editor.set("nccl.version", to_string(*run.nccl));
  for (const auto& [variable, value] : run.env) editor.set("nccl.env." + variable, value);
  return editor.document;
}

MeasuredCase case_of_row(const TestRow& row, Collective collective, ScenarioEditor editor) {
  editor.set("dtype", name(row.type));
  if (row.op && reduces(collective)) editor.set("op", name(*row.op));
  if (row.root && has_root(collective)) editor.set("root", *row.root);
  return {.name = fmt::format("{}{}", nccl_tests_prefix, name(collective)),
          .status = row.wrong ? CaseStatus::wrong : CaseStatus::ok,
          .size = row.size,
          .measured = row.time,
          .samples = 1,
          .scenario = std::move(editor.document)};
}

}  // namespace

std::vector<MeasuredCase> cases_of_run(const TestRun& run, const Value& scenario, Warnings& warnings) {
  const std::optional<Collective> named = named_collective(run.program);
  std::string obstacle = run.unusual;
  if (obstacle.empty() && run.rows.empty()) obstacle = "it has no complete row";
  if (!named && run.program.find("_perf") != std::string::npos)
    obstacle = fmt::format("the model has no {}", quote(run.program));
  if (!obstacle.empty()) {
    warnings.add(run.where, "this run is left out, as " + obstacle);
    return {};
  }
  if (const Value* algorithm = scenario.find("algorithm"))
    warnings.add(algorithm->where(), "has no effect: a log shows what NCCL ran");
  if (run.cuda_graph)
    warnings.add({run.where.file}, "ran in a CUDA graph (-G), whose launches cost less than the model's");

  const Collective collective = named ? *named : infer_collective(run, scenario, warnings);
  const Cluster cluster = read_cluster(scenario.at("topology"), warnings);
  check_gpu(run, cluster, warnings);
  std::optional<Placement> placement = listed_placement(run, collective);
  if (!placement) {
    const Value* job = scenario.find("job");
    const Job stated = read_job(job != nullptr ? *job : Value(), cluster);
    const int nodes = Scenario{cluster, stated}.nodes();
    placement = infer_placement(run, collective, {nodes, stated.gpus_per_node}, warnings);
  }
  const ScenarioEditor editor{scenario_of_run(run, scenario, cluster, collective, *placement), run.where};
  std::vector<MeasuredCase> cases;
  for (const TestRow& row : run.rows) cases.push_back(case_of_row(row, collective, editor));
  return cases;
}

}  // namespace collsim
