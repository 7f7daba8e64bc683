// The matrix of `nvidia-smi topo -m` beside a log.

#include <fmt/core.h>

#include <algorithm>

#include "model/hardware/import/importers.hpp"

namespace collsim::inline hardware {
namespace {

/// Where each of the log's NICs is among the host's ports. Empty unless all are there.
std::vector<PartId> match_logged_nics(const Host& host, const std::vector<LoggedNic>& nics) {
  std::vector<PartId> ports = host.all<Port>();
  const auto name_of_port = [&](PartId id) { return host.parts[id].name; };
  if (std::ranges::count(ports, "", name_of_port) == std::ssize(ports) && ports.size() == nics.size()) {
    std::ranges::sort(ports, {}, [&](PartId id) { return host.parts[id].as<Port>().index; });
    return ports;  // A matrix with no legend lists them in NCCL's order.
  }
  std::vector<PartId> matched;
  for (const LoggedNic& nic : nics) {
    const auto port = std::ranges::find(ports, nic.name, name_of_port);
    if (port == ports.end()) return {};
    matched.push_back(*port);
    ports.erase(port);
  }
  return matched;
}

/// With no match the host is left with no NIC, and the log's are placed as they would be with no matrix.
void keep_logged_nics(Host& host, const std::vector<LoggedNic>& nics) {
  const std::vector<PartId> matched = match_logged_nics(host, nics);
  for (const PartId id : host.all<Port>()) {
    Part& port = host.parts[id];
    const auto index = std::ranges::find(matched, id) - matched.begin();
    if (index == std::ssize(matched)) {
      host.parts[port.parent.value()].parent.reset();
      continue;
    }
    port.as<Port>().index = static_cast<int>(index);
    port.name = nics[index].name;
    port.uplink.rate = nics[index].speed.value_or(Rate());
  }
}

}  // namespace

void take_pasted_matrix(std::span<const LogLine> lines, const DebugLog& log, Sketch& sketch) {
  std::optional<Sketch> machine;
  try {
    machine = read_nvidia_smi_matrix(lines, sketch.where.file);
  } catch (const InputError& damage) {
    sketch.warnings.add(fmt::format("{}. The log is read without the matrix", damage.what()));
  }
  if (!machine) return;
  if (!log.multi_node_nvlink && log.gpus_per_node > machine->gpus) {
    sketch.warnings.add(sketch.where,
                        fmt::format("the log has {} GPUs on a host and the matrix only {}, so the "
                                    "log is read without the matrix",
                                    *log.gpus_per_node, machine->gpus));
    return;
  }
  machine->origin = sketch.origin;
  sketch = std::move(*machine);
  if (!log.nics.empty()) keep_logged_nics(sketch.blueprint.hosts.front(), log.nics);
}

}  // namespace collsim::inline hardware
