// The NVLinks of NCCL's topology XML.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/hardware/catalog.hpp"
#include "model/hardware/import/nccl_xml.hpp"

namespace collsim::inline hardware::nccl_xml {
namespace {

class NvLinkReader {
 public:
  NvLinkReader(std::span<const FoundGpu> gpus, Sketch& sketch) : gpus_(gpus), sketch_(sketch) {}

  void run() {
    for (const FoundGpu& gpu : gpus_) add_nvlinks(gpu);
    for (const auto& [ends, count] : nvlinks_) {
      if (count > 0) blueprint_.nvlinks.push_back({ends.first, ends.second, count});
    }
    for (const FoundGpu& gpu : gpus_) clamp_nvlinks(gpu);
    sketch_.states_nvlinks = true;
    if (totals_.size() == 1) sketch_.counts.nvlinks_per_gpu = *totals_.begin();
    if (lacks_peers_) {
      sketch_.assumed.push_back({"nvlink", nvlink_key(blueprint_.nvlinks),
                                 "as each <nvlink> targets its own GPU, and bridges join neighbours"});
    }
  }

 private:
  Part& part_of(const FoundGpu& gpu) { return blueprint_.hosts[gpu.host].parts[gpu.id]; }
  Gpu& gpu_of(const FoundGpu& gpu) { return part_of(gpu).as<Gpu>(); }

  void add_nvlinks(const FoundGpu& gpu) {
    const int rank = gpu_of(gpu).rank;
    std::map<int, int> to_peers;
    int total = 0;
    for (const XmlElement& link : gpu.element->children) {
      if (link.name != "nvlink") continue;
      const int count = link.attributes.at("count").as_int(0, 1024);
      total += count;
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
    totals_.insert(total);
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
    const std::string target = lower_case(link.text("target"));
    if (target == gpu.bus) {
      lacks_peers_ = true;
      const int rank = gpu_of(gpu).rank;
      const int neighbour = rank % 2 == 0 ? rank + 1 : rank - 1;
      return neighbour < std::ssize(gpus_) ? std::optional(neighbour) : std::nullopt;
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
    if (stated <= most || gpu.compute_capability == 0) return;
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

  std::span<const FoundGpu> gpus_;
  Sketch& sketch_;
  Blueprint& blueprint_ = sketch_.blueprint;
  Warnings& warnings_ = sketch_.warnings;
  std::map<std::pair<int, std::optional<int>>, int> nvlinks_;
  std::set<int> totals_;  // that the GPUs state
  bool lacks_peers_ = false;
};

}  // namespace

void read_nvlinks(std::span<const FoundGpu> gpus, Sketch& sketch) { NvLinkReader(gpus, sketch).run(); }

}  // namespace collsim::inline hardware::nccl_xml
