#include "model/hardware/import/nccl_xml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "model/hardware/import/importers.hpp"
#include "model/hardware/import/nearest_preset.hpp"
#include "model/hardware/nic_placement.hpp"

namespace collsim::inline hardware {
namespace {

using namespace nccl_xml;

constexpr std::string_view how_to_dump =
    "run any NCCL program on the machine with NCCL_TOPO_DUMP_FILE=topo.xml and use that file";

template <class Test>
bool has_descendant(const XmlElement& element, Test test) {
  return std::ranges::any_of(
      element.children, [&](const XmlElement& child) { return test(child) || has_descendant(child, test); });
}

[[noreturn]] void refuse(const XmlElement& element, std::string_view what) {
  throw InputError(element.where(), fmt::format("{}; {}", what, how_to_dump));
}

/// A hint file whose devices have no class serves only if its comments say what it is for.
Sketch read_bare_hint(const XmlElement& system, std::string_view text) {
  Sketch sketch{.where = {system.where().file}};
  if (!recognise_instance(text, sketch))
    refuse(system, "no <pci> has the class of a GPU, so this hint file does not say what its devices are");
  sketch.counts.numa_nodes = static_cast<int>(std::ranges::count(system.children, "cpu", &XmlElement::name));
  return sketch;
}

std::string bus_id(const XmlElement& element, std::string_view attribute) {
  return lower_case(element.text(attribute));
}

/// NCCL fills in whatever a hint's <gpu> leaves out, so only a dump's is sure to be whole.
bool is_dumped_gpu(const XmlElement& element) {
  return element.name == "gpu" && !element.text("dev").empty() && !element.text("sm").empty() &&
         !element.text("rank").empty();
}

class Importer {
 public:
  explicit Importer(const XmlElement& system)
      : system_(system),
        is_hint_(!has_descendant(system, is_dumped_gpu)),
        sketch_{.where = {system.where().file},
                .origin = is_hint_ ? Sketch::Origin::other : Sketch::Origin::dump} {}

  Sketch run(std::string_view text) && {
    for (const std::vector<const XmlElement*>& cpus : group_by_host(system_)) add_host(cpus);
    if (gpus_.empty())
      refuse(system_, is_hint_ ? "no <pci> under a <cpu> is a GPU"
                               : "no <gpu> with a rank sits in a <pci> under a <cpu>");
    number_ranks();
    count_devices();
    if (!sketch_.obstacle.empty()) return std::move(sketch_);
    const auto has_nvlinks = [](const FoundGpu& gpu) { return gpu.element->child("nvlink") != nullptr; };
    if (!is_hint_ || std::ranges::any_of(gpus_, has_nvlinks)) read_nvlinks(gpus_, sketch_);
    if (sketch_.counts.nics > left_out_nics_) nics_.state_network();
    if (is_hint_ && sketch_.gpu.empty() && !recognise_instance(text, sketch_)) guess_gpu();
    return std::move(sketch_);
  }

 private:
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
  Gpu& gpu_of(const FoundGpu& gpu) { return blueprint_.hosts[gpu.host].parts[gpu.id].as<Gpu>(); }

  void add_host(const std::vector<const XmlElement*>& cpus) {
    blueprint_.hosts.emplace_back();
    seen_ = {};
    // A dump leaves out the NUMA nodes that hold no GPU or NIC.
    int numa_nodes = 1;
    for (const XmlElement* cpu : cpus)
      numa_nodes = std::max(numa_nodes, cpu->number("numaid", 0, -1, largest_attribute) + 1);
    sketch_.cores = read_physical_cores(*cpus.front());
    for (const XmlElement* cpu : cpus)
      add_children(*cpu, host().add(read_cpu(*cpu, numa_nodes, sketch_.cores)), false);
    nics_.finish_host();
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
        nics_.add(child, element, id);
      } else if (child.name == "pci" && may_merge && are_one_switch(element, child)) {
        seen_.switches[bus_id(child, "busid")] = id;
        add_children(child, id, false);
      } else if (child.name == "pci") {
        add_pci(child, id);
      }
    }
  }

