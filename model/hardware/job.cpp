#include "model/hardware/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "model/base/ranges.hpp"
#include "model/hardware/fabric.hpp"
#include "model/hardware/job_gpus.hpp"
#include "model/hardware/keys.hpp"

namespace collsim::inline hardware {
namespace {

enum class Placement { packed, scattered };
constexpr std::array<std::string_view, 2> placement_names{"packed", "scattered"};
constexpr int most_cores = 4096;

const KeyType& binding_keys() {
  static const KeyType keys = map_of({
      {"nic", any_text(), "The channel uses this port, by its name in `sim topo` or its place from 0."},
      {"numa_node", any_text(), "Its socket threads run on this NUMA node."},
      {"cores", whole_number(1, most_cores), "Its socket threads have so many cores to themselves."},
  });
  return keys;
}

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
  const Fields fields(entry, binding_keys());
  if (machine.devices.back().host > 0)
    entry.fail("bindings need machines of one host, not an NVLink domain of several");
  Binding binding;
  if (const Value* nic = entry.find("nic")) binding.port = read_device<Port>(*nic, machine);
  if (const Value* node = entry.find("numa_node")) binding.cpu = read_device<Cpu>(*node, machine);
  fields.read("cores", binding.cores);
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

std::vector<int> read_placement(const Fields& job, const Cluster& cluster) {
  const Value* placement = job.find("placement");
  const int count = job.stated<int>("nodes", cluster.nodes()).value_or(cluster.nodes());
  std::vector<int> nodes;
  if (placement != nullptr &&
      (placement->is_list() || placement->as_text().find_first_of("0123456789") != std::string::npos)) {
    nodes = read_listed_nodes(*placement, cluster);
    if (job.has("nodes") && count != std::ssize(nodes))
      job.at("nodes").expected(fmt::format("{}, the number of nodes that job.placement lists", nodes.size()));
  } else if (job.get<Placement>("placement") == Placement::scattered) {
    nodes = scatter(cluster, job.at("placement"));
    nodes.resize(count);
  } else if (count < cluster.nodes()) {
    nodes.resize(count);
    std::iota(nodes.begin(), nodes.end(), 0);
  }
  if (std::ssize(nodes) == cluster.nodes() && std::ranges::is_sorted(nodes)) nodes.clear();
  return nodes;
}

void read_gpus_of_nodes(const Fields& section, const Cluster& cluster, Job& job) {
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
      job.gpus_per_node = section.get<int>("gpus_per_node", job.gpus_per_node);
    } else if (section.get<int>("gpus_per_node") != job.gpus_per_node) {
      count->expected(fmt::format("{}, the number of GPUs that job.gpus lists", job.gpus_per_node));
    }
  }
  if (const Value* count = section.find("gpus_per_thread")) {
    job.gpus_per_thread = section.get<int>("gpus_per_thread", job.gpus_per_node);
    for (const int type : types) {
      if (used_of(type) % job.gpus_per_thread != 0)
        count->expected(fmt::format("a number that divides job.gpus_per_node, which is {}", used_of(type)));
    }
  }
}

void read_graph_and_buffers(const Fields& section, Job& job) {
  job.graph = section.get<bool>("graph");
  section.read("graph_launches", job.graph_launches);
  job.buffers = section.get<BufferKind>("buffers");
  if (job.graph_launches > 1 && !job.graph)
    section.at("graph_launches").fail("has no effect unless job.graph is true");
  if (job.executor != Executor::nccl && (job.graph || job.buffers != BufferKind::plain))
    section.at(job.graph ? "graph" : "buffers").fail("has no effect unless job.executor is nccl");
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

const KeyType& job_keys() {
  static const KeyType keys = map_of({
      {"nodes", whole_number(1).limited_to("1 to all"), "So many of the topology's nodes take part.", "all"},
      {"placement",
       either({one_word_of(placement_names), written_as("nodes", ".*[0-9].*", {"0-3"}), whole_number(0),
               list_of(any_text())}),
       "The job takes the first nodes, nodes dealt over the leaves, or those listed.", "packed"},
      {"gpus", either({index_ranges(), no_value()}),
       "These GPUs of each node take part, in rank order, as in `[0, 2]`."},
      {"gpus_per_node", whole_number(1).limited_to("1 to all"),
       "The first so many GPUs of each node take part.", "all"},
      {"gpus_per_thread", whole_number(1).limited_to("a divisor of `gpus_per_node`"),
       "One thread launches on so many GPUs, as with nccl-tests' `-g`.",
       std::to_string(Job().gpus_per_thread)},
      {"iterations", whole_number(1, 100'000),
       "So many calls are timed back to back, as with nccl-tests' `-n`.", std::to_string(Job().iterations)},
      {"graph", true_or_false(), "The calls are replayed from a CUDA graph, as with nccl-tests' `-G`.",
       "false"},
      {"graph_launches", whole_number(1, 100'000), "That graph is launched so many times, the value of `-G`.",
       std::to_string(Job().graph_launches)},
      {"buffers", one_word_of(buffer_kind_names),
       "The calls' buffers are of this kind, as with nccl-tests' `-R 0`, `1` and `2`.", "plain"},
      {"cores_per_rank", whole_number(1, most_cores),
       "A rank's proxy and socket threads share so many cores."},
      {"bindings", one_or_more(binding_keys().called("binding")), "TCP channels take these places in turn.",
       "as NCCL places them"},
      {"executor", one_word_of(executor_names).called("executor"),
       "NCCL runs the calls, or the code of `sim validate` does.", "nccl"},
      {"overlap_requests", true_or_false(),
       "With `threads`, a connection queues requests to its socket threads.", "false"},
  });
  return keys;
}

Job read_job(const Value& job, const Cluster& cluster) {
  const Fields fields(job, job_keys());
  Job result{.nodes = read_placement(fields, cluster)};
  read_gpus_of_nodes(fields, cluster, result);
  fields.read("iterations", result.iterations);
  fields.read("cores_per_rank", result.cores_per_rank);
  result.executor = fields.get<Executor>("executor");
  if (fields.has("overlap_requests") && result.executor != Executor::threads)
    fields.at("overlap_requests").fail("has no effect unless job.executor is threads");
  result.overlap_requests = fields.get<bool>("overlap_requests");
  read_graph_and_buffers(fields, result);
  if (const Value* bindings = fields.find("bindings")) {
    if (cluster.type_count() > 1) bindings->fail("bindings need nodes of one type");
    for (const Value& entry : bindings->items())
      result.bindings.push_back(read_binding(entry, cluster.machine));
  }
  return result;
}

}  // namespace collsim::inline hardware
