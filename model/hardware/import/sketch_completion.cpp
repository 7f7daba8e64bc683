#include <fmt/format.h>

#include <algorithm>

#include "model/base/unit_text.hpp"
#include "model/hardware/blueprint.hpp"
#include "model/hardware/import/nearest_preset.hpp"
#include "model/hardware/import/nvlink_health.hpp"
#include "model/hardware/import/sketch.hpp"
#include "model/hardware/network.hpp"
#include "model/hardware/nic_placement.hpp"
#include "model/hardware/source.hpp"
#include "model/hardware/wording.hpp"
#include "model/hardware/yaml_parts.hpp"

namespace collsim::inline hardware {
namespace {

using namespace yaml_parts;

template <class Kind>
const Part& first_of(const Blueprint& blueprint) {
  const Host& host = blueprint.hosts.front();
  return host.parts[host.all<Kind>().front()];
}

class Completer {
 public:
  Completer(const TopologySource& source, Warnings& warnings)
      : source_(source), sketch_(*source.sketch), keys_(source.keys), warnings_(warnings) {}

  CompletedSketch run() && {
    warnings_.add(sketch_.warnings);
    blueprint_ = sketch_.blueprint;
    assumed_ = sketch_.assumed;
    if (!sketch_.obstacle.empty()) return {std::move(blueprint_)};
    read_preset();
    if (blueprint_.hosts.empty()) {
      take_layout();
    } else {
      fill_gpus();
      fill_nvlinks();
      fill_pcie();
      fill_cpus();
    }
    fill_network();
    if (blueprint_.nvlinks.empty() && blueprint_.gpus().size() > 1 && !sketch_.keys.has("p2p"))
      assume("p2p", fmt::to_string(!blueprint_.geforce), "as is usual for such cards");
    std::erase_if(assumed_, [&](const TopologyAssumption& assumption) {
      return is_overridden(source_, assumption.key);
    });
    std::ranges::stable_sort(
        assumed_, {}, [](const TopologyAssumption& one) { return std::pair(one.key != "gpu", one.key); });
    return {std::move(blueprint_), std::move(costs_), std::move(assumed_)};
  }

 private:
  void assume(std::string key, std::string value, std::string reason, bool minor = false) {
    assumed_.push_back({std::move(key), std::move(value), std::move(reason), minor});
  }
  void assume_from_preset(std::string key, std::string value) {
    assume(std::move(key), std::move(value), "as in the preset " + preset_name_);
  }
  Value scalar(const auto& text) const { return {Value::Kind::scalar, sketch_.where, fmt::to_string(text)}; }

  int gpus_on_host() const {
    if (const Value* gpus = keys_.find("gpus")) return gpus->as_int(1, 64);
    const auto& hosts = sketch_.blueprint.hosts;
    return hosts.empty() ? sketch_.gpus : static_cast<int>(hosts.front().all<Gpu>().size());
  }

  /// The kind that will be in force, if the file or the source tells.
  std::optional<NetworkKind> final_network() const {
    std::optional<NetworkKind> kind = sketch_.network;
    for (const Value& change : source_.network_changes) {
      if (change.has("kind")) kind = read_network_kind(change, {});
    }
    return kind;
  }

  HostClues clues() const {
    HostClues clues{sketch_.gpu, std::clamp(gpus_on_host(), 1, 64), final_network(), sketch_.nvswitch,
                    sketch_.platform};
    if (recognise_gpu(clues.gpu) == nullptr) clues.gpu = usual_gpu(0);
    if (const Value* gpu = keys_.find("gpu"); gpu != nullptr && (gpu->is_scalar() || gpu->has("model")))
      clues.gpu = read_gpu(*gpu).gpu.model;
    if (!sketch_.states_nvlinks) return clues;
    const std::vector<NvLinks>& links = blueprint_.nvlinks;
    clues.nvswitch = std::ranges::any_of(links, [](const NvLinks& some) { return !some.peer; });
    if (!*clues.nvswitch && clues.gpus > 1 && has_bridges_at_most(blueprint_)) clues.gpu += " PCIe";
    return clues;
  }

