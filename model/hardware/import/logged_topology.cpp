// The machine that an NCCL log describes.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "model/base/integer_text.hpp"
#include "model/base/spelling.hpp"
#include "model/base/unit_text.hpp"
#include "model/hardware/import/debug_log.hpp"
#include "model/hardware/import/importers.hpp"
#include "model/hardware/import/nearest_preset.hpp"
#include "model/hardware/import/nvlink_health.hpp"

namespace collsim::inline hardware {
namespace {

constexpr int gpus_of_tray = 4;

/// What NCCL reckons for one NVLink, and the GPU that this gives away.
struct NvLinkRate {
  double gigabytes;
  std::string_view gpu;
};
constexpr auto nvlink_rates = std::to_array<NvLinkRate>(
    {{20.6, "h100"}, {40.1, "b200"}, {20, ""}, {22, ""}, {21, ""}, {18, "p100"}, {12, "a40"}});

/// NCCL reckons 12 GB/s for gen3 x16, and twice that for each later generation.
Wire pcie_link(Rate reckoned) {
  const double times_gen3 = reckoned.gigabytes() / 12;
  if (times_gen3 > 100) return {};  // a virtual interface
  const int generation =
      std::clamp(3 + static_cast<int>(std::ceil(std::log2(times_gen3))), 3, newest_pcie_generation);
  return Wire::pcie(generation,
                    std::max(1, static_cast<int>(std::lround(16 * times_gen3 / (1 << (generation - 3))))));
}

/// The number in hexadecimal that ends an id such as "0-1f".
std::optional<int> parse_id(std::string_view id) {
  const std::optional<int> number = parse_integer(split(id, '-').back(), 16);
  return number < 4096 ? number : std::nullopt;
}

/// From NCCL's "architecture/vendor/model". Empty if that does not tell.
std::string cpu_model(std::string_view detail, int pcie_generation) {
  if (detail.starts_with("2/")) return "power9";
  if (detail.starts_with("3/")) return "grace";
  if (detail.starts_with("1/2/")) return pcie_generation >= 5 ? "genoa" : "milan";
  if (detail.starts_with("1/3/")) return "kh-40000";
  if (detail == "1/1/1") return "broadwell";
  if (detail == "1/1/4") return "emerald-rapids";
  if (detail == "1/1/3" || (detail == "1/1/2" && pcie_generation >= 5)) return "sapphire-rapids";
  return detail != "1/1/2" ? "" : pcie_generation == 4 ? "ice-lake" : "skylake";
}

/// Reads the tree that NCCL prints with NCCL_DEBUG_SUBSYS=GRAPH.
class TreeReader {
 public:
  TreeReader(const DebugLog& log, const Location& where) : log_(log), where_(where) {}

  /// Returns false if the tree is missing or damaged.
  bool read() {
    for (const LoggedDevice& device : log_.plan.system) {
      if (!add(device)) return false;
    }
    const bool all_gpus =
        !gpus_.empty() && std::ssize(gpus_) == log_.gpus_per_node.value_or(std::ssize(gpus_));
    return all_gpus && host_.all<Gpu>().size() == gpus_.size() && number_gpus() && add_nvlinks();
  }

  /// Returns the GPU that the NVLinks suggest.
  std::string move_into(Sketch& sketch) {
    name_ports();
    sketch.cpu = cpu_model(cpu_detail_, host_.parts[gpus_.begin()->second].uplink.generation);
    sketch.counts.gpus = sketch.gpus = static_cast<int>(gpus_.size());
    sketch.counts.numa_nodes = static_cast<int>(host_.all<Cpu>().size());
    sketch.states_nvlinks = true;
    if (!log_.network && has_verbs_port_)
      sketch.guess_network(NetworkKind::infiniband, "as its ports are those of RDMA devices");
    sketch.blueprint.hosts.push_back(std::move(host_));
    sketch.blueprint.nvlinks = std::move(nvlinks_);
    std::set<int> totals;
    for (int rank = 0; rank < sketch.gpus; ++rank) totals.insert(sketch.blueprint.nvlinks_of(rank));
    if (totals.size() == 1) sketch.counts.nvlinks_per_gpu = *totals.begin();
    return gpu_.empty() ? usual_gpu(nvlinks_when_healthy(sketch.blueprint)) : gpu_;
  }

