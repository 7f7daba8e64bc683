#include "model/topology/nccl_xml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/topology/nccl_xml_parts.hpp"

namespace collsim {
namespace {

using namespace nccl_xml;

constexpr std::string_view how_to_dump =
    "run any NCCL program on the machine with NCCL_TOPO_DUMP_FILE=topo.xml and use that file";

const XmlElement* find_descendant(const XmlElement& element, std::string_view name) {
  for (const XmlElement& child : element.children) {
    if (const XmlElement* found = child.name == name ? &child : find_descendant(child, name)) return found;
  }
  return nullptr;
}

void check_is_full_dump(const XmlElement& system) {
  const auto refuse = [](const XmlElement& element, std::string_view what) {
    return InputError(element.where(), fmt::format("{}; {}", what, how_to_dump));
  };
  if (system.name == "graphs") throw refuse(system, "this is NCCL's graph dump, which holds no hardware");
  if (system.name == "topology") throw refuse(system, "this is hwloc's XML, which collsim does not read");
  if (system.name != "system") throw refuse(system, "expected <system>, the root of NCCL's topology XML");
  const XmlElement* gpu = find_descendant(system, "gpu");
  if (gpu == nullptr) {
    throw refuse(system,
                 "there is no <gpu> element: this is a hint file for NCCL_TOPO_FILE, which lacks the GPU "
                 "model, the NVLinks and the NIC speeds");
  }
  if (gpu->attributes.find("gcn") != nullptr || find_descendant(system, "xgmi") != nullptr) {
    throw InputError(gpu->where(),
                     "this is an AMD GPU in RCCL's topology; collsim models NCCL on NVIDIA GPUs only");
  }
}

std::string bus_id(const XmlElement& element, std::string_view attribute) {
  return lower_case(element.text(attribute));
}

class Importer {
 public:
  explicit Importer(Warnings& warnings) : warnings_(warnings) {}

  Blueprint run(const XmlElement& system) && {
    for (const std::vector<const XmlElement*>& cpus : group_by_host(system)) add_host(cpus);
    if (gpus_.empty()) throw InputError(system.where(), "no <gpu> with a rank sits in a <pci> under a <cpu>");
    number_ranks();
    for (const FoundGpu& gpu : gpus_) add_nvlinks(gpu);
    for (const auto& [ends, count] : nvlinks_) {
      if (count > 0) blueprint_.nvlinks.push_back({ends.first, ends.second, count});
    }
    for (const FoundGpu& gpu : gpus_) clamp_nvlinks(gpu);
    return std::move(blueprint_);
  }

 private:
  struct FoundGpu {
    std::size_t host;
    PartId id;
    std::string bus;
    const XmlElement* element;
  };

  static std::vector<std::vector<const XmlElement*>> group_by_host(const XmlElement& system) {
    std::vector<std::vector<const XmlElement*>> hosts;
    std::map<std::string, std::size_t> numbers;
    for (const XmlElement& cpu : system.children) {
      if (cpu.name != "cpu") continue;
      const std::size_t number = numbers.emplace(cpu.text("host_hash"), numbers.size()).first->second;
      hosts.resize(numbers.size());
      hosts[number].push_back(&cpu);
    }
    if (std::ssize(hosts) > Blueprint::most_hosts) {
      throw InputError(system.where(),
                       fmt::format("the file is past the limit of {} hosts", Blueprint::most_hosts));
    }
    return hosts;
  }

  Host& host() { return blueprint_.hosts.back(); }
  Part& part_of(const FoundGpu& gpu) { return blueprint_.hosts[gpu.host].parts[gpu.id]; }
  Gpu& gpu_of(const FoundGpu& gpu) { return std::get<Gpu>(part_of(gpu).what); }

  void add_host(const std::vector<const XmlElement*>& cpus) {
    blueprint_.hosts.emplace_back();
    seen_ = {};
    // A dump leaves out the NUMA nodes that hold no GPU or NIC.
    int numa_nodes = 1;
    for (const XmlElement* cpu : cpus)
      numa_nodes = std::max(numa_nodes, cpu->number("numaid", 0, -1, largest_number) + 1);
    for (const XmlElement* cpu : cpus) add_children(*cpu, host().add(read_cpu(*cpu, numa_nodes)), false);
    for (const auto& [from, target] : seen_.side_links) {
      const auto to = seen_.switches.find(target);
      if (to != seen_.switches.end() && to->second != from) host().side_links.emplace_back(from, to->second);
    }
  }

