#include "model/base/file_kinds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "model/base/diagnostics.hpp"
#include "model/base/spelling.hpp"

namespace collsim::inline base {
namespace {

using namespace std::string_view_literals;

struct BinaryKind {
  std::string_view magic;
  std::string_view name;
  std::string_view advice = "unpack it, and give the file inside; only gzip is read as it is";
  std::size_t offset = 0;
};

constexpr std::string_view give_text = "give the text that the program printed";

constexpr auto binary_kinds = std::to_array<BinaryKind>({
    {"PK\x03\x04", "a zip archive or a spreadsheet", "unpack it, or save the sheet as CSV"},
    {.magic = "ustar\0"sv, .name = "a tar archive", .offset = 257},
    {.magic = "ustar  \0"sv, .name = "a tar archive", .offset = 257},
    {"\xFD\x37zXZ", "a file packed with xz"},
    {"\x28\xB5\x2F\xFD", "a file packed with zstd"},
    {.magic = "1AY&SY", .name = "a file packed with bzip2", .offset = 4},
    {"\x1F\x8B", "a file packed with gzip twice"},
    {"7z\xBC\xAF", "a 7-Zip archive"},
    {"\x7F\x45LF", "a program", "run it, and give what it prints"},
    {"%PDF-", "a PDF document", give_text},
    {"\x89PNG", "a picture", give_text},
    {"\xFF\xD8\xFF", "a picture", give_text},
});

struct TextKind {
  std::string_view name;
  std::string_view advice;
  /// Any of these in a line gives it away. '^' stands for the line's start, and only "^#" looks at comments.
  std::array<std::string_view, 4> marks;
  std::string_view key;  // an outermost one that gives it away, if it is YAML or JSON
  std::array<FileRole, 2> roles;
};

constexpr std::string_view dump_the_machine =
    "for the machine, use the output of 'nvidia-smi topo -m', or run any NCCL program on it with "
    "NCCL_TOPO_DUMP_FILE=topo.xml and use that file";
constexpr std::string_view describe_the_fabric =
    "for the switches, give the output of ibnetdiscover or Slurm's topology.conf with --fabric, or describe "
    "them under topology.fabric";
constexpr std::string_view measure_with_nccl =
    "`sim check` and `sim calibrate` take the output of nccl-tests; a link's rate goes into the topology";
constexpr std::string_view describe_the_step =
    "describe the step's collectives under a scenario's `workload`";
constexpr std::string_view give_as_topology = "give it to `sim topo`, or with --topology";

// The first that fits counts, so a file comes before those that it may quote.
// clang-format off
constexpr auto text_kinds = std::to_array<TextKind>({
    {"a web page", "save the raw file, or copy the text out of the page",
     {"^<!DOCTYPE html", "^<!doctype html", "^<html"}},
    {"a network of ASTRA-sim", "`sim topo` lists the presets to start a topology from", {"^npus_count:"}, "npus_count"},
    {"a scenario", "give it to `sim run`, or to `sim check` with --scenario", {"^topology:"}, "",
     {FileRole::document, FileRole::topology}},
    {"a topology", give_as_topology, {"^numa_nodes:", "^preset:"}, "numa_nodes", {FileRole::topology}},
    {"a PyTorch trace", "give it, or its folder, to `sim run` or `sim check`", {"\"traceEvents\"", "\"schemaVersion\""}, "traceEvents"},
    {"a dump of PyTorch's flight recorder", "give it, or its folder, to `sim run` or `sim check`", {"\"profiling_name\""}, "pg_config"},
    {"measurements of `sim validate`", "give it to `sim calibrate --measured`", {}, "cases", {FileRole::measurements}},
    {"a file of published runs", "give it to `sim calibrate --measured`", {}, "sweeps", {FileRole::measurements}},
    {"a result of collsim", "give the scenario that it came from", {"\"sweep points\""}, "plan"},
    {"the JSON of nccl-tests", "give it to `sim check`", {}, "args", {FileRole::measurements}},
    {"NCCL's topology XML", give_as_topology, {"<system version", "^<system"}, "", {FileRole::topology}},
    {"NCCL's graph dump", dump_the_machine, {"<graphs"}},
    {"hwloc's XML", dump_the_machine, {"<!DOCTYPE topology", "^<topology"}},
    {"an algorithm of MSCCL", "a scenario's `algorithm` picks among those that are built in", {"<algo "}},
    {"the output of nccl-tests", "give it to `sim check`", {"^# nThread", "^#  Rank ", "^#       size", " algbw "}, "",
     {FileRole::measurements}},
    {"a log of NCCL", "give it with --topology or --nccl-file", {" NCCL INFO ", " NCCL WARN "}, "",
     {FileRole::topology, FileRole::settings}},
    {"the matrix of 'nvidia-smi topo -m'", give_as_topology, {"CPU Affinity", "^GPU0\t", "^GPU0  "}, "",
     {FileRole::topology}},
    {"Slurm's topology", "give it with --fabric", {"^SwitchName=", "^BlockName=", "^- topology:"}, "",
     {FileRole::topology, FileRole::fabric}},
    {"a shell script", "for its NCCL settings, give it with --nccl-file", {"^#!", "^#SBATCH", "^export "}, "",
     {FileRole::settings}},
    {"a file of NCCL's settings", "give it with --nccl-file", {"^NCCL_"}, "", {FileRole::settings}},
    {"slurm.conf or a list of Slurm's nodes", describe_the_fabric, {"^NodeName=", "^PartitionName=", "NODELIST"}},
    {"the output of ibnetdiscover or iblinkinfo", "give it with --fabric", {"^switchguid=", "^caguid=", "^Switch: 0x", "] ==("}, "",
     {FileRole::topology, FileRole::fabric}},
    {"the output of ibstat or ibv_devinfo", "state the NICs under topology.network", {"^CA '", "^hca_id:", "^Infiniband device"}},
    {"the output of lspci", dump_the_machine, {" Host bridge", " controller: ", "-[0000:"}},
    {"the output of lstopo", dump_the_machine, {"^Machine (", "NUMANode L#"}},
    {"the output of lscpu", dump_the_machine, {"^CPU op-mode", "^Thread(s) per core"}},
    {"the output of 'nvidia-smi -q'", dump_the_machine, {"NVSMI LOG", "<nvidia_smi_log", "^Attached GPUs"}},
    {"the output of nvidia-smi without 'topo -m'", dump_the_machine, {"| NVIDIA-SMI ", "(UUID: GPU-"}},
    {"the output of perftest", measure_with_nccl, {"^#bytes", "RDMA_Write ", "RDMA_Read "}},
    {"the output of iperf", measure_with_nccl, {"[ ID] Interval", "bits/sec"}},
    {"the output of nvbandwidth or p2pBandwidthLatencyTest", measure_with_nccl, {"memcpy CE ", "memcpy SM ", "P2P=Enabled"}},
    {"a workload of SimAI", describe_the_step, {"model_parallel_NPU_group"}},
});
// clang-format on

constexpr TextKind table_kind{
    "a table in CSV", "a matrix of weights goes under traffic.file", {}, "", {FileRole::traffic}};

/// So much of a file's start is looked at.
constexpr std::size_t telling_bytes = 1 << 18;

bool has_mark(std::string_view line, std::string_view mark) {
  if (mark.starts_with('^')) return line.starts_with(mark.substr(1));
  return !mark.empty() && !line.starts_with('#') && line.find(mark) != std::string_view::npos;
}

/// Its first two lines have equally many cells, and nothing of YAML or of a setting.
bool is_table(std::vector<std::string_view> lines) {
  std::erase_if(lines, [](std::string_view line) { return line.empty() || line.starts_with('#'); });
  if (lines.size() < 2 || lines[0].find_first_of(":={") != std::string_view::npos) return false;
  return std::ranges::any_of(",;\t"sv, [&](char separator) {
    const auto cells = std::ranges::count(lines[0], separator);
    return cells > 0 && cells == std::ranges::count(lines[1], separator);
  });
}

const TextKind* find_text_kind(std::string_view text) {
  const std::vector<std::string_view> lines = split(text.substr(0, telling_bytes), '\n');
  for (const TextKind& kind : text_kinds) {
    for (const std::string_view mark : kind.marks) {
      if (std::ranges::any_of(lines, [&](std::string_view line) { return has_mark(line, mark); }))
        return &kind;
    }
  }
  return is_table(lines) ? &table_kind : nullptr;
}

const BinaryKind* find_binary_kind(std::string_view bytes) {
  const auto* kind = std::ranges::find_if(binary_kinds, [&](const BinaryKind& one) {
    return bytes.size() > one.offset && bytes.substr(one.offset).starts_with(one.magic);
  });
  return kind != binary_kinds.end() ? kind : nullptr;
}

void require_role(const TextKind& kind, const std::string& path, FileRole role) {
  if (std::ranges::count(kind.roles, role) > 0) return;
  throw InputError({path},
                   fmt::format("this looks like {}, not {}; {}", kind.name, files_for(role), kind.advice));
}

}  // namespace

std::optional<std::string_view> kind_of_file(std::string_view text) {
  if (const BinaryKind* kind = find_binary_kind(text)) return kind->name;
  const TextKind* kind = find_text_kind(text);
  return kind != nullptr ? std::optional(kind->name) : std::nullopt;
}

void refuse_other_kind(std::string_view text, const std::string& path, FileRole role) {
  if (const TextKind* kind = find_text_kind(text)) require_role(*kind, path, role);
}

void refuse_other_key(std::string_view key, const std::string& path, FileRole role) {
  const auto* kind = std::ranges::find(text_kinds, key, &TextKind::key);
  if (!key.empty() && kind != text_kinds.end()) require_role(*kind, path, role);
}

void refuse_binary_kind(std::string_view bytes, const std::string& path) {
  if (const BinaryKind* kind = find_binary_kind(bytes))
    throw InputError({path}, fmt::format("this looks like {}, not plain text; {}", kind->name, kind->advice));
}

std::string_view files_for(FileRole role) {
  static constexpr auto wanted = std::to_array<std::string_view>(
      {"a file that collsim reads", "a scenario or a profile", "a topology that collsim reads",
       "Slurm's topology or a dump of the fabric", "NCCL's settings", "the output of nccl-tests",
       "a matrix of weights"});
  return wanted.at(static_cast<std::size_t>(role));
}

}  // namespace collsim::inline base