 private:
  bool add(const LoggedDevice& device) {
    if (device.link.empty()) {
      const int id = parse_id(device.id).value_or(-1);
      cpu_detail_ = device.detail;
      path_ = {{-1, host_.add({.what = Cpu{.numa_id = id}, .where = where_})}};
      return true;
    }
    if (path_.empty()) return false;
    while (path_.back().first >= device.indent) path_.pop_back();
    const PartId parent = path_.back().second;
    const Part& above = host_.parts[parent];
    if (device.link == "NVL" && above.is<Gpu>()) links_.emplace_back(parent, &device);
    if (device.link == "NET") return above.is<Nic>() && add_port(device, parent);
    if (device.link != "PCI") return true;
    if (!above.is<Cpu>() && !above.is<PcieSwitch>()) return false;
    Part part{PcieSwitch{}, parent, pcie_link(device.rate), where_};
    if (part.uplink.kind != LinkKind::pcie && (device.kind != "NIC" || !above.is<Cpu>())) return false;
    if (device.kind == "NIC") part.what = Nic{};
    if (device.kind == "GPU") part.what = Gpu{.rank = parse_count(device.detail).value_or(-1)};
    path_.emplace_back(device.indent, host_.add(std::move(part)));
    return device.kind != "GPU" || gpus_.emplace(device.id, path_.back().second).second;
  }

  bool add_port(const LoggedDevice& device, PartId card) {
    const auto index = parse_id(device.id);
    if (!index) return false;
    if (!ports_.emplace(*index, card).second) return true;  // NCCL may list an interface many times
    // The detail ends with the port's number, which is 0 for a socket, and the rate to more digits.
    const std::vector<std::string_view> fields = split(device.detail, '/');
    const auto exact = parse_number(fields.back());
    has_verbs_port_ = has_verbs_port_ || (fields.size() > 1 && parse_count(fields.end()[-2]) > 0);
    const bool agrees = exact && std::abs(*exact - device.rate.gigabytes()) < 0.1 && *exact > 0.01;
    host_.add({Port{.index = *index},
               card,
               {LinkKind::port, agrees ? Rate::from_gigabytes(*exact) : device.rate},
               where_});
    return true;
  }

  /// NCCL numbers its ports in the order of its list, though not always from 0.
  void name_ports() {
    if (ports_.size() != log_.nics.size()) return;
    for (const PartId id : host_.all<Port>()) {
      Part& port = host_.parts[id];
      port.name = log_.nics[std::distance(ports_.begin(), ports_.find(port.as<Port>().index))].name;
    }
  }

  Gpu& gpu_at(PartId id) { return host_.parts[id].as<Gpu>(); }

  bool number_gpus() {
    std::map<int, PartId> by_rank;
    for (const auto& [name, id] : gpus_) by_rank.emplace(gpu_at(id).rank, id);
    int next = 0;
    for (const auto& [rank, id] : by_rank) gpu_at(id).index = gpu_at(id).rank = next++;
    return by_rank.size() == gpus_.size() && by_rank.begin()->first >= 0;
  }

  bool add_nvlinks() {
    for (const auto& [from, device] : links_) {
      const double gigabytes = device->rate.gigabytes();
      const auto* rate = std::ranges::find_if(nvlink_rates, [&](const NvLinkRate& one) {
        return gigabytes > 1 && std::abs(std::remainder(gigabytes, one.gigabytes)) < 0.06;
      });
      if (rate == nvlink_rates.end() || gigabytes > 36 * rate->gigabytes) return false;
      gpu_ = rate->gpu;
      NvLinks links{gpu_at(from).rank, {}, static_cast<int>(std::lround(gigabytes / rate->gigabytes))};
      if (device->kind == "GPU" && gpus_.contains(device->id)) links.peer = gpu_at(gpus_.at(device->id)).rank;
      if (device->kind == "NVS" || links.peer > links.rank) nvlinks_.push_back(links);
    }
    return true;
  }

