#include "model/hardware/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "model/base/ranges.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/job_gpus.hpp"

namespace collsim::inline hardware {
namespace {

constexpr int most_cores = 4096;

/// A device of the given part, by its name or by its place among them.
template <class Part>
DeviceId read_device(const Value& value, const Machine& machine) {
  const std::vector<DeviceId> devices = machine.all<Part>();
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (value.as_text() == std::to_string(i)) return devices[i];
    names.emplace_back(machine.devices[devices[i]].name);
  }
  if (devices.empty()) value.fail("the topology has none");
  return devices[value.as_index(names)];
}

Binding read_binding(const Value& entry, const Machine& machine) {
  entry.allow_keys({"nic", "numa_node", "cores"});
  if (machine.devices.back().host > 0)
    entry.fail("bindings need machines of one host, not an NVLink domain of several");
  Binding binding;
  if (const Value* nic = entry.find("nic")) binding.port = read_device<Port>(*nic, machine);
  if (const Value* node = entry.find("numa_node")) binding.cpu = read_device<Cpu>(*node, machine);
  if (const Value* cores = entry.find("cores")) binding.cores = cores->as_int(1, most_cores);
  return binding;
}

/// Whole NVLink domains, dealt over the leaves in turn.
std::vector<int> scatter(const Cluster& cluster, const Value& placement) {
  if (!cluster.fabric) placement.fail("this deals nodes over the leaves of a fabric; set topology.fabric");
  const int per_machine = cluster.nodes_per_machine;
  std::vector<std::pair<std::pair<int, int>, int>> order;
  order.reserve(cluster.nodes());
  for (int node = 0; node < cluster.nodes(); ++node)
    order.emplace_back(cluster.fabric->switches().scatter_key(node - node % per_machine), node);
  std::ranges::sort(order);
  std::vector<int> nodes(order.size());
  std::ranges::transform(order, nodes.begin(), [](const auto& keyed) { return keyed.second; });
  return nodes;
}

std::vector<int> read_listed_nodes(const Value& placement, const Cluster& cluster) {
  std::vector<int> nodes = expand(read_nodes(placement, cluster));
  std::set<int> machines;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const int machine = nodes[i] / cluster.nodes_per_machine;
    const bool continues = i > 0 && nodes[i - 1] / cluster.nodes_per_machine == machine;
    if (!machines.insert(machine).second && !continues)
      placement.fail(
          fmt::format("list the nodes of one NVLink domain together; node {} stands apart", nodes[i]));
  }
  return nodes;
}

std::vector<int> read_placement(const Value& job, const Cluster& cluster) {
  constexpr std::array<std::string_view, 2> names{"packed", "scattered"};
  const Value* placement = job.find("placement");
  const Value* stated = job.find("nodes");
  const int count = stated != nullptr ? stated->as_int(1, cluster.nodes()) : cluster.nodes();
  std::vector<int> nodes;
  if (placement != nullptr &&
      (placement->is_list() || placement->as_text().find_first_of("0123456789") != std::string::npos)) {
    nodes = read_listed_nodes(*placement, cluster);
    if (stated != nullptr && count != std::ssize(nodes))
      stated->expected(fmt::format("{}, the number of nodes that job.placement lists", nodes.size()));
  } else if (placement != nullptr && placement->as_index(names) == 1) {
    nodes = scatter(cluster, *placement);
    nodes.resize(count);
  } else if (count < cluster.nodes()) {
    nodes.resize(count);
    std::iota(nodes.begin(), nodes.end(), 0);
  }
  if (std::ssize(nodes) == cluster.nodes() && std::ranges::is_sorted(nodes)) nodes.clear();
  return nodes;
}

void read_gpus_of_nodes(const Value& section, const Cluster& cluster, Job& job) {
  const std::vector<int> types = types_of_job(cluster, job);
  const auto used_of = [&](int type) {
    return static_cast<int>(gpus_taken(cluster.type(type), job).size()) / cluster.nodes_per_machine;
  };
  const Value* listed = section.find("gpus");
  if (listed != nullptr && !listed->is_null()) job.gpus = read_gpus(*listed, cluster, job);
  for (const int type : types) {
    job.gpus_per_node =
        std::max(job.gpus_per_node, job.gpus.empty() ? cluster.type(type).gpus_per_node() : used_of(type));
  }
  if (const Value* count = section.find("gpus_per_node")) {
    if (job.gpus.empty()) {
      job.gpus_per_node = count->as_int(1, job.gpus_per_node);
    } else if (count->as_int(1, std::numeric_limits<int>::max()) != job.gpus_per_node) {
      count->expected(fmt::format("{}, the number of GPUs that job.gpus lists", job.gpus_per_node));
    }
  }
  if (const Value* count = section.find("gpus_per_thread")) {
    job.gpus_per_thread = count->as_int(1, job.gpus_per_node);
    for (const int type : types) {
      if (used_of(type) % job.gpus_per_thread != 0)
        count->expected(fmt::format("a number that divides job.gpus_per_node, which is {}", used_of(type)));
    }
  }
}

}  // namespace

std::vector<Allocation> allocate(const Cluster& cluster, const Job& job) {
  std::vector<std::vector<DeviceId>> by_type(cluster.type_count());
  for (int type = 0; type < cluster.type_count(); ++type) by_type[type] = gpus_taken(cluster.type(type), job);
  std::vector<Allocation> allocations;
  for (int first = 0; job.nodes.empty() && first < cluster.machines; first = cluster.end_of_run(first))
    allocations.push_back({first, by_type[cluster.type_of(first)], cluster.end_of_run(first) - first});
  for (const int node : job.nodes) {
    const int machine = node / cluster.nodes_per_machine;
    if (allocations.empty() || allocations.back().machine != machine) allocations.push_back({machine});
    const int type = cluster.type_of(machine);
    for (const DeviceId gpu : by_type[type]) {
      if (cluster.type(type).node_in_machine(gpu) == node % cluster.nodes_per_machine)
        allocations.back().gpus.push_back(gpu);
    }
  }
  return allocations;
}

int count_ranks(const std::vector<Allocation>& allocations) {
  int ranks = 0;
  for (const Allocation& allocation : allocations)
    ranks += allocation.machines * static_cast<int>(allocation.gpus.size());
  return ranks;
}

Job read_job(const Value& job, const Cluster& cluster) {
  job.allow_keys({"nodes", "placement", "gpus", "gpus_per_node", "gpus_per_thread", "iterations",
                  "cores_per_rank", "bindings", "executor", "overlap_requests"});
  Job result{.nodes = read_placement(job, cluster)};
  read_gpus_of_nodes(job, cluster, result);
  if (const Value* iterations = job.find("iterations")) result.iterations = iterations->as_int(1, 100'000);
  if (const Value* cores = job.find("cores_per_rank")) result.cores_per_rank = cores->as_int(1, most_cores);
  if (const Value* executor = job.find("executor"))
    result.executor = executor->as_enum<Executor>(executor_names);
  if (const Value* overlap = job.find("overlap_requests")) {
    if (result.executor != Executor::threads) overlap->fail("has no effect unless job.executor is threads");
    result.overlap_requests = overlap->as_bool();
  }
  if (const Value* bindings = job.find("bindings")) {
    if (cluster.type_count() > 1) bindings->fail("bindings need nodes of one type");
    for (const Value& entry : bindings->items())
      result.bindings.push_back(read_binding(entry, cluster.machine));
  }
  return result;
}

}  // namespace collsim::inline hardware
