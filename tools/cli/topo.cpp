#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <ostream>

#include "model/hardware/describe.hpp"
#include "model/hardware/import/importers.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/topology_report.hpp"

namespace collsim::cli {
namespace {

/// What nvidia-smi prints; nothing if it is missing, fails or hangs, as it does on a GPU in trouble.
std::string ask_nvidia_smi(const std::string& arguments, Warnings& warnings) {
  constexpr int not_found = 127;
  FILE* pipe = popen(("timeout -k 1 20 nvidia-smi " + arguments + " 2>/dev/null").c_str(), "r");
  if (pipe == nullptr) return "";
  std::string text(1 << 20, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), pipe));
  const int status = pclose(pipe);
  if (status != 0 && WEXITSTATUS(status) != not_found) warnings.add("'nvidia-smi " + arguments + "' failed");
  return status == 0 ? text : "";
}

Sketch detect(Invocation& invocation) {
  if (const auto sysfs = invocation.text("--sysfs")) return detect_topology(*sysfs, {});
  return detect_topology(
      "/sys", {ask_nvidia_smi("--query-gpu=pci.bus_id,name --format=csv,noheader", invocation.warnings),
               ask_nvidia_smi("topo -m", invocation.warnings)});
}

ExitStatus topo(Invocation& invocation) {
  const bool detects = invocation.has("--detect") || invocation.has("--sysfs");
  if (detects && invocation.has("TOPOLOGY"))
    throw InputError({"--detect"}, "reads this machine, so name no topology");
  if (!detects && !invocation.has("TOPOLOGY")) {
    if (invocation.has("--set")) throw InputError({"--set"}, "name the topology that it applies to");
    report::print(report::report_presets(), output_format(invocation), invocation.warnings, invocation.out);
    return exit_done;
  }
  static constexpr std::array<std::string_view, 5> formats{"table", "json", "csv", "yaml", "dot"};
  const std::string_view format =
      formats[invocation.has("--format") ? invocation.value("--format").as_index(formats) : 0];
  const Value topology = detects ? Value(Value::Kind::map, invocation.at("--detect"))
                                 : invocation.list("TOPOLOGY", invocation.at()).items().front();
  const TopoOptions options{set_flags(invocation), detects ? std::optional(detect(invocation)) : std::nullopt,
                            format == "yaml"};
  const ShownTopology inspection = inspect_topology(topology, options, invocation.warnings);
  if (inspection.bill.has_prices && (format == "yaml" || format == "dot"))
    invocation.warnings.add({"--format"}, std::string(format) + " shows the topology alone, with no cost");
  if (format == "yaml") {
    invocation.out << report::list_assumptions(inspection, "# ")
                   << report::list_defects_as_faults(inspection.cluster) << to_yaml(inspection.cluster);
  } else if (format == "dot") {
    invocation.out << report::list_assumptions(inspection, "// ") << to_dot(inspection.cluster);
  } else {
    if (format == "csv" && inspection.obstacle.empty())
      accept_for_simulation(inspection, invocation.warnings);
    report::print(report::report_of(inspection), output_format(invocation), invocation.warnings,
                  invocation.out);
  }
  return exit_done;
}

}  // namespace

Command topo_command() {
  return {
      "topo",
      "Show, price, convert or draw a topology; with none, list the presets",
      R"(  sim topo hgx-h100
  sim topo topo.xml --format yaml > machine.yaml
  sim topo nvidia-smi-topo.txt --set gpu=h200
  sim topo --detect
  sim topo hgx-a100 --set network.nics_per_node=2 --format dot | dot -Tsvg > machine.svg)",
      {{"TOPOLOGY", "NAME",
        "A preset, scenario, YAML, NCCL's XML or log, `nvidia-smi topo -m` or a file for --fabric"},
       {"--detect", "", "Read this machine, from sysfs and nvidia-smi"},
       {"--sysfs", "FOLDER", "Detect from this tree in place of /sys, and without nvidia-smi"},
       {"--set", "KEY=VALUE", "Set a key of a scenario's `topology`, or a price, as prices.nic=1500", true},
       {"--format", "FORMAT", "table, json, csv, yaml or dot (default table)"}},
      topo};
}

}  // namespace collsim::cli