  void add_pci(const XmlElement& pci, PartId parent) {
    const XmlElement* gpu = pci.child("gpu");
    const std::string kind = pci.text("class").substr(0, 4);
    const bool is_bare = pci.child("pci") == nullptr && pci.child("nic") == nullptr;
    if (is_hint_ && (gpu != nullptr || (is_bare && kind == "0x03"))) {
      add_hinted_gpu(pci, parent);
    } else if (gpu != nullptr) {
      add_gpu(*gpu, pci, parent);
    } else if (pci.child("pci") != nullptr) {
      const PartId id = host().add({PcieSwitch{}, parent, read_pcie_link(pci), pci.where()});
      seen_.switches[bus_id(pci, "busid")] = id;
      add_children(pci, id, true);
    } else if (const XmlElement* nic = pci.child("nic")) {
      nics_.add(*nic, pci, parent);
    } else if (kind == "0x02" && is_hint_) {
      nics_.add(pci, pci, parent);
    } else if (kind == "0x03" || kind == "0x02") {
      ++(kind == "0x03" ? left_out_gpus_ : left_out_nics_);
      warnings_.add(pci.where(), "this GPU or NIC has no <gpu> or <nic> element, and is left out");
    }
  }

  void identify(const XmlElement& pci, const GpuModel& model, Gpu& gpu) {
    gpu.model = model.name;
    gpu.compute_capability = model.compute_capability;
    blueprint_.geforce = blueprint_.geforce || model.geforce;
    sketch_.gpu = gpu.model + (is_pcie_card(pci) ? " PCIe" : "");
  }

  void add_hinted_gpu(const XmlElement& pci, PartId parent) {
    if (is_amd_gpu(pci)) throw InputError(pci.where(), std::string(only_nvidia));
    const XmlElement& element = pci.child("gpu") != nullptr ? *pci.child("gpu") : pci;
    Gpu gpu{.compute_capability = element.number("sm", 0, 30, 999),
            .index = element.number("dev", largest_attribute, 0, largest_attribute),
            .rank = element.number("rank", largest_attribute, -1, largest_attribute)};
    const GpuModel* model =
        identify_gpu(pci, gpu.compute_capability > 0 ? std::optional(gpu.compute_capability) : std::nullopt);
    if (model != nullptr) identify(pci, *model, gpu);
    gpu.gdr = element.number("gdr", blueprint_.geforce ? 0 : 1, 0, 1) == 1;
    const PartId id = host().add({gpu, parent, read_pcie_link(pci), pci.where()});
    gpus_.push_back({blueprint_.hosts.size() - 1, id, bus_id(pci, "busid"), &element});
  }

  void add_gpu(const XmlElement& element, const XmlElement& pci, PartId parent) {
    if (element.text("rank").empty()) {
      ++left_out_gpus_;
      warnings_.add(element.where(), "this GPU has no rank, so it is left out, as NCCL leaves it out");
      return;
    }
    Gpu gpu{.compute_capability = element.attributes.at("sm").as_int(30, 999),
            .index = element.attributes.at("dev").as_int(0, largest_attribute),
            .rank = element.number("rank", 0, 0, largest_attribute),
            .gdr = element.number("gdr", 0, 0, 1) == 1};
    if (is_amd_gpu(pci)) {
      gpu.model = "AMD " + element.text("gcn");
      sketch_.obstacle = sketch_.where.describe(std::string(only_nvidia));
    } else if (const GpuModel* model = identify_gpu(pci, gpu.compute_capability)) {
      identify(pci, *model, gpu);
    } else if (!gpu.gdr && pci.text("class") == "0x030000") {
      blueprint_.geforce = true;
      warnings_.add(
          Location{pci.where().file},
          "display GPUs with no GPUDirect RDMA are taken as GeForce cards, for which p2p defaults to false");
    }
    Part part{gpu, parent, read_pcie_link(pci), element.where()};
    if (const XmlElement* c2c = element.child("c2c")) {
      const double megabytes =
          c2c->attributes.at("bw").as_number(1, 1e6) * c2c->attributes.at("count").as_int(1, 64);
      part.c2c = Rate::from_bytes_per_second(megabytes * 1e6);
    }
    gpus_.push_back(
        {blueprint_.hosts.size() - 1, host().add(std::move(part)), bus_id(pci, "busid"), &element});
  }

