#include "tools/report/topology_report.hpp"

#include <fmt/core.h>

#include <utility>

#include "model/base/hostlist.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/describe.hpp"
#include "model/hardware/fabric.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/json.hpp"
#include "tools/report/parts_report.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

Json type_to_json(const Cluster& type, int nodes) {
  const TopologySummary summary = summarize(type);
  return {{"name", type.name},      {"gpus", summary.gpus},
          {"nics", summary.nics},   {"numa_nodes", summary.numa_nodes},
          {"hosts", summary.hosts}, {"nvlinks_per_gpu", or_null(summary.nvlinks_per_gpu)},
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
          {"routing", fabric.routing_name()},
          {"switches", switches.count()},
          {"leaves", leaves},
          {"links", link_ends / 2},
          {"switch_ports", ports_to_json(switches.ports())},
          {"oversized", or_null(describe_oversized(switches.ports()))}};
}

/// The hosts of each run of nodes on one leaf.
std::string list_hosts(const Cluster& cluster) {
  if (!cluster.fabric || cluster.fabric->hosts().empty()) return "";
  const std::span<const std::string> hosts = cluster.fabric->hosts();
  const auto leaf_of = [&](int node) { return cluster.fabric->switches().leaf_of({node, 0}); };
  std::string text = "\nHosts:\n";
  for (int first = 0, last = 0; first < cluster.nodes(); first = ++last) {
    while (last + 1 < cluster.nodes() && leaf_of(last + 1) == leaf_of(first)) ++last;
    text += fmt::format("  {}: {}\n", to_string(IndexRanges{{first, last}}),
                        printable(to_hostlist(hosts.subspan(first, last - first + 1))));
  }
  if (const std::vector<std::string>& hcas = cluster.fabric->hca_names(); !hcas.empty()) {
    text += "\nHCAs:\n";
    for (std::size_t rail = 0; rail < hcas.size(); ++rail)
      text += fmt::format("  port {}: {}\n", rail,
                          hcas[rail].empty() ? "not in the dump" : printable(hcas[rail]));
  }
  return text;
}

std::string list_defects(const Cluster& cluster) {
  if (!cluster.fabric || cluster.fabric->defects().empty()) return "";
  std::string text =
      cluster.fabric->defects_are_faults()
          ? "\nDefects, which are simulated as faults unless you set fabric.defects to false:\n"
          : "\nDefects, which are taken as mended:\n";
  for (const FabricDefect& defect : cluster.fabric->defects())
    text += fmt::format("  {}\n", printable(defect.sentence));
  return text;
}

Json defect_to_json(const FabricDefect& defect) {
  return {{"name", defect.sentence},
          {"host", defect.port ? Json(defect.host) : Json()},
          {"hca", defect.port ? Json(defect.hca) : Json()},
          {"switches", defect.switches},
          {"links", defect.links},
          {"rate_GBps", defect.rate.gigabytes()},
          {"healthy_GBps", defect.healthy.gigabytes()}};
}

}  // namespace

std::string list_defects_as_faults(const Cluster& cluster) {
  if (!cluster.fabric || cluster.fabric->defects().empty()) return "";
  std::string text =
      "# This is the healthy fabric. To keep the dump's defects, put these under a scenario's `faults`:\n";
  for (const FabricDefect& defect : cluster.fabric->defects())
    text += fmt::format("#   - {}\n", printable(to_flow_yaml(defect.fault)));
  return text;
}

Json ports_to_json(const std::vector<TierPorts>& tiers) {
  Json json = Json::object();
  for (const TierPorts& of : tiers) json[std::string(of.tier)] = of.ports;
  return json;
}

std::string list_assumptions(const Inspection& inspection, std::string_view prefix) {
  if (inspection.assumed.empty()) return "";
  std::string text = fmt::format(
      "{}These values are assumed. To correct one, set its key under `topology` or with --set:\n", prefix);
  const std::string* file = &inspection.assumed.front().file;
  for (const Inspection::Assumed& assumed : inspection.assumed) {
    if (*std::exchange(file, &assumed.file) != assumed.file)
      text += fmt::format("{}And for {}:\n", prefix, printable(assumed.file));
    text += fmt::format("{}  {}\n", prefix,
                        printable(fmt::format("{}: {}, {}", assumed.key, assumed.value, assumed.reason)));
  }
  return text;
}

Report report_of(const ShownTopology& inspection) {
  const Cluster& cluster = inspection.cluster;
  const FileCounts& counts = inspection.counts;
  const Json as_described{{"gpus", or_null(counts.gpus)},
                          {"nics", or_null(counts.nics)},
                          {"numa_nodes", or_null(counts.numa_nodes)},
                          {"nvlinks_per_gpu", or_null(counts.nvlinks_per_gpu)}};
  Json types = Json::array();
  for (int type = 0; type < cluster.type_count(); ++type) {
    const int nodes = total_size(nodes_of_type(cluster, type));
    if (nodes == 0) continue;
    types.push_back(type_to_json(cluster.type(type), nodes));
    if (type == 0) types.back().update(as_described);
  }
  Json document = type_to_json(cluster, cluster.nodes());
  document.update(as_described);
  document["assumed"] = Json::array();
  for (const Inspection::Assumed& assumed : inspection.assumed)
    document["assumed"].push_back(
        {{"key", assumed.key}, {"value", assumed.value}, {"reason", assumed.reason}, {"file", assumed.file}});
  if (cluster.type_count() > 1) document["node_types"] = types;
  if (cluster.fabric) {
    document["fabric"] = fabric_to_json(*cluster.fabric);
    for (Json& type : types) type["fabric"] = document["fabric"];
    if (!cluster.fabric->hosts().empty()) document["fabric"]["hosts"] = cluster.fabric->hosts();
    if (!cluster.fabric->hca_names().empty()) {
      document["fabric"]["hcas"] = cluster.fabric->hca_names();
      document["fabric"]["defects"] = list_of(cluster.fabric->defects(), defect_to_json);
    }
  }
  const Json bill = bill_to_json(inspection.bill);
  document.update(bill);
  for (Json& type : types) type.update(bill);
  const std::string assumed = list_assumptions(inspection, "");
  return {to_tree_text(cluster) + "\n" + describe_bill(inspection.bill) + list_hosts(cluster) +
              list_defects(cluster) + (assumed.empty() ? "" : "\n" + assumed),
          document, types};
}

Report report_presets() {
  Table table;
  Json list = Json::array();
  for (const PresetInfo& preset : presets()) {
    table.row().text("preset", preset.name).text("description", preset.description);
    list.push_back({{"name", preset.name}, {"description", preset.description}});
  }
  return {table.to_text(), {{"presets", list}}, list};
}

}  // namespace collsim::report
