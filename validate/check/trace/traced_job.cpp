#include "validate/check/trace/traced_job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/hardware/first_gpu.hpp"
#include "model/hardware/import/nearest_preset.hpp"
#include "model/scenario/call_reader.hpp"
#include "model/scenario/trace/recorded_job.hpp"
#include "model/scenario/trace/recording.hpp"

namespace collsim::check {
namespace {

bool has_any_key(const Value& map, std::initializer_list<std::string_view> keys) {
  return map.is_map() && std::ranges::any_of(keys, [&](std::string_view key) { return map.has(key); });
}

/// A file may describe a cluster together with its tests, but a flag is meant for this job.
void drop_own_calls(Value& scenario) {
  for (const char* key :
       {"collective", "sizes", "dtype", "op", "root", "transfer", "traffic", "sweep", "startup"}) {
    const Value* value = scenario.is_map() ? scenario.find(key) : nullptr;
    if (value != nullptr && !value->where().file.starts_with("--")) scenario.erase(key);
  }
  const Value workload = section(scenario, "workload");
  if (has_any_key(workload, {"resize"}))
    workload.at("resize").fail("has no meaning in a check, which is of the job as it ran");
  if (!workload.is_null()) scenario.erase("workload");
}

/// A scenario may be of the whole cluster.
void take_first_nodes(Value& document, int ranks, std::vector<std::string>& assumptions) {
  const Value job = section(document, "job");
  if (has_any_key(job, {"nodes", "placement"})) return;
  Warnings given_later;
  const Cluster cluster = read_cluster(document.at("topology"), given_later);
  const int per_node = read_job(job, cluster).gpus_per_node;
  if (ranks % per_node != 0 || ranks / per_node >= cluster.nodes()) return;
  document = edited(document, {{"job.nodes", ranks / per_node}});
  assumptions.push_back(fmt::format("the job has the first {} of the {} nodes (--set job.placement=LIST)",
                                    ranks / per_node, cluster.nodes()));
}

}  // namespace

TracedJob::TracedJob(const Value& paths, const Value& scenario, Warnings& warnings)
    : healthy_(complete(paths, scenario), warnings) {
  const std::vector<std::string>& more = workload().recorded.value().assumptions;
  for (const std::string& assumption : more) {
    if (std::ranges::count(assumptions_, assumption) == 0) assumptions_.push_back(assumption);
  }
}

Value TracedJob::complete(const Value& paths, Value scenario) {
  const std::shared_ptr<const Recording> files = read_recording(paths);
  const RankRecord& first = files->ranks.front();
  drop_own_calls(scenario);
  const Value topology = section(scenario, "topology");
  const bool names_machine = topology.is_scalar() || has_any_key(topology, {"preset", "file", "numa_nodes"});
  is_network_assumed_ = !has_any_key(topology, {"network", "file", "numa_nodes"});
  if (!names_machine && recognise_gpu(first.gpu) == nullptr) {
    scenario = edited(scenario, {{"topology.preset", "hgx-h100"}});
    assumptions_.emplace_back("the machine is the preset hgx-h100, for want of a known GPU (--topology)");
    wrong_machine_ =
        (first.gpu.empty() ? "the files do not name the GPU" : "the model has no " + quote(first.gpu)) +
        "; give --topology";
  }
  Value document = with_recorded_job(scenario, *files, assumptions_);
  if (files->world_size) take_first_nodes(document, *files->world_size, assumptions_);
  if (!names_machine && wrong_machine_.empty()) {
    Warnings given_later;
    const int usual = count_sms(first_gpu(read_cluster(document.at("topology"), given_later)));
    if (first.sms > 0 && first.sms * 2 <= usual) {
      wrong_machine_ = fmt::format(
          "a rank has {} of its GPU's {} SMs, as under MPS or MIG, so this is not the "
          "usual machine; give --topology",
          first.sms, usual);
    }
  }
  return edited(document, {{"workload.trace", paths}});
}

Footprint TracedJob::footprint_of(int group) const {
  const Job& job = healthy_.scenario().job;
  std::map<int, std::vector<int>> on_node;
  for (const int rank : workload().groups[group].members.front()) {
    const int place = rank % job.gpus_per_node;
    on_node[rank / job.gpus_per_node].push_back(job.gpus.empty() ? place : job.gpus[place]);
  }
  Footprint footprint{.is_even =
                          healthy_.scenario().ranks() == healthy_.scenario().nodes() * job.gpus_per_node};
  for (const auto& [node, gpus] : on_node) {
    footprint.nodes.push_back(job.nodes.empty() ? node : job.nodes[node]);
    footprint.is_even = footprint.is_even && gpus == on_node.begin()->second;
    if (gpus.size() > footprint.gpus.size()) footprint.gpus = gpus;
  }
  return footprint;
}

Value TracedJob::test_of(int group, Collective collective) const {
  Value document = healthy_.document();
  document.erase("workload");
  Edits edits{{"collective", name(collective)}, {"sizes", 1_GiB}, {"job.iterations", 1}};
  if (workload().groups[group].size() < healthy_.scenario().ranks()) {
    const Footprint footprint = footprint_of(group);
    if (!footprint.is_even) return {};
    if (Value job = section(document, "job"); job.is_map()) {
      for (const char* key : {"nodes", "gpus_per_node"}) job.erase(key);
      document.put("job", std::move(job));
    }
    edits.emplace_back("job.placement", Literal::list(footprint.nodes));
    edits.emplace_back("job.gpus", Literal::list(footprint.gpus));
  }
  return edited(document, edits);
}

}  // namespace collsim::check
