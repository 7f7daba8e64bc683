#include "validate/check/usual_machine.hpp"

#include <algorithm>

#include "model/base/unit_text.hpp"
#include "model/hardware/import/importers.hpp"
#include "model/hardware/import/nearest_preset.hpp"
#include "model/hardware/wording.hpp"
#include "validate/logs/shown_wiring.hpp"

namespace collsim::check {
namespace {

/// The most NVLinks that each GPU has to any one peer.
std::vector<int> widest_links(const Sketch& matrix) {
  std::vector<int> widest(matrix.counts.gpus.value_or(0));
  for (const NvLinks& links : matrix.blueprint.nvlinks) {
    for (const int rank : {links.rank, links.peer.value_or(links.rank)})
      widest.at(rank) = std::max(widest.at(rank), links.count);
  }
  return widest;
}

/// Empty if the matrix does not tell.
std::optional<bool> shows_nvswitch(const Sketch& matrix) {
  constexpr int most_on_a_gpu = 18;
  const std::vector<int> widest = widest_links(matrix);
  const int links = std::ranges::max(widest);
  if (links == 0) return std::nullopt;
  // Two GPUs of a larger board keep their links to its switch, which are more than a mesh gives a pair.
  return links * std::max(3, static_cast<int>(widest.size()) - 1) > most_on_a_gpu;
}

bool is_on_cards(const Value& topology) { return topology.at("preset").as_text() == "pcie"; }

/// The GPUs and switches below a part, as a topology lists them.
Value devices_below(const Host& host, PartId parent, const Location& where) {
  Value devices(Value::Kind::list, where);
  for (const PartId id : host.tree_order()) {
    if (host.parts[id].parent != parent) continue;
    if (host.parts[id].is<Gpu>()) devices.append({Value::Kind::scalar, where, "gpu"});
    if (!host.parts[id].is<PcieSwitch>()) continue;
    Value inner(Value::Kind::map, where);
    if (!inner.put("switch", devices_below(host, id, where)).items().empty())
      devices.append(std::move(inner));
  }
  return devices;
}

/// Servers of PCIe cards have no usual wiring, so the matrix gives all of it.
void take_wiring(const Sketch& matrix, Value& topology) {
  const Location& where = matrix.where;
  const Host& host = matrix.blueprint.hosts.front();
  Value nodes(Value::Kind::list, where);
  for (const PartId cpu : host.all<Cpu>()) {
    Value node(Value::Kind::map, where);
    if (!node.put("devices", devices_below(host, cpu, where)).items().empty()) nodes.append(std::move(node));
  }
  topology.erase("gpus");
  topology.put("numa_nodes", std::move(nodes));
  topology.set("network.nics_per_node", {Value::Kind::scalar, where, "1"});
  for (const NvLinks& links : matrix.blueprint.nvlinks) {
    const std::string peer = links.peer ? std::to_string(*links.peer) : "switch";
    topology.set("nvlink.pairs." + std::to_string(links.rank) + "-" + peer,
                 {Value::Kind::scalar, where, std::to_string(links.count)});
  }
}

void bridge_pair(std::string_view gpu, Value& topology) {
  constexpr int most_on_bridges = 12;  // of A100 and H100 cards
  const int links =
      std::min(most_on_bridges, nvlink_generation(recognise_gpu(gpu)->compute_capability).most_links);
  if (links > 0) topology.set("nvlink.mesh", {Value::Kind::scalar, topology.where(), std::to_string(links)});
}

/// The RDMA NICs that NCCL found, if a host may have been built so: each has as many, no variable hides any,
/// and the GPUs share them evenly. Seven of eight are a fault.
std::optional<int> nics_by_design(const logs::TestRun& run, int gpus) {
  const DebugLog& log = run.log;
  const auto nics = static_cast<int>(log.nics.size());
  const auto differs = [&](const auto& host) { return host.second != nics; };
  if (nics == 0 || gpus % nics != 0 || log.env.contains("NCCL_IB_HCA") || log.fuses_nics() ||
      std::ranges::any_of(log.verbs_nics_on_host, differs))
    return std::nullopt;
  return nics;
}

}  // namespace

UsualMachine usual_machine(const logs::TestRun& run, std::string_view gpu, int gpus,
                           std::optional<bool> linked) {
  const Location where{run.where.file};
  const DebugLog& log = run.log;
  const Sketch* matrix = run.wiring ? &run.wiring->hosts.front() : nullptr;
  if (matrix != nullptr && matrix->counts.gpus < gpus) matrix = nullptr;  // It is another machine's.
  HostClues clues{std::string(gpu), gpus, log.network, linked ? linked : log.nvls, log.platform()};
  if (matrix != nullptr) {
    clues.gpus = matrix->counts.gpus.value();
    if (const auto shown = shows_nvswitch(*matrix)) clues.nvswitch = shown;
  }
  UsualMachine machine{.topology = nearest_preset(clues, where).value(), .wired_as_shown = matrix != nullptr};
  if (matrix != nullptr && is_on_cards(machine.topology)) take_wiring(*matrix, machine.topology);
  if (matrix == nullptr && linked == true && gpus == 2 && is_on_cards(machine.topology))
    bridge_pair(gpu, machine.topology);

  Warnings unwanted;
  const Cluster usual = read_cluster(machine.topology, unwanted);
  machine.name = usual.name;
  machine.nodes_per_domain = usual.nodes_per_domain;
  const auto set = [&](std::string_view key, std::string_view text) {
    machine.topology.set(key, {Value::Kind::scalar, where, std::string(text)});
  };
  // Sockets in the log are a suspect, and never what is expected of a machine that has better.
  if (log.network && log.network != NetworkKind::tcp) set("network.kind", name_of(*log.network));
  if (log.aws_plugin && log.network == NetworkKind::efa)
    set("network.plugin_version", to_string(*log.aws_plugin));
  if (!log.network || !uses_verbs(*log.network)) return machine;
  for (const LoggedNic& nic : log.nics) machine.logged_speed = std::max(machine.logged_speed, nic.speed);
  if (machine.logged_speed) set("network.speed", to_bit_string(*machine.logged_speed));
  const auto nics = nics_by_design(run, usual.gpus_per_node());
  if (nics && *nics * usual.nodes_per_machine != std::ssize(usual.machine.all<Port>())) {
    machine.logged_nics = nics;
    set("network.nics_per_node", std::to_string(*nics));
  }
  return machine;
}

std::string gpu_of(const logs::TestRun& run) {
  if (!run.gpus.empty()) return run.gpus.front();
  if (Sketch sketch; recognise_instance(run.log.instance, sketch)) return sketch.gpu;
  return run.wiring ? run.wiring->product : "";
}

std::vector<UnlinkedGpu> find_unlinked_gpus(const logs::TestRun& run) {
  std::vector<UnlinkedGpu> unlinked;
  if (!run.wiring) return unlinked;
  const std::optional<Value> board = nearest_preset({gpu_of(run)}, {});
  for (const Sketch& matrix : run.wiring->hosts) {
    if (!matrix.states_nvlinks) continue;
    const std::vector<int> widest = widest_links(matrix);
    const int usual = std::ranges::max(widest);
    const bool switched = shows_nvswitch(matrix) == true;
    // Bridges join some cards and not others. Without the GPU's name, only a switch shows that these are no
    // cards.
    const bool many_peers =
        std::ssize(matrix.blueprint.nvlinks) >= std::ssize(widest) - 1 && widest.size() > 2;
    if (board ? is_on_cards(*board) : !(switched && many_peers)) continue;
    // NCCL's tree has only the job's GPUs, and not all those of a mesh are neighbours.
    if (matrix.origin == Sketch::Origin::log && !switched) continue;
    const Host& host = matrix.blueprint.hosts.front();
    for (const PartId id : host.all<Gpu>()) {
      const int index = std::get<Gpu>(host.parts[id].what).index;
      if (widest.at(index) == 0 || (switched && widest.at(index) < usual))
        unlinked.push_back({host.parts[id].where, index, widest.at(index), usual});
    }
  }
  return unlinked;
}

}  // namespace collsim::check
