// Recognises a file by its content, and holds what the importers share.

#include "model/hardware/import/importers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "model/base/file_kinds.hpp"
#include "model/base/text_file.hpp"
#include "model/hardware/import/fabric_file.hpp"
#include "model/hardware/import/nccl_xml.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

struct Instance {
  std::string_view name;
  std::string_view gpu;
  bool has_gdr = true;
};

// AWS's instances of eight GPUs, which its plugin and its hint files name. The plugin's table of platforms
// demands GPUDirect RDMA of the P instances from p4d on, and of none of the others here.
constexpr auto instances = std::to_array<Instance>({{"p3dn.24xlarge", "v100", false},
                                                    {"p4d.24xlarge", "a100"},
                                                    {"p4de.24xlarge", "a100"},
                                                    {"p5.48xlarge", "h100"},
                                                    {"p5e.48xlarge", "h200"},
                                                    {"p5en.48xlarge", "h200"},
                                                    {"p6-b200.48xlarge", "b200"},
                                                    {"g5.48xlarge", "a10g", false},
                                                    {"g6.48xlarge", "l4", false},
                                                    {"g6e.48xlarge", "l40s", false}});

}  // namespace

void Sketch::guess_network(NetworkKind kind, std::string reason) {
  network = kind;
  assumed.push_back({"network.kind", std::string(name_of(kind)), std::move(reason)});
}

std::string usual_gpu(int nvlinks) {
  if (nvlinks == 0) return "l40s";
  return nvlinks <= 6 ? "v100" : nvlinks == 8 ? "h800" : nvlinks <= 12 ? "a100" : "h100";
}

std::string nvlink_key(const std::vector<NvLinks>& wiring) {
  if (wiring.empty()) return "none";
  if (std::ranges::none_of(wiring, [](const NvLinks& links) { return links.peer.has_value(); }))
    return fmt::format("{{switch: {}}}", wiring.front().count);
  std::vector<std::string> pairs;
  pairs.reserve(wiring.size());
  for (const NvLinks& links : wiring)
    pairs.push_back(fmt::format("{}-{}: {}", links.rank, links.peer ? fmt::to_string(*links.peer) : "switch",
                                links.count));
  return fmt::format("{{pairs: {{{}}}}}", fmt::join(pairs, ", "));
}

bool recognise_instance(std::string_view text, Sketch& sketch) {
  for (const Instance& instance : instances) {
    if (text.find(instance.name) == std::string_view::npos) continue;
    const std::string reason = fmt::format("as the file names AWS's {}", instance.name);
    sketch.guess_gpu(std::string(instance.gpu), reason);
    sketch.platform = instance.name;
    if (!sketch.network) sketch.guess_network(NetworkKind::efa, reason);
    if (!instance.has_gdr && !sketch.gdr && !sketch.states_gdr) {
      sketch.gdr = false;
      sketch.assumed.push_back({"network.gdr", "false", reason});
    }
    return true;
  }
  return false;
}

std::optional<Sketch> import_topology(std::string_view text, const std::string& path) {
  if (looks_like_xml(text)) {
    refuse_other_kind(text, path, FileRole::topology);
    return read_nccl_xml(parse_xml(text, path), text);
  }
  if (looks_like_fabric_file(text)) {
    Sketch sketch{.where = {path}};
    sketch.guess_gpu("h100",
                     "as the file shows only switches; give it as topology.fabric beside a preset or a file");
    sketch.keys.set("fabric.file", {Value::Kind::scalar, {}, path});
    return sketch;
  }
  const std::vector<LogLine> lines = split_log(text, path);
  if (auto sketch = read_logged_topology(lines, path)) return sketch;
  if (auto sketch = read_nvidia_smi_matrix(lines, path)) return sketch;
  require_text(text, path);
  return std::nullopt;
}

}  // namespace collsim::inline hardware
