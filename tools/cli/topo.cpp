#include <ostream>

#include "model/input/yaml.hpp"
#include "model/scenario.hpp"
#include "model/topology/describe.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/topology_report.hpp"

namespace collsim {
namespace {

Cluster named_cluster(Invocation& invocation) {
  Value document;
  document.put("topology", {Value::Kind::scalar, {}, invocation.all("TOPOLOGY").front()});
  for (const std::string& assignment : invocation.all("--set")) {
    const auto [key, text] = split_assignment(assignment, "--set");
    set_scenario_key(document, key.starts_with("topology.") ? key : "topology." + key,
                     parse_flag_value(text, "--set", key));
  }
  return read_cluster(document.at("topology"), invocation.warnings);
}

ExitStatus topo(Invocation& invocation) {
  if (!invocation.has("TOPOLOGY")) {
    if (invocation.has("--set")) throw InputError({"--set"}, "name the topology that it applies to");
    print(report_presets(), output_format(invocation), invocation.warnings, invocation.out);
    return exit_done;
  }
  static constexpr std::array<std::string_view, 5> formats{"table", "json", "csv", "yaml", "dot"};
  const std::string_view format =
      formats[invocation.has("--format") ? invocation.value("--format").as_index(formats) : 0];
  const Cluster cluster = named_cluster(invocation);
  if (format == "yaml") {
    invocation.out << to_yaml(cluster);
  } else if (format == "dot") {
    invocation.out << to_dot(cluster);
  } else {
    print(report_topology(cluster), output_format(invocation), invocation.warnings, invocation.out);
  }
  return exit_done;
}

}  // namespace

Command topo_command() {
  return {"topo",
          "Show, convert or draw a topology; with none, list the presets",
          R"(  sim topo hgx-h100
  sim topo topo.xml --format yaml > machine.yaml
  sim topo hgx-a100 --set network.nics_per_node=2 --format dot | dot -Tsvg > machine.svg)",
          {{"TOPOLOGY", "NAME", "A preset, a YAML topology or an NCCL XML dump"},
           {"--set", "KEY=VALUE", "Set a key as a scenario's `topology` would", true},
           {"--format", "FORMAT", "table, json, csv, yaml or dot (default table)"}},
          topo};
}

}  // namespace collsim
