#include "tools/cli/scenario_flags.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/base/usable_memory.hpp"
#include "model/base/yaml.hpp"
#include "model/scenario/scenario.hpp"
#include "tools/cli/batch/team.hpp"

namespace collsim::cli {
namespace {

/// A flag that is short for `--set key=...`.
struct Shorthand {
  const char* names;
  const char* value_name;
  const char* key;
  const char* help;
};

constexpr auto shorthands = std::to_array<Shorthand>({
    {"--topology", "NAME", "topology", "A preset, or any file that `sim topo` reads"},
    {"--fabric", "FILE", "topology.fabric.file", "The switches: from ibnetdiscover, iblinkinfo or Slurm"},
    {"--nodes", "N", "topology.nodes", "Nodes (default 1)"},
    {"--gpus-per-node", "N", "job.gpus_per_node", "GPUs used on each node (default all)"},
    {"--collective", "NAME", "collective", "One, or several with commas (default all_reduce)"},
    {"--nccl", "VERSION", "nccl.version", "NCCL release (default the newest known)"},
    {"--nccl-file", "FILE", "nccl.file", "Settings from an nccl.conf, a shell script or an NCCL log"},
    {"--calibration", "FILE", "calibration", "A cost profile"},
    {"-b,--minbytes", "SIZE", "sizes.min", "Smallest size (default 8)"},
    {"-e,--maxbytes", "SIZE", "sizes.max", "Largest size (default 8G)"},
    {"-f,--stepfactor", "N", "sizes.factor", "Factor between sizes (default 2)"},
    {"-i,--stepbytes", "SIZE", "sizes.step", "Step between sizes, in place of a factor"},
    {"-g,--ngpus", "N", "job.gpus_per_thread", "GPUs that each host thread drives (default 1)"},
    {"-n,--iters", "N", "job.iterations", "Back-to-back calls timed (default 20)"},
    {"-d,--datatype", "TYPE", "dtype", "Element type (default float)"},
    {"-o,--op", "OP", "op", "Reduction (default sum)"},
    {"-r,--root", "RANK", "root", "Root rank (default 0)"},
});

void apply_shorthands(Value& document, const Invocation& invocation) {
  // Either kind of step on the command line replaces the other kind in the file.
  if (const Value* sizes = document.find("sizes");
      sizes != nullptr && sizes->is_map() &&
      (invocation.has("--stepfactor") || invocation.has("--stepbytes"))) {
    Value& range = document.put("sizes", *sizes);
    range.erase("factor");
    range.erase("step");
  }
  for (const Shorthand& shorthand : shorthands) {
    const std::string flag(split(shorthand.names, ',').back());
    if (!invocation.has(flag)) continue;
    Value value = invocation.value(flag);
    if (flag == "--collective") value = parse_flag_value("[" + value.as_text() + "]", flag, {});
    set_scenario_key(document, shorthand.key, std::move(value));
  }
}

int room_for_threads() {
  constexpr std::int64_t ceiling = 4096;
  // Stacks are usually of 8 MiB, so they take up to an eighth.
  const std::optional<Bytes> limit = address_space_limit();
  return static_cast<int>(limit ? std::clamp<std::int64_t>(*limit / 64_MiB, 1, ceiling) : ceiling);
}

}  // namespace

std::vector<Flag> scenario_flags(std::vector<Flag> own) {
  std::vector<Flag> flags{
      {"SCENARIO", "FILE", "A scenario in YAML or JSON, or PyTorch traces; flags override it"}};
  flags.insert(flags.end(), own.begin(), own.end());
  flags.insert(flags.end(), {{"--set", "KEY=VALUE", "Set any scenario key, as nccl.env.NCCL_ALGO=Ring", true},
                             {"--format", "FORMAT", "table, json or csv (default table)"},
                             {"--jobs", "N", "Threads (default all cores); results do not depend on it"}});
  for (const Shorthand& shorthand : shorthands)
    flags.push_back({shorthand.names, shorthand.value_name, shorthand.help});
  flags.insert(flags.end(), {{"-w,--warmup_iters", "N", "Accepted from nccl-tests; changes no time"},
                             {"-c,--check", "N", "Accepted from nccl-tests; changes no time"}});
  return flags;
}

std::pair<std::string, std::string> split_assignment(const std::string& text, const std::string& flag) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw InputError({flag}, fmt::format("found {}, expected key.path=value", quote(text)));
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Edits set_flags(const Invocation& invocation) {
  Edits edits;
  for (const std::string& assignment : invocation.all("--set")) {
    const auto [key, text] = split_assignment(assignment, "--set");
    edits.emplace_back(key, parse_flag_value(text, "--set", key));
  }
  return edits;
}

Value partial_scenario(const Invocation& invocation, std::string_view file_flag) {
  invocation.files->threads = job_count(invocation);
  Value document = invocation.has(file_flag)
                       ? load_scenario(invocation.all(file_flag).front(), invocation.at())
                       : Value(Value::Kind::null, invocation.at());
  apply_shorthands(document, invocation);
  return edited(std::move(document), set_flags(invocation));
}

Value scenario_document(Invocation& invocation) {
  Value document = partial_scenario(invocation, "SCENARIO");
  if (!invocation.has("SCENARIO") && !document.has("topology") && !document.has("workload")) {
    throw InputError(
        "give a scenario file, or a machine with --topology, as in `sim run --topology hgx-h100`");
  }
  for (const char* flag : {"--warmup_iters", "--check"}) {
    if (invocation.has(flag))
      invocation.warnings.add({flag}, "has no effect, as nccl-tests does not time that part");
  }
  if (invocation.has("--ngpus") && document.at("job").find("gpus_per_node") == nullptr &&
      document.at("job").find("gpus") == nullptr) {
    invocation.warnings.add(
        {"-g"}, "sets the GPUs of each thread, and all GPUs are used; --gpus-per-node uses fewer");
  }
  return document;
}

Flag exact_flag() { return {"--exact", "", "Simulate every slice of every call, with no shortcut"}; }

Flag startup_flag() {
  return {"--startup", "", "Estimate the communicator's start-up, in place of timing calls"};
}

Value job_document(Invocation& invocation) {
  Value document = scenario_document(invocation);
  const Value* written = document.find("startup");
  if (invocation.has("--startup") && (written == nullptr || !written->is_map()))
    document.put("startup", Value(Value::Kind::map, {"--startup"}));
  return document;
}

int job_count(const Invocation& invocation) {
  if (!invocation.has("--jobs")) return std::min(invocation.team->cores(), room_for_threads());
  const Value flag = invocation.value("--jobs");
  const int jobs = flag.as_int(1, 4096);
  if (jobs > room_for_threads())
    flag.expected(fmt::format("at most {}, the limit under this `ulimit` on memory", room_for_threads()));
  return jobs;
}

report::Format output_format(const Invocation& invocation) {
  return invocation.has("--format")
             ? invocation.value("--format").as_enum<report::Format>(report::format_names)
             : report::Format::table;
}

}  // namespace collsim::cli
