#include "model/scenario/trace/recorded_job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/hardware/import/nearest_preset.hpp"
#include "model/hardware/wording.hpp"
#include "model/nccl/settings_file.hpp"
#include "model/scenario/call_reader.hpp"
#include "model/scenario/scenario.hpp"

namespace collsim::inline scenario {
namespace {

bool states_any(const Value& map, std::initializer_list<std::string_view> keys) {
  return map.is_map() && std::ranges::any_of(keys, [&](std::string_view key) { return map.has(key); });
}

/// Itself, or through its file.
bool states_release(Value nccl) {
  Warnings given_later;
  take_settings_file(nccl, "", given_later);
  return states_any(nccl, {"version"});
}

void guess_machine(Value& document, const Recording& recording, std::vector<std::string>& assumptions) {
  const Value stated = section(document, "topology");
  if (stated.is_scalar() || states_any(stated, {"preset", "file", "numa_nodes"})) return;
  const RankRecord& first = recording.ranks.front();
  // A launcher may show each process only its own GPU.
  std::optional<Value> topology =
      nearest_preset({first.gpu, first.visible_gpus > 1 ? first.visible_gpus : 8}, {first.file});
  if (!topology) {
    throw InputError({first.file}, fmt::format("{}; give the machine with --topology",
                                               first.gpu.empty() ? "it does not name its GPU"
                                                                 : "its GPU, " + quote(first.gpu) +
                                                                       ", is not in the catalog"));
  }
  assumptions.push_back(
      fmt::format("the hardware is that of the preset {}, as a trace names only the GPU (--topology)",
                  topology->at("preset").as_text()));
  if (!stated.is_null()) topology->merge(stated);
  document.put("topology", *std::move(topology));
}

/// The fewest nodes that hold the ranks evenly.
void fit_to_ranks(Value& document, int ranks, std::optional<int> per_host,
                  std::vector<std::string>& assumptions) {
  const Value job = section(document, "job");
  if (states_any(document.at("topology"), {"nodes"}) || states_any(job, {"nodes"})) return;
  Warnings given_later;
  const Cluster cluster = read_cluster(document.at("topology"), given_later);
  const Job as_stated = read_job(job, cluster);
  const bool is_spread = per_host && *per_host < std::min(ranks, as_stated.gpus_per_node);
  if (cluster.nodes() > cluster.nodes_per_machine ||
      (!is_spread && count_ranks(allocate(cluster, as_stated)) == ranks))
    return;
  const auto set = [&](std::string_view key, int number) {
    set_scenario_key(
        document, key,
        {Value::Kind::scalar, {.file = "from the trace", .key = std::string(key)}, std::to_string(number)});
  };
  int per_node = as_stated.gpus_per_node;
  if (!states_any(job, {"gpus_per_node", "gpus"})) {
    if (is_spread) per_node = per_host.value();
    while (ranks % per_node != 0) --per_node;
    set("job.gpus_per_node", per_node);
  }
  const auto nodes = static_cast<int>(ceil_div(ranks, per_node));
  set("topology.nodes", nodes);
  assumptions.push_back(fmt::format("the ranks fill {} in order, with {} on each (--nodes, --gpus-per-node)",
                                    count_of(nodes, "node"), per_node));
}

}  // namespace

Value with_recorded_job(Value document, const Recording& recording, std::vector<std::string>& assumptions) {
  guess_machine(document, recording, assumptions);
  if (recording.world_size || recording.ranks.size() > 1)
    fit_to_ranks(document, recording.world_size.value_or(recording.ranks.size()), recording.ranks_per_host,
                 assumptions);
  const RankRecord& first = recording.ranks.front();
  if (first.nccl && !states_release(section(document, "nccl")))
    document.set("nccl.version", {Value::Kind::scalar, {first.file}, to_string(*first.nccl)});
  if (!states_any(section(document, "nccl"), {"env", "file"}))
    assumptions.emplace_back(
        "NCCL's variables have their defaults, as a trace does not show them (--nccl-file)");
  return document;
}

}  // namespace collsim::inline scenario
