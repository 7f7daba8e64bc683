#include "model/job.hpp"

#include <fmt/core.h>

namespace collsim {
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

}  // namespace

Job read_job(const Value& job, const Cluster& cluster) {
  job.allow_keys(
      {"gpus_per_node", "gpus_per_thread", "iterations", "cores_per_rank", "bindings", "executor"});
  Job result{cluster.gpus_per_node()};
  if (const Value* gpus = job.find("gpus_per_node"))
    result.gpus_per_node = gpus->as_int(1, cluster.gpus_per_node());
  if (const Value* gpus = job.find("gpus_per_thread")) {
    result.gpus_per_thread = gpus->as_int(1, result.gpus_per_node);
    if (result.gpus_per_node % result.gpus_per_thread != 0) {
      gpus->expected(
          fmt::format("a number that divides job.gpus_per_node, which is {}", result.gpus_per_node));
    }
  }
  if (const Value* iterations = job.find("iterations")) result.iterations = iterations->as_int(1, 100'000);
  if (const Value* cores = job.find("cores_per_rank")) result.cores_per_rank = cores->as_int(1, most_cores);
  if (const Value* executor = job.find("executor"))
    result.executor = executor->as_enum<Executor>(executor_names);
  if (const Value* bindings = job.find("bindings")) {
    for (const Value& entry : bindings->items())
      result.bindings.push_back(read_binding(entry, cluster.machine));
  }
  return result;
}

}  // namespace collsim