  void add_children(const XmlElement& element, PartId id, bool may_merge) {
    for (const XmlElement& child : element.children) {
      if (child.name == "pcilink") {
        if (element.name == "pci") seen_.side_links.emplace_back(id, bus_id(child, "target"));
      } else if (child.name == "nic") {
        add_nic(child, element, id);
      } else if (child.name == "pci" && may_merge && are_one_switch(element, child)) {
        seen_.switches[bus_id(child, "busid")] = id;
        add_children(child, id, false);
      } else if (child.name == "pci") {
        add_pci(child, id);
      }
    }
  }

  void add_pci(const XmlElement& pci, PartId parent) {
    if (const XmlElement* gpu = pci.child("gpu")) {
      add_gpu(*gpu, pci, parent);
    } else if (pci.child("pci") != nullptr) {
      const PartId id = host().add({PcieSwitch{}, parent, read_pcie_link(pci, warnings_), pci.where()});
      seen_.switches[bus_id(pci, "busid")] = id;
      add_children(pci, id, true);
    } else if (const XmlElement* nic = pci.child("nic")) {
      add_nic(*nic, pci, parent);
    } else if (pci.text("class").starts_with("0x03") || pci.text("class").starts_with("0x02")) {
      warnings_.add(pci.where(), "this GPU or NIC has no <gpu> or <nic> element, and is left out");
    }
  }

  void add_gpu(const XmlElement& element, const XmlElement& pci, PartId parent) {
    Gpu gpu{.compute_capability = element.attributes.at("sm").as_int(30, 999),
            .index = element.attributes.at("dev").as_int(0, largest_number),
            .gdr = element.number("gdr", 0, 0, 1) == 1};
    if (element.text("rank").empty()) {
      warnings_.add(element.where(), "this GPU has no rank, so it is left out, as NCCL leaves it out");
      return;
    }
    gpu.rank = element.number("rank", 0, 0, largest_number);
    if (const GpuModel* model = identify_gpu(pci, gpu.compute_capability)) {
      gpu.model = model->name;
      blueprint_.geforce = blueprint_.geforce || model->geforce;
    } else if (!gpu.gdr && pci.text("class") == "0x030000") {
      blueprint_.geforce = true;
      warnings_.add(
          Location{pci.where().file},
          "display GPUs with no GPUDirect RDMA are taken as GeForce cards, for which p2p defaults to false");
    }
    Part part{gpu, parent, read_pcie_link(pci, warnings_), element.where()};
    if (const XmlElement* c2c = element.child("c2c")) {
      const double megabytes =
          c2c->attributes.at("bw").as_number(1, 1e6) * c2c->attributes.at("count").as_int(1, 64);
      part.c2c = Rate::from_bytes_per_second(megabytes * 1e6);
    }
    gpus_.push_back(
        {blueprint_.hosts.size() - 1, host().add(std::move(part)), bus_id(pci, "busid"), &element});
  }

  void add_nic(const XmlElement& nic, const XmlElement& holder, PartId parent) {
    std::optional<PartId> card;
    for (const XmlElement& net : nic.children) {
      if (net.name != "net" || net.text("dev").empty() || net.number("net", 1, 0, 1) == 0) continue;
      if (!card) card = find_or_add_card(holder, parent);
      Part port = read_net(net, *card);
      if (!port.name.empty() && !seen_.port_names.insert(port.name).second) {
        port.name +=
            fmt::format("@cpu{}", std::get<Cpu>(host().parts[host().numa_node_of(parent)].what).numa_id);
      }
      if (port.uplink.rate > fastest_port_) {
        fastest_port_ = port.uplink.rate;
        const NetworkKind kind = guess_network_kind(net);
        const bool sharp = kind == NetworkKind::infiniband && net.number("coll", 0, 0, 1) == 1;
        blueprint_.network = {kind, read_nic_vendor(holder), sharp};
      }
      host().add(std::move(port));
    }
  }

  /// The PCI functions of one card share its link.
  PartId find_or_add_card(const XmlElement& holder, PartId parent) {
    if (holder.name == "cpu") return host().add({Nic{}, parent, Wire{}, holder.where()});
    const std::string bus = bus_id(holder, "busid");
    const std::pair key(parent, bus.substr(0, bus.find('.')));
    if (!bus.empty() && seen_.cards.contains(key)) return seen_.cards.at(key);
    return seen_.cards[key] = host().add({Nic{}, parent, read_pcie_link(holder, warnings_), holder.where()});
  }