  void read_preset() {
    if (const GpuModel* model = recognise_gpu(sketch_.gpu)) gpu_ = model->name;
    Value topology = nearest_preset(clues(), sketch_.where).value();
    if (const Value* like = keys_.find("like");
        like != nullptr && like->as_text() != topology.at("preset").as_text()) {
      // Its GPU is a better guess than the file's reader had.
      if (std::erase_if(assumed_, [](const TopologyAssumption& one) { return one.key == "gpu"; }) > 0)
        gpu_.clear();
      topology = map_with("preset", *like);
      if (!gpu_.empty()) topology.put("gpu", scalar(gpu_));
    }
    for (const char* key : {"gpu", "cpu", "pcie", "pcie_gen", "nvlink"}) {
      const Value* stated = keys_.find(key);
      if (stated == nullptr || !blueprint_.hosts.empty()) continue;
      const Value* own = topology.find(key);
      topology.put(key, own != nullptr && own->is_scalar() ? refine_model(*own, *stated) : *stated);
    }
    const TopologySource preset = load_topology_source(topology);
    Warnings of_preset;
    preset_ =
        read_yaml_hardware(preset.keys, preset.own_network, blueprint_.hosts.empty() ? warnings_ : of_preset);
    apply_network(preset_, preset.own_network, {}, of_preset);
    preset_name_ = preset.name;
    if (const Value* costs = preset.keys.find("costs");
        costs != nullptr && sketch_.origin != Sketch::Origin::dump)
      costs_ = *costs;
    if (preset.keys.has("nodes_per_domain") && blueprint_.hosts.size() <= 1 &&
        !sketch_.keys.has("nodes_per_domain"))
      assume("nodes_per_domain", "1", "though such trays usually share NVLink switches");
    if (gpu_.empty()) gpu_ = preset_.gpus().front().model;
  }

  /// Gives the ports, of which there are as many, the names and rates that the file lists.
  void take_listed_ports() {
    const std::vector<Part*> ports = blueprint_.parts<Port>();
    for (std::size_t i = 0; i < sketch_.ports.size(); ++i) {
      ports.at(i)->name = sketch_.ports[i].name;
      ports.at(i)->uplink = sketch_.ports[i].uplink;
    }
  }

  /// The preset's host, with only the GPUs and NICs that the file counts.
  void take_layout() {
    assume("like", preset_name_, "for the PCIe tree, the CPUs and the NVLinks, which the file does not show");
    blueprint_ = preset_;
    const int gpus = gpus_on_host();
    if (const auto fitted = std::ssize(preset_.gpus()); gpus > fitted && sketch_.counts.gpus) {
      throw InputError(sketch_.where,
                       fmt::format("a host has {} GPUs here, and the preset {} only {}; name another with "
                                   "topology.like",
                                   gpus, preset_name_, fitted));
    }
    Host& host = blueprint_.hosts.front();
    if (const auto count = static_cast<int>(sketch_.ports.size()); count > 0) {
      if (count != count_ports(host)) replace_nics(host, count, first_of<Port>(preset_), std::nullopt);
      take_listed_ports();
    } else {
      assume_from_preset("network.nics_per_node", fmt::to_string(count_ports(host)));
      for (Part* port : blueprint_.parts<Port>()) port->uplink.rate = Rate();
    }
    for (Part* gpu : blueprint_.parts<Gpu>()) {
      if (gpu->as<Gpu>().rank >= gpus) gpu->parent.reset();
    }
    blueprint_.nvlinks = preset_nvlinks(gpus);
  }

  void fill_gpus() {
    const Value* stated = keys_.find("gpu");
    for (Part* part : blueprint_.parts<Gpu>()) {
      Gpu& gpu = part->as<Gpu>();
      const bool known = gpu.compute_capability > 0;
      if (known && stated == nullptr) continue;
      Value own = scalar(known ? gpu.model : gpu_);
      if (known && gpu.model.empty())
        (own = Value()).put("compute_capability", scalar(gpu.compute_capability));
      if (stated != nullptr && (stated->is_scalar() || stated->has("model"))) own = Value();
      const GpuSpec spec = read_gpu(refine_model(own, stated != nullptr ? *stated : Value()));
      const bool keeps_gdr = known && !own.is_null() && !stated->has("gdr");
      gpu = {spec.gpu.model, spec.gpu.compute_capability, gpu.index, gpu.rank,
             keeps_gdr ? gpu.gdr : spec.gpu.gdr};
      if (spec.model != nullptr) blueprint_.geforce = spec.model->geforce;
      if (!known) part->c2c = first_of<Gpu>(preset_).c2c;
      if (spec.c2c) part->c2c = spec.c2c;
    }
  }

