#include "validate/measurement/test_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <map>
#include <numeric>

#include "model/scenario.hpp"
#include "model/topology/fabric.hpp"
#include "validate/measurement/host_placement.hpp"
#include "validate/measurement/table_row.hpp"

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
    const auto collective = item.as_enum<Collective>(collective_names);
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

struct Placement {
  int nodes;
  int gpus_per_node;

  int ranks() const { return nodes * gpus_per_node; }
};

/// Finds the nodes and GPUs of a run, and tells the job what that took.
class PlacementFinder {
 public:
  PlacementFinder(const TestRun& run, UnclearRanks unclear, TestJob& job)
      : run_(run), row_(fastest_row(run)), unclear_(unclear), job_(job) {}

  /// Empty if the list of ranks is missing, or is only a part. A node has `most` GPUs at most.
  std::optional<Placement> listed(int most) {
    const auto ranks = static_cast<int>(run_.hosts.size());
    if (ranks == 0 || !allows(ranks)) return std::nullopt;
    std::map<std::string_view, int> on_host;
    for (const std::string& host : run_.hosts) ++on_host[host];
    const auto hosts = static_cast<int>(on_host.size());
    int each = 0;
    for (const auto& [host, count] : on_host) each = std::gcd(each, count);
    if (each * hosts != ranks) {
      const std::string found = fmt::format("{} ranks spread unevenly over {} hosts", ranks, hosts);
      if (unclear_ == UnclearRanks::refuse)
        throw InputError(run_.where, fmt::format("found {}, expected as many on each", found));
      return guess({ranks / each, each}, "the log has " + found, "--nodes, --gpus-per-node");
    }
    // Containers on different nodes often have one name.
    if (unclear_ == UnclearRanks::guess && each > most && each % most == 0) {
      return guess({ranks / most, most},
                   fmt::format("a host has {} ranks, and this machine {} GPUs", each, most), "--topology");
    }
    return Placement{hosts, each};
  }

  /// NCCL's own count, the scenario's placement, or else one of such nodes that the rows allow.
  Placement inferred(Placement given) {
    constexpr int most_nodes = 16'384;
    const std::string unlisted = "the ranks are not all listed";
    const auto from = [&](Placement placement, std::string_view source) {
      return assume(placement, unlisted, fmt::format(", from {}", source), "--nodes, --gpus-per-node");
    };
    if (const DebugLog& log = run_.log; log.ranks && log.gpus_per_node > 0 && allows(*log.ranks)) {
      const int each = std::min(*log.gpus_per_node, given.gpus_per_node);
      if (*log.ranks % each == 0) return from({*log.ranks / each, each}, "NCCL's lines");
    }
    if (allows(given.ranks())) return from(given, "the scenario");
    std::vector<Placement> allowed;
    for (int gpus = 1; gpus < given.gpus_per_node; ++gpus) allowed.push_back({1, gpus});
    for (int nodes = 1; nodes <= most_nodes; ++nodes) allowed.push_back({nodes, given.gpus_per_node});
    std::erase_if(allowed, [&](Placement placement) { return !allows(placement.ranks()); });
    if (allowed.size() == 1)
      return from(allowed.front(), has_blocks(job_.collective) ? "size / count" : "busbw / algbw");
    if (unclear_ == UnclearRanks::guess) {
      if (const auto placement = likeliest(allowed, given.gpus_per_node))
        return guess(*placement, unlisted, "--nodes, --gpus-per-node");
    }
    throw InputError(
        run_.where,
        fmt::format("{}, and the rows are not those of {} on the scenario's {} ranks; give --nodes "
                    "and --gpus-per-node",
                    unlisted, name(job_.collective), given.ranks()));
  }

 private:
  bool allows(int ranks) const {
    return has_blocks(job_.collective) ? blocks_of(row_) == ranks
                                       : has_bus_factor(row_, bus_factor(job_.collective, ranks));
  }

  /// Of several, one whose nodes are a power of two. Of none, the fullest nodes that the rows allow.
  std::optional<Placement> likeliest(const std::vector<Placement>& allowed, int most) const {
    constexpr int most_nodes = 1024;
    for (const Placement placement : allowed) {
      if (std::has_single_bit(static_cast<unsigned>(placement.nodes))) return placement;
    }
    if (!allowed.empty()) return allowed[allowed.size() / 2];
    for (int gpus = most - 1; gpus > 0; --gpus) {
      for (int nodes = 2; nodes <= most_nodes; ++nodes) {
        if (allows(nodes * gpus)) return Placement{nodes, gpus};
      }
    }
    return std::nullopt;
  }

  Placement assume(Placement placement, std::string_view why, std::string_view source, std::string flag) {
    job_.assumptions.push_back(
        {fmt::format("{}; taken as {} x {} GPUs{}", why, placement.nodes, placement.gpus_per_node, source),
         std::move(flag)});
    return placement;
  }

  Placement guess(Placement placement, std::string_view why, std::string flag) {
    job_.ranks_guessed = true;
    return assume(placement, why, "", std::move(flag));
  }

  const TestRun& run_;
  const TestRow& row_;
  UnclearRanks unclear_;
  TestJob& job_;
};

void check_gpu(const TestRun& run, const Cluster& cluster, Warnings& warnings) {
  const std::string& model = cluster.machine.devices[cluster.machine.all<Gpu>().front()].as<Gpu>().model;
  for (const std::string& gpu : run.gpus) {
    if (squeezed(gpu).find(squeezed(model)) == std::string::npos)
      warnings.add({run.where.file},
                   fmt::format("ran on {}, but the scenario's GPUs are {}", quote(gpu), model));
  }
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

/// Puts the job on the nodes that its hosts are, if the fabric has names for them.
void place_on_fabric(const TestRun& run, const Cluster& cluster, TestJob& job) {
  if (!cluster.fabric || job.nodes == 1) return;
  const HostPlacement placement = place_hosts(run.hosts, cluster);
  if (std::ssize(placement.nodes) == job.nodes) {
    ScenarioEditor editor{job.scenario, run.where};
    editor.set("job.placement", fmt::join(placement.nodes, ","));
    job.scenario = std::move(editor.document);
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

MeasuredCase case_of_row(const TestRow& row, Collective collective, ScenarioEditor editor) {
  editor.set("dtype", name(row.type));
  if (row.op && reduces(collective)) editor.set("op", name(*row.op));
  if (row.root && has_root(collective)) editor.set("root", *row.root);
  return {.name = fmt::format("{}{}", nccl_tests_prefix, name(collective)),
          .size = row.size,
          .measured = row.time,
          .samples = 1,
          .scenario = std::move(editor.document)};
}

}  // namespace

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
  PlacementFinder finder(run, unclear, job);
  std::optional<Placement> placement = finder.listed(cluster.gpus_per_node());
  if (!placement) {
    const Value* written = scenario.find("job");
    const Job stated = read_job(written != nullptr ? *written : Value(), cluster);
    placement = finder.inferred({Scenario{cluster, stated}.nodes(), stated.gpus_per_node});
  }
  job.nodes = placement->nodes;
  job.scenario = scenario_of_run(run, scenario, cluster, job.collective, *placement);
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
    cases.push_back(case_of_row(row, job.collective, {job.scenario, run.where}));
  return cases;
}

}  // namespace collsim