  const DebugLog& log_;
  Location where_;
  Host host_;
  std::vector<std::pair<int, PartId>> path_;  // from the CPU to the last device, with their indents
  std::map<std::string, PartId> gpus_;        // by id
  std::map<int, PartId> ports_;               // the card of each index
  std::vector<std::pair<PartId, const LoggedDevice*>> links_;
  std::vector<NvLinks> nvlinks_;
  bool has_verbs_port_ = false;
  std::string cpu_detail_;
  std::string gpu_;
};

void read_scale(const DebugLog& log, Sketch& sketch) {
  if (log.multi_node_nvlink && log.gpus_per_node) {
    sketch.gpus = std::min(sketch.counts.gpus.value_or(gpus_of_tray), *log.gpus_per_node);
    sketch.set_key("nodes_per_domain", std::to_string(*log.gpus_per_node / sketch.gpus));
    if (!sketch.counts.gpus)
      sketch.assumed.push_back({"gpus", std::to_string(sketch.gpus), "as on a tray of an NVLink domain"});
  } else if (log.gpus_per_node) {
    sketch.gpus = *log.gpus_per_node;
    sketch.counts.gpus = sketch.counts.gpus.value_or(sketch.gpus);
  } else if (log.nodes) {
    throw InputError(sketch.where,
                     fmt::format("the log has {} ranks on {} nodes, so the nodes differ; describe them "
                                 "with topology.node_types",
                                 log.ranks.value(), *log.nodes));
  } else if (!sketch.counts.gpus) {
    while (log.ranks.value_or(sketch.gpus) % sketch.gpus != 0) --sketch.gpus;
    sketch.assumed.push_back(
        {"gpus", std::to_string(sketch.gpus), "as the log does not show every rank's host"});
  }
  const std::string nodes = std::to_string(std::max(1, log.ranks.value_or(0) / sketch.gpus));
  sketch.set_key("nodes", nodes);
  if (!log.ranks || !sketch.counts.gpus)
    sketch.assumed.push_back(
        {"nodes", nodes,
         log.ranks ? fmt::format("for {} ranks", *log.ranks) : "as the log does not count the ranks"});
}

void read_logged_gpu(const DebugLog& log, const std::string& of_tree, Sketch& sketch) {
  const std::string lack = log.gpu.empty() ? "the log names no GPU" : quote(log.gpu) + " is not a known GPU";
  if (log.gpu.find("AMD") != std::string::npos) throw InputError(sketch.where, std::string(only_nvidia));
  if (recognise_gpu(log.gpu) != nullptr) {
    sketch.gpu = log.gpu;
    sketch.withdraw("gpu");
  } else if (recognise_instance(log.instance, sketch) || !sketch.gpu.empty()) {
    return;
  } else if (!of_tree.empty()) {
    sketch.guess_gpu(of_tree, fmt::format("as {}, and this is a common one with such links", lack));
  } else if (log.multi_node_nvlink) {
    sketch.guess_gpu("gb200", fmt::format("as {}, and NVLink joins its hosts", lack));
  } else {
    const int minor = log.version.value_or(Version{2, 99}).minor;
    const bool has_no_nvlink = log.hops.shm > 0 && log.nvls != true;
    sketch.guess_gpu(has_no_nvlink ? usual_gpu(0)
                     : minor < 8   ? "v100"
                     : minor < 17  ? "a100"
                                   : "h100",
                     fmt::format("as {}, and this was a common one for its NCCL", lack));
  }
}

void read_network(const DebugLog& log, Sketch& sketch) {
  if (log.network) {
    sketch.network = log.network;
    sketch.withdraw("network.kind");
  }
  sketch.platform = log.platform();
  if (log.network == NetworkKind::efa) sketch.plugin_version = log.aws_plugin;
  if (log.gdr == true || !log.env.contains("NCCL_NET_GDR_LEVEL")) sketch.gdr = log.gdr;
  for (const LoggedNic& nic : log.nics)
    sketch.ports.push_back(
        {Port{}, {}, {LinkKind::port, nic.speed.value_or(Rate())}, sketch.where, nic.name});
  if (!log.nics.empty()) sketch.counts.nics = static_cast<int>(log.nics.size());
}

}  // namespace

std::optional<Sketch> read_logged_topology(std::span<const LogLine> lines, const std::string& file) {
  const DebugLog log = read_debug_log(lines);
  if (log.messages == 0 && log.gpu.empty()) return std::nullopt;
  Sketch sketch{.where = {file}, .origin = Sketch::Origin::log};
  if (!log.ranks && log.plan.system.empty() && log.gpu.empty() && !log.network) {
    if (auto matrix = read_nvidia_smi_matrix(lines, file)) return matrix;
    throw InputError(sketch.where,
                     "this NCCL log shows no ranks, GPUs or network; keep all of it from the start of "
                     "a run with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,ENV,GRAPH,NET");
  }
  std::string gpu_of_tree;
  // The tree of an NVLink domain is that of many hosts.
  if (TreeReader tree(log, sketch.where); !log.multi_node_nvlink && tree.read()) {
    gpu_of_tree = tree.move_into(sketch);
  } else {
    take_pasted_matrix(lines, log, sketch);
  }
  read_scale(log, sketch);
  read_network(log, sketch);
  read_logged_gpu(log, gpu_of_tree, sketch);
  if (log.nvls && (*log.nvls || log.nodes > 1)) sketch.nvswitch = log.nvls;
  // What a setting has turned off says nothing of the hardware.
  const bool turned_off = log.env.contains("NCCL_P2P_DISABLE") || log.env.contains("NCCL_P2P_LEVEL");
  if (log.hops.p2p > 0 || (log.hops.shm > 0 && !turned_off))
    sketch.set_key("p2p", log.hops.p2p > 0 ? "true" : "false");
  return sketch;
}

}  // namespace collsim::inline hardware
