// The readers of files and of single values.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <utility>

#include "model/base/grouped_digits.hpp"
#include "model/base/hostlist.hpp"
#include "model/base/text_file.hpp"
#include "model/base/unit_text.hpp"
#include "model/base/yaml.hpp"
#include "model/hardware/describe.hpp"
#include "model/nccl/plan.hpp"
#include "model/nccl/settings_file.hpp"
#include "model/nccl/traffic.hpp"
#include "model/scenario/cost/calibration.hpp"
#include "model/scenario/faults.hpp"
#include "model/scenario/scenario.hpp"
#include "model/scenario/trace/recording.hpp"
#include "model/scenario/trace/traced_workload.hpp"
#include "sim/experiment/experiment.hpp"
#include "tools/cli/batch/journal.hpp"
#include "tools/dev/fuzz/targets.hpp"
#include "validate/logs/load.hpp"
#include "validate/logs/test_job.hpp"

namespace collsim::fuzz {
namespace {

constexpr int most_nodes = 32;
constexpr std::size_t most_devices = 160;

bool leads_out_of_folder(const Value& value) {
  if (value.is_null()) return false;
  if (!value.is_scalar())
    return std::ranges::any_of(value.is_map() ? value.entries() : value.items(), leads_out_of_folder);
  const std::filesystem::path path = value.as_text().c_str();
  return path.is_absolute() || std::find(path.begin(), path.end(), "..") != path.end();
}

/// Saves the input as the file `input`. Any text in YAML may be taken for a path, and none may lead to a file
/// that is not the fuzzer's own. Returns the YAML, or null if it is none.
Value save(const std::string& input) {
  Value document;
  try {
    document = parse_yaml(plain_text(input, "input"), "input");
  } catch (const InputError&) {
    document = Value();
  }
  // What is packed could not be looked at here.
  if (input.starts_with("\x1F\x8B") || leads_out_of_folder(document))
    throw InputError("names a file elsewhere");
  std::ofstream("input", std::ios::binary) << input;
  return document;
}

bool is_small(const Cluster& cluster) {
  const auto has_few_devices = [](const Cluster& type) {
    return type.machine.devices.size() <= most_devices;
  };
  return cluster.nodes() <= most_nodes && has_few_devices(cluster) &&
         std::ranges::all_of(cluster.other_types, has_few_devices);
}

void scenario(const std::string& input) {
  const Value document = save(input);
  if (is_planned(input)) return plan_scenario(document);
  Warnings warnings;
  read_scenario(document, warnings, Scope::whole_job);
}

void topology(const std::string& input) {
  save(input);
  Warnings warnings;
  const Cluster cluster = read_cluster(parse_yaml("file: input", "scenario"), warnings);
  if (!is_small(cluster)) return;
  require(!to_tree_text(cluster).empty() && !to_dot(cluster).empty(), "a topology can be shown");
  const std::string yaml = to_yaml(cluster);
  try {
    require(read_cluster(parse_yaml(yaml, "converted"), warnings).machine == cluster.machine,
            "a converted topology is the same machine:\n" + yaml);
  } catch (const InputError& refusal) {
    require(false, fmt::format("a converted topology can be read: {}\n{}", refusal.what(), yaml));
  }
  if (is_planned(input)) plan_scenario(parse_yaml("{topology: {file: input}, sizes: 1MiB}", "scenario"));
}

void profile(const std::string& input) {
  Warnings warnings;
  CostProfile().apply(usable_costs(save(input), {"h100", NetworkKind::tcp}, warnings));
}

void settings(const std::string& input) {
  save(input);
  const Value document = parse_yaml(
      "{topology: {preset: pcie, gpus: 2, nodes: 2}, nccl: {file: input}, sizes: 1MiB}", "scenario");
  if (is_planned(input)) return plan_scenario(document);
  Warnings warnings;
  Value nccl = document.at("nccl");
  take_settings_file(nccl, "", warnings);
  read_settings(nccl, warnings);
}

void slurm(const std::string& input) {
  save(input);
  Warnings warnings;
  const Value machine =
      parse_yaml("{gpu: t4, gpus: 1, network: {nics_per_node: 1, speed: 1GB/s}, fabric: input}", "scenario");
  const bool has_fabric = read_cluster(machine, warnings).fabric != nullptr;
  require(has_fabric || !warnings.messages().empty(),
          "Slurm's file gives a fabric, or a warning that it is flat");
}

void fabric_dump(const std::string& input) {
  save(input);
  Warnings warnings;
  const Scenario read = read_scenario(
      parse_yaml("{topology: {preset: hgx-h100, fabric: input}, sizes: 1MiB}", "scenario"), warnings);
  const std::size_t defects = read.cluster.fabric ? read.cluster.fabric->defects().size() : 0;
  require(defects == (read.faults ? read.faults->list.size() : 0), "each defect of a dump is a fault");
}

/// A zero byte parts the files of several ranks.
void trace(const std::string& input) {
  const auto recording = std::make_shared<const Recording>(read_recording(split(input, '\0')));
  if (recording->world_size > most_nodes * 8) return;
  Warnings warnings;
  const Value document =
      parse_yaml("{topology: {preset: hgx-h100, nodes: 1}, job: {gpus_per_node: 4}, sizes: [8]}", "");
  Scenario scenario = read_scenario(document, warnings);
  const Value keys =
      parse_yaml(recording->world_size == 4 ? "{trace: input}" : "{trace: input, resize: default_pg}", "");
  scenario.workload = std::make_shared<Workload>(traced_workload(recording, keys, scenario, warnings));
  // Long calls are slow to simulate, and no more likely to find a fault of the reader's.
  if (std::ranges::any_of(scenario.workload->calls,
                          [](const WorkloadCall& made) { return made.size() > 4_MiB; }))
    return;
  Experiment({}, std::move(scenario), warnings).predict_step({{.effort = 0}}, warnings);
}

void traffic(const std::string& input) {
  constexpr int ranks = 4;
  save(input);
  const Call call{.size = 1_MiB};
  const auto matrix = read_traffic(parse_yaml("file: input", "scenario"), ranks);
  const Traffic::Extent last = matrix->message(call, ranks - 1, ranks - 1);
  require(last.offset + last.size == call.size * ranks, "the messages add up to the call's size");
}

void measurements(const std::string& input) {
  save(input);
  Warnings warnings;
  const logs::MeasuredFile file = logs::load_measured_file("input", {}, warnings);
  if (is_planned(input) && file.validation && !file.validation->cases.empty())
    plan_scenario(file.validation->cases[0].scenario);
  const Value machine = parse_yaml("topology: {preset: pcie, gpus: 2}", "scenario");
  for (const logs::TestRun& run : file.runs) {
    if (logs::obstacle_to(run).empty()) logs::job_of_run(run, machine, logs::UnclearRanks::guess, warnings);
    const std::vector<logs::MeasuredCase> cases = logs::cases_of_run(run, machine, warnings);
    if (is_planned(input) && !cases.empty()) plan_scenario(cases.back().scenario);
  }
}

void units(const std::string& input) {
  for (const std::string_view line : split(input, '\n')) {
    // Beyond this a double skips whole numbers.
    if (const auto size = parse_bytes(line); size && size->count() < std::int64_t{1} << 53)
      require(parse_bytes(to_string(*size)) == size, "a size reads back as it is printed");
    if (const auto time = parse_time(line)) require(*time >= Time(), "no time is negative");
    if (const auto version = parse_version(line))
      require(parse_version(to_string(*version)) == version, "a version reads back as it is printed");
    if (!parse_rate(line)) continue;
    const Rate rate = Value(Value::Kind::scalar, {}, std::string(line)).as_rate();
    require(parse_rate(exact_bits(rate)) == rate, "a rate reads back as it is written");
  }
}

void hostlist(const std::string& input) {
  constexpr std::size_t most = 300;
  const std::vector<std::string> names = expand_hostlist(input, most, {});
  require(names.size() <= most, "a list keeps to its limit");
  require(expand_hostlist(to_hostlist(names), most, {}) == names, "a list reads back as it is printed");
}

void ranges(const std::string& input) {
  const auto read = [](const std::string& text) {
    return read_ranges(parse_flag_value(text, "input", ""), 1000, "node");
  };
  const IndexRanges found = read(input);
  require(expand(read(to_string(found))) == expand(found), "ranges read back as they are printed");
}

void file_kind(const std::string& input) {
  std::ofstream("input", std::ios::binary) << input;
  load_yaml("input", {});
}

void grouped_digits(const std::string& input) {
  reject_grouped_digits(input, {});
  reject_grouped_digits(parse_flag_value("[" + input + "]", "input", ""));
}

void journal(const std::string& input) {
  std::ofstream("input", std::ios::binary) << input;
  std::map<std::string, std::string> records;
  {
    cli::Journal file("input", {});
    records = file.records();
    file.add(cli::digest("key"), records[cli::digest("key")] = "[1]");
  }
  require(cli::Journal("input", {}).records() == records,
          "a damaged journal keeps its records, and takes more");
}

constexpr auto targets = std::to_array<Target>({
    {"scenario", scenario, "scenarios/*.yaml tools/cli/tests/samples/scenario.yaml"},
    {"fabric", scenario, "tools/cli/tests/samples/fabric.yaml scenarios/{cheaper,mixed,second}*.yaml"},
    {"faults", scenario, "tools/cli/tests/samples/fabric.yaml scenarios/{which-fault,one-slow}*.yaml"},
    {"workload", scenario, "tools/cli/tests/samples/workload.yaml scenarios/{expert,gradient}*.yaml"},
    {"topology", topology, "topologies/*.yaml tools/cli/tests/samples/machine.yaml"},
    {"xml", topology, "tools/cli/tests/samples/*.xml"},
    {"matrix", topology, "tools/cli/tests/samples/matrix.txt"},
    {"debug-log", topology, "tools/cli/tests/samples/*.log"},
    {"profile", profile, "topologies/costs/*.yaml tools/cli/tests/samples/profile.yaml"},
    {"settings", settings, "tools/cli/tests/samples/{nccl.conf,launch.sbatch,debug.log}"},
    {"slurm", slurm, "tools/cli/tests/samples/topology.conf",
     "BlockName=a Nodes=t[1-2]\nBlockName=b Nodes=u\n"},
    {"scontrol", slurm, "",
     "SwitchName=a Level=0 LinkSpeed=1 Nodes=t[1-2]\nSwitchName=b Level=1 Nodes=t[1-2] Switches=a\n"},
    {"slurm-yaml", slurm, "",
     "- topology: a\n  tree: {switches: [{switch: s, nodes: t}, {switch: r, children: s}]}\n"
     "- topology: b\n  cluster_default: true\n  block: {blocks: [{block: x, nodes: t}]}\n"
     "- topology: c\n  flat: true\n"},
    {"ibnetdiscover", fabric_dump, "tools/cli/tests/samples/ibnetdiscover.txt",
     "SW 1 1 0xa 4x NDR - CA 2 1 0xb ( 's' - 'h mlx5_0' )\nCA 2 1 0xb 4x NDR - SW 1 1 0xa ( 'h mlx5_0' - 's' "
     ")\n"},
    {"iblinkinfo", fabric_dump, "tools/cli/tests/samples/iblinkinfo.txt",
     "0xa \"s\" 1 1[ ] ==( 4X 2.5 Gbps Active/ LinkUp)==> 0xb 2 1[ ] \"h mlx5_0\" ( )\n"
     "0xa \"s\" 1 2[ ] ==( Down/ Polling)==> [ ] \"\" ( )\n"
     "0xb \"h mlx5_0\" 2 1[ ] ==( 4X 2.5 Gbps Active/ LinkUp)==> 0xa 1 1[ ] \"s\" ( )\n"},
    {"file-kind", file_kind, "tools/cli/tests/samples/*"},
    {"grouped-digits", grouped_digits, "", "64,128, 256,1024,8,512K"},
    {"traffic", traffic, "tools/cli/tests/samples/traffic.csv"},
    {"trace", trace, "tools/cli/tests/samples/trace.json"},
    {"flight-recorder", trace, "tools/cli/tests/samples/flight-recorder.json"},
    {"coll-log", trace, "tools/cli/tests/samples/calls.log"},
    {"nccl-tests", measurements, "tools/cli/tests/samples/nccl-tests.log"},
    {"nccl-tests-json", measurements, "tools/cli/tests/samples/nccl-tests.json"},
    {"measurements", measurements, "tools/cli/tests/samples/measurements.json"},
    {"sweeps", measurements, "validate/measured/published/nvidia.deepops.json"},
    {"units", units, "", "1.5MiB\n8G\n400 Gbps\n50GB/s\n4.5us\nv2.27.3-1\n22809"},
    {"hostlist", hostlist, "", "login,gpu[08-10,3],rack[1-2]n[1-4]"},
    {"ranges", ranges, "", "[0-3, 8, '10,12-15']"},
    {"journal", journal, "",
     "{\"format\":1,\"collsim\":\"sweep points\"}\n"
     "{\"inputs\":\"0123456789abcdef\",\"digest\":\"0123456789abcdef\",\"point\":{}}\n{\"inputs\":\"01"},
});

}  // namespace

std::span<const Target> text_targets() { return targets; }

void plan_scenario(const Value& document) {
  Warnings warnings;
  const Scenario read = read_scenario(document, warnings, Scope::whole_job);
  if (!is_small(read.cluster)) return;
  const Plan plan(read.cluster, read.job, read.nccl, warnings);
  compare_with_log(plan, warnings);
  if (!read.split.empty()) return;  // The calls are those of a smaller communicator.
  for (const Call& call : read.calls) plan.choose(call);
}

}  // namespace collsim::fuzz
