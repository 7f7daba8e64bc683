#include "sim/study/explain/gpu_choices.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "model/hardware/describe.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/job_gpus.hpp"
#include "model/nccl/nics.hpp"

namespace collsim::inline study {
namespace {

/// Each costs a simulation. Eight GPUs with no symmetry at all have 70.
constexpr std::size_t most_gpu_choices = 128;

/// The job's machines as one graph, in which a vertex for each GPU number is joined to the GPUs that have it.
class GpuSymmetry {
 public:
  explicit GpuSymmetry(const Scenario& scenario) {
    for (const int type : types_of_job(scenario.cluster, scenario.job))
      add_machine(type, scenario.cluster.type(type), scenario.nccl);
  }

  /// The same for choices of one kind. Colour refinement (Weisfeiler and Leman) finds it: a vertex takes in
  /// the colours of its neighbours, until it has heard of the farthest.
  std::uint64_t kind_of(const std::vector<int>& gpus) const {
    constexpr int longest_path = 12;
    std::vector<Colour> colours = colours_;
    for (const int gpu : gpus) colours[numbers_.at(gpu)] = 1;
    for (int round = 0; round < longest_path; ++round) {
      std::vector<Colour> next = colours;
      for (const Edge& edge : edges_) {
        next[edge.a] += mix(colours[edge.b], edge.colour);
        next[edge.b] += mix(colours[edge.a], edge.colour);
      }
      std::ranges::transform(next, colours.begin(), [](Colour sum) { return mix(sum, 0); });
    }
    return std::accumulate(colours.begin(), colours.end(), Colour());
  }

 private:
  using Colour = std::uint64_t;
  struct Edge {
    std::size_t a;
    std::size_t b;
    std::int64_t colour;
  };

  static std::int64_t megabytes(Rate rate) { return std::llround(std::min(rate.gigabytes(), 1e9) * 1000); }

  static Colour colour_of(int type, const Device& device) {
    const Colour part = mix(type, static_cast<std::int64_t>(device.part.index()));
    if (const auto* gpu = std::get_if<Gpu>(&device.part))
      return mix(mix(part + std::hash<std::string>()(gpu->model), gpu->compute_capability), gpu->gdr ? 1 : 0);
    if (const auto* cpu = std::get_if<Cpu>(&device.part))
      return mix(mix(part, cpu->cores), megabytes(cpu->memory));
    if (const auto* port = std::get_if<Port>(&device.part)) return mix(part, port->gdr ? 1 : 0);
    return part;
  }

  void add_machine(int number, const Cluster& type, const Settings& settings) {
    const std::size_t first = colours_.size();
    for (const Device& device : type.machine.devices) colours_.push_back(colour_of(number, device));
    Warnings given_by_the_plan;
    for (const NetDevice& nic : net_devices(type, settings, given_by_the_plan)) {
      for (const DeviceId port : nic.ports) ++colours_[first + port];
    }
    for (const Link& link : type.machine.links) {
      const Colour colour =
          mix(mix(static_cast<Colour>(link.kind), megabytes(link.rate)), megabytes(link.delivered()));
      edges_.push_back({first + link.a, first + link.b, static_cast<std::int64_t>(colour)});
    }
    for (const DeviceId gpu : type.machine.all<Gpu>()) {
      const auto [vertex, is_new] =
          numbers_.try_emplace(type.machine.devices[gpu].as<Gpu>().index, colours_.size());
      if (is_new) colours_.push_back(0);
      edges_.push_back({first + gpu, vertex->second, 0});
    }
  }

  std::vector<Colour> colours_;  // by vertex
  std::vector<Edge> edges_;
  std::map<int, std::size_t> numbers_;  // the vertex of each
};

/// Every choice holds one of a GPU fewer, so one of each of those kinds leads to all kinds.
std::vector<std::vector<int>> with_one_more(const std::vector<std::vector<int>>& choices,
                                            const std::vector<int>& present, const GpuSymmetry& symmetry) {
  std::vector<std::vector<int>> larger;
  std::set<std::uint64_t> kinds;
  for (const std::vector<int>& choice : choices) {
    for (const int gpu : present) {
      if (std::ranges::binary_search(choice, gpu)) continue;
      std::vector<int> more = choice;
      more.insert(std::ranges::upper_bound(more, gpu), gpu);
      if (kinds.insert(symmetry.kind_of(more)).second) larger.push_back(std::move(more));
      if (larger.size() == most_gpu_choices) return larger;
    }
  }
  return larger;
}

}  // namespace

std::vector<std::vector<int>> other_gpu_choices(const Scenario& scenario) {
  const Cluster& cluster = scenario.cluster;
  const std::vector<int> present = common_gpus(cluster, scenario.job);
  if (scenario.job.gpus_per_node >= std::ssize(present)) return {};
  // job.gpus counts on each host, so on a node of several it would make a larger job.
  if (summarize(cluster).hosts > cluster.nodes_per_machine) return {};
  const GpuSymmetry symmetry(scenario);
  std::vector<std::vector<int>> choices(1);
  for (int count = 0; count < scenario.job.gpus_per_node; ++count)
    choices = with_one_more(choices, present, symmetry);

  const Allocation first = allocate(cluster, scenario.job).front();
  std::vector<int> own;
  own.reserve(first.gpus.size());
  for (const DeviceId gpu : first.gpus)
    own.push_back(cluster.machine_at(first.machine).devices[gpu].as<Gpu>().index);
  const std::uint64_t own_kind = symmetry.kind_of(own);
  std::erase_if(choices,
                [&](const std::vector<int>& choice) { return symmetry.kind_of(choice) == own_kind; });
  return choices;
}

}  // namespace collsim::inline study