  std::vector<NvLinks> preset_nvlinks(int gpus) const {
    std::vector<NvLinks> wiring = preset_.nvlinks;
    std::erase_if(wiring, [&](const NvLinks& links) { return links.peer.value_or(links.rank) >= gpus; });
    return wiring;
  }

  void fill_nvlinks() {
    if (!sketch_.states_nvlinks) {
      blueprint_.nvlinks = preset_nvlinks(gpus_on_host());
      while (!blueprint_.nvlinks.empty() && !blueprint_.nvlinks.back().peer &&
             std::ssize(blueprint_.nvlinks) < gpus_on_host())
        blueprint_.nvlinks.push_back(
            {blueprint_.nvlinks.back().rank + 1, {}, blueprint_.nvlinks.back().count});
      if (gpus_on_host() > 1) assume_from_preset("nvlink", nvlink_key(blueprint_.nvlinks));
    }
    if (sketch_.states_nvlinks && !is_overridden(source_, "nvlink"))
      warn_of_lost_nvlinks(blueprint_, sketch_.where, warnings_);
    const Value* stated = keys_.find("nvlink");
    if (stated == nullptr) return;
    if (is_rate_alone(*stated)) {
      blueprint_.nvlink_rate = stated->at("rate").as_rate();
    } else {
      blueprint_.nvlinks.clear();
      read_nvlinks(*stated, blueprint_, warnings_);
    }
  }

  void fill_pcie() {
    const bool is_dump = sketch_.origin == Sketch::Origin::dump;
    const int usual = is_dump ? 3 : first_of<Gpu>(preset_).uplink.generation;
    const Value* link = keys_.find("pcie");
    const Value* generation = keys_.find("pcie_gen");
    bool has_gaps = false;
    for (Host& host : blueprint_.hosts) {
      for (const PartId id : host.tree_order()) {
        Wire& wire = host.parts[id].uplink;
        if (wire.kind != LinkKind::pcie || wire.generation > 0) continue;
        has_gaps = true;
        wire = Wire::pcie(usual, wire.lanes);
        if (link != nullptr) wire = read_pcie(*link, wire);
        if (generation != nullptr)
          wire = Wire::pcie(generation->as_int(1, newest_pcie_generation), wire.lanes);
      }
    }
    if (has_gaps && is_dump) assume("pcie", "gen3", "where no link_speed is stated, as NCCL takes it");
    if (has_gaps && !is_dump) assume_from_preset("pcie", fmt::format("gen{}", usual));
    for (const Value* stated : {link, generation}) {
      if (stated != nullptr && !has_gaps)
        stated->fail(
            "the file states every PCIe link; convert it with 'sim topo FILE --format yaml' and change the "
            "result");
    }
  }

  static std::string model_of(const Cpu& cpu) {
    return std::string(nearest_cpu_model(cpu.vendor, cpu.family, cpu.model).name);
  }

  void fill_cpus() {
    const Value* stated = keys_.find("cpu");
    const std::vector<Part*> nodes = blueprint_.parts<Cpu>();
    const Cpu first = nodes.front()->as<Cpu>();
    const bool known = first.memory > Rate();
    const std::string model = known                 ? model_of(first)
                              : sketch_.cpu.empty() ? model_of(first_of<Cpu>(preset_).as<Cpu>())
                                                    : sketch_.cpu;
    if (known || !sketch_.cpu.empty()) {
      assume("cpu", model, "for the rates of memory and of the socket link", known);
    } else {
      assume_from_preset("cpu", model);
    }
    int numa_nodes = 1;
    for (const Part* node : nodes) numa_nodes = std::max(numa_nodes, node->as<Cpu>().numa_id + 1);
    for (Part* node : nodes) {
      const Cpu old = node->as<Cpu>();
      if (old.memory > Rate() && stated == nullptr) continue;
      Value spec = refine_model(scalar(model), stated != nullptr ? *stated : Value());
      if (spec.is_scalar()) spec = refine_model(spec, Value(Value::Kind::map, spec.where()));
      const Cpu whole = read_cpu(spec, 0).as<Cpu>();
      const auto leave_to = [&](const std::string& key, int number) {
        if (!spec.has(key)) spec.put(key, scalar(number));
      };
      // Where the file counts no cores, as a log does not, one socket has the lanes for four GPUs.
      const bool fits_one_socket =
          sketch_.cores
              ? fits_in_quarter(nearest_cpu_model(whole.vendor, whole.family, whole.model), *sketch_.cores)
              : !known && gpus_on_host() <= 4;
      leave_to("numa_per_socket", usual_numa_per_socket(whole.vendor, numa_nodes, fits_one_socket));
      if (old.cores > 0) leave_to("cores", old.cores);
      if (known && model_of(whole) == model) {
        leave_to("family_id", old.family);
        leave_to("model_id", old.model);
      }
      const Part filled = read_cpu(spec, 0);
      node->what = filled.what;
      node->uplink = filled.uplink;
      node->as<Cpu>().numa_id = old.numa_id;
    }
  }

