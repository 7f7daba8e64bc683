#include "tools/report/topology_report.hpp"

#include <nlohmann/json.hpp>

#include "model/topology/describe.hpp"
#include "model/topology/fabric.hpp"
#include "tools/report/table.hpp"

namespace collsim {
namespace {

Json type_to_json(const Cluster& type, int nodes) {
  const TopologySummary summary = summarize(type);
  return {{"name", type.name},
          {"gpus", summary.gpus},
          {"nics", summary.nics},
          {"numa_nodes", summary.numa_nodes},
          {"hosts", summary.hosts},
          {"nvlinks_per_gpu", summary.nvlinks_per_gpu ? Json(*summary.nvlinks_per_gpu) : Json()},
          {"nodes", nodes}};
}

Json fabric_to_json(const Fabric& fabric) {
  const Switches& switches = fabric.switches();
  int leaves = 0;
  std::int64_t link_ends = 0;
  for (SwitchId id = 0; id < switches.count(); ++id) {
    leaves += switches.is_leaf(id) ? 1 : 0;
    for (const Trunk& trunk : switches.trunks(id)) link_ends += trunk.links;
  }
  return {{"summary", switches.summary()},
          {"routing", routing_names.at(static_cast<std::size_t>(fabric.routing()))},
          {"switches", switches.count()},
          {"leaves", leaves},
          {"links", link_ends / 2}};
}

}  // namespace

Report report_topology(const Cluster& cluster) {
  Json types = Json::array();
  for (int type = 0; type < cluster.type_count(); ++type) {
    const int nodes = total_size(nodes_of_type(cluster, type));
    if (nodes > 0) types.push_back(type_to_json(cluster.type(type), nodes));
  }
  Json document = type_to_json(cluster, cluster.nodes());
  if (cluster.type_count() > 1) document["node_types"] = types;
  if (cluster.fabric) {
    document["fabric"] = fabric_to_json(*cluster.fabric);
    for (Json& type : types) type["fabric"] = document["fabric"];
  }
  return {to_tree_text(cluster), document, types};
}

Report report_presets() {
  Table table{{{"preset"}, {"description"}}};
  Json list = Json::array();
  for (const PresetInfo& preset : presets()) {
    table.rows.push_back({preset.name, preset.description});
    list.push_back({{"name", preset.name}, {"description", preset.description}});
  }
  return {table.to_text(), {{"presets", list}}, list};
}

}  // namespace collsim