  /// A dump from a larger job has gaps between its ranks.
  void number_ranks() {
    const auto rank_of = [&](const FoundGpu& gpu) { return gpu_of(gpu).rank; };
    std::ranges::stable_sort(gpus_, {}, rank_of);
    if (const auto twin = std::ranges::adjacent_find(gpus_, {}, rank_of); twin != gpus_.end()) {
      throw InputError(std::next(twin)->element->where(),
                       fmt::format("two GPUs have the rank {}; give each its own", rank_of(*twin)));
    }
    for (int rank = 0; rank < std::ssize(gpus_); ++rank) gpu_of(gpus_[rank]).rank = rank;
  }

  void add_nvlinks(const FoundGpu& gpu) {
    const int rank = gpu_of(gpu).rank;
    std::map<int, int> to_peers;
    for (const XmlElement& link : gpu.element->children) {
      if (link.name != "nvlink") continue;
      const int count = link.attributes.at("count").as_int(0, 1024);
      const std::string& far_end = link.attributes.at("tclass").as_text();
      if (far_end.starts_with("0x068001")) {
        const Rate rate = nvlink_generation(gpu_of(gpu).compute_capability).rate * count;
        if (count > 0) part_of(gpu).c2c = part_of(gpu).c2c.value_or(Rate()) + rate;
        warnings_.add(Location{link.where().file},
                      "NVLinks between a GPU and its CPU are modelled as a C2C link");
      } else if (!far_end.starts_with("0x03")) {
        nvlinks_[{rank, std::nullopt}] += count;
      } else if (const auto peer = find_peer(gpu, link)) {
        to_peers[*peer] += count;
      }
    }
    for (const auto& [peer, count] : to_peers) {
      int& agreed = nvlinks_.try_emplace({std::min(rank, peer), std::max(rank, peer)}, count).first->second;
      if (agreed == count) continue;
      warnings_.add(gpu.element->where(),
                    fmt::format("ranks {} and {} state {} and {} NVLinks to each other; the fewer are used",
                                peer, rank, agreed, count));
      agreed = std::min(agreed, count);
    }
  }

  /// None for a GPU that was not in the job, and so is not in the dump.
  std::optional<int> find_peer(const FoundGpu& gpu, const XmlElement& link) {
    const std::string target = bus_id(link, "target");
    if (target == gpu.bus) {
      throw InputError(link.where(),
                       fmt::format("this NVLink targets its own GPU, so the file lacks the peer; set "
                                   "target to the peer's busid, or {}",
                                   how_to_dump));
    }
    for (const FoundGpu& peer : gpus_) {
      if (peer.host == gpu.host && peer.bus == target) return gpu_of(peer).rank;
    }
    return std::nullopt;
  }

  void clamp_nvlinks(const FoundGpu& found) {
    const Gpu& gpu = gpu_of(found);
    const int stated = blueprint_.nvlinks_of(gpu.rank);
    const int most = nvlink_generation(gpu.compute_capability).most_links;
    if (stated <= most) return;
    warnings_.add(
        Location{found.element->where().file},
        fmt::format("the file gives {} NVLinks to a GPU of compute capability {}, which has at most {}; the "
                    "rest are left out",
                    stated, gpu.compute_capability, most));
    for (NvLinks& links : blueprint_.nvlinks) {
      if (links.rank == gpu.rank || links.peer == gpu.rank) links.count = links.count * most / stated;
    }
    std::erase_if(blueprint_.nvlinks, [](const NvLinks& links) { return links.count == 0; });
  }

  struct SeenOnHost {
    std::map<std::string, PartId> switches;                  // by bus id
    std::map<std::pair<PartId, std::string>, PartId> cards;  // by parent, and bus id without the function
    std::vector<std::pair<PartId, std::string>> side_links;
    std::set<std::string> port_names;
  };

  Warnings& warnings_;
  Blueprint blueprint_;
  SeenOnHost seen_;
  std::vector<FoundGpu> gpus_;
  std::map<std::pair<int, std::optional<int>>, int> nvlinks_;
  Rate fastest_port_;
};

}  // namespace

Blueprint read_nccl_xml(const XmlElement& system, Warnings& warnings) {
  check_is_full_dump(system);
  return Importer(warnings).run(system);
}

}  // namespace collsim