  /// In the preset's kind of slot. Unless the file lists some, as many for each GPU as the preset has.
  void add_nics() {
    const Host& model = preset_.hosts.front();
    const int usual =
        std::max(1, count_ports(model) * gpus_on_host() / static_cast<int>(preset_.gpus().size()));
    const int count = sketch_.ports.empty() ? usual : static_cast<int>(sketch_.ports.size());
    const bool on_switch = model.parts[first_of<Nic>(preset_).parent.value()].is<PcieSwitch>();
    const Part port{Port{}, {}, {LinkKind::port, Rate()}, sketch_.where};
    for (Host& host : blueprint_.hosts)
      replace_nics(host, count, port, on_switch ? NicSlot::pcie_switch : NicSlot::cpu);
    take_listed_ports();
    if (sketch_.ports.empty()) assume_from_preset("network.nics_per_node", fmt::to_string(count));
    assume_from_preset("network.slot", on_switch ? "switch" : "cpu");
  }

  void fill_speeds(NetworkKind kind) {
    Rate speed = first_of<Port>(preset_).uplink.rate;
    std::string reason = "as in the preset " + preset_name_;
    if (kind == NetworkKind::efa && preset_.network.kind == kind) {
      const double fewer = 1.0 * count_ports(preset_.hosts.front()) / count_ports(blueprint_.hosts.front());
      if (fewer == 2) speed = speed * fewer;  // AWS's later instances have half the NICs at twice the rate
    } else if (preset_.network.kind == NetworkKind::tcp && uses_verbs(kind)) {
      speed = Rate::from_gigabits(100 << std::max(0, first_of<Gpu>(blueprint_).uplink.generation - 3));
      reason = "as is usual with this generation of PCIe";
    }
    bool has_gaps = false;
    for (Part* port : blueprint_.parts<Port>()) {
      if (port->uplink.rate > Rate()) continue;
      port->uplink.rate = speed;
      has_gaps = true;
    }
    if (has_gaps) assume("network.speed", to_bit_string(speed), reason);
  }

  void fill_network() {
    if (sketch_.origin == Sketch::Origin::dump) return;
    if (blueprint_.parts<Port>().empty()) add_nics();
    const NetworkKind kind = sketch_.network.value_or(final_network().value_or(preset_.network.kind));
    if (!sketch_.network) assume_from_preset("network.kind", std::string(name_of(kind)));
    const bool sharp = blueprint_.network.sharp;
    blueprint_.network =
        kind == preset_.network.kind ? preset_.network : Network{kind, blueprint_.network.vendor};
    blueprint_.network.sharp = sharp;
    fill_speeds(final_network().value_or(kind));
    if (sketch_.states_gdr) return;
    const bool gdr = sketch_.gdr.value_or(gdr_by_default(kind));
    for (Part* port : blueprint_.parts<Port>()) port->as<Port>().gdr = gdr;
    if (!sketch_.gdr && gdr && gdr_by_default(final_network().value_or(kind)))
      assume("network.gdr", "true", "as is usual for this kind of network");
  }

  const TopologySource& source_;
  const Sketch& sketch_;
  const Value& keys_;
  Warnings& warnings_;
  Blueprint blueprint_;
  Blueprint preset_;
  std::string preset_name_;
  std::string gpu_;  // the model of the GPUs that state none
  Value costs_;
  std::vector<TopologyAssumption> assumed_;
};

}  // namespace

CompletedSketch complete_sketch(const TopologySource& source, Warnings& warnings) {
  return Completer(source, warnings).run();
}

}  // namespace collsim::inline hardware
