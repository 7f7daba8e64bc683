#include "tools/report/topology_report.hpp"

#include <nlohmann/json.hpp>

#include "model/topology/describe.hpp"
#include "tools/report/table.hpp"

namespace collsim {

Report report_topology(const Cluster& cluster) {
  const TopologySummary summary = summarize(cluster);
  const Json document{{"name", cluster.name},
                      {"gpus", summary.gpus},
                      {"nics", summary.nics},
                      {"numa_nodes", summary.numa_nodes},
                      {"hosts", summary.hosts},
                      {"nvlinks_per_gpu", summary.nvlinks_per_gpu ? Json(*summary.nvlinks_per_gpu) : Json()}};
  return {to_tree_text(cluster), document, Json::array({document})};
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