  /// A dump from a larger job has gaps between its ranks. Where a hint has no numbers, CUDA goes by bus id.
  void number_ranks() {
    if (is_hint_) {
      std::ranges::stable_sort(gpus_, {}, [&](const FoundGpu& gpu) {
        return std::tuple(gpu.host, gpu_of(gpu).rank, gpu_of(gpu).index, gpu.bus);
      });
      for (int rank = 0; rank < std::ssize(gpus_); ++rank)
        gpu_of(gpus_[rank]).index = gpu_of(gpus_[rank]).rank = rank;
    }
    const auto rank_of = [&](const FoundGpu& gpu) { return gpu_of(gpu).rank; };
    std::ranges::stable_sort(gpus_, {}, rank_of);
    if (const auto twin = std::ranges::adjacent_find(gpus_, {}, rank_of); twin != gpus_.end()) {
      throw InputError(std::next(twin)->element->where(),
                       fmt::format("two GPUs have the rank {}; give each its own", rank_of(*twin)));
    }
    for (int rank = 0; rank < std::ssize(gpus_); ++rank) gpu_of(gpus_[rank]).rank = rank;
  }

  void count_devices() {
    int nics = 0;
    for (const Host& one : blueprint_.hosts) nics += count_ports(one);
    const auto numa_nodes = static_cast<int>(blueprint_.parts<Cpu>().size());
    sketch_.counts = {static_cast<int>(gpus_.size()) + left_out_gpus_, nics + left_out_nics_, numa_nodes};
  }

  /// The GPU of a hint file that has no device ids.
  void guess_gpu() {
    const auto model = std::ranges::find(gpu_models(), gpu_of(gpus_.front()).compute_capability,
                                         &GpuModel::compute_capability);
    if (model != gpu_models().end())
      return sketch_.guess_gpu(std::string(model->name), "as the file gives only its compute capability");
    int generation = blueprint_.hosts.front().parts[gpus_.front().id].uplink.generation;
    const Cpu& cpu = host().parts.front().as<Cpu>();
    // Up to Skylake, whatever a hint file claims.
    if (cpu.vendor == CpuVendor::intel && cpu.family == 6 && cpu.model <= 85) generation = 3;
    sketch_.guess_gpu(generation == 3   ? "v100"
                      : generation == 4 ? "a100"
                                        : "h100",
                      "as the file names no known GPU, and this is a common one beside such CPUs and links");
  }

  struct SeenOnHost {
    std::map<std::string, PartId> switches;  // by bus id
    std::vector<std::pair<PartId, std::string>> side_links;
  };

  const XmlElement& system_;
  bool is_hint_;
  Sketch sketch_;
  Blueprint& blueprint_ = sketch_.blueprint;
  Warnings& warnings_ = sketch_.warnings;
  NicReader nics_{sketch_, is_hint_};
  SeenOnHost seen_;
  std::vector<FoundGpu> gpus_;
  int left_out_gpus_ = 0;
  int left_out_nics_ = 0;
};

}  // namespace

Sketch read_nccl_xml(const XmlElement& system, std::string_view text) {
  if (system.name != "system") refuse(system, "expected <system>, the root of NCCL's topology XML");
  const auto says_what_it_is = [](const XmlElement& element) {
    return element.name == "gpu" || element.text("class").starts_with("0x03");
  };
  const auto is_pci = [](const XmlElement& element) { return element.name == "pci"; };
  if (has_descendant(system, is_pci) && !has_descendant(system, says_what_it_is))
    return read_bare_hint(system, text);
  return Importer(system).run(text);
}

}  // namespace collsim::inline hardware
