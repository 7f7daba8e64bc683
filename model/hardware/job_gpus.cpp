#include "model/hardware/job_gpus.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/base/ranges.hpp"
#include "model/hardware/wording.hpp"

namespace collsim::inline hardware {
namespace {

/// Only bounds the length of a range: which numbers exist is the topology's matter.
constexpr int gpu_number_limit = 1024;

std::optional<int> first_absent(const std::vector<int>& wanted, const std::vector<int>& present) {
  const auto absent =
      std::ranges::find_if(wanted, [&](int gpu) { return !std::ranges::binary_search(present, gpu); });
  return absent != wanted.end() ? std::optional(*absent) : std::nullopt;
}

/// CUDA takes plain numbers between commas, and no ranges. Anything else gives nothing.
std::vector<int> parse_device_numbers(std::string_view text) {
  std::vector<int> numbers;
  for (const std::string_view item : split(text, ',')) {
    if (item.empty() || item.size() > 4 || item.find_first_not_of("0123456789") != std::string_view::npos)
      return {};
    numbers.push_back(std::stoi(std::string(item)));
  }
  return numbers;
}

}  // namespace

std::vector<int> types_of_job(const Cluster& cluster, const Job& job) {
  std::set<int> types;
  for (const Allocation& allocation : allocate(cluster, job))
    types.insert(cluster.type_of(allocation.machine));
  return {types.begin(), types.end()};
}

std::vector<int> common_gpus(const Cluster& cluster, const Job& job) {
  std::set<std::pair<int, int>> hosts;  // by type and number
  std::map<int, std::size_t> hosts_with;
  for (const int type : types_of_job(cluster, job)) {
    for (const Device& device : cluster.type(type).machine.devices) {
      if (!device.is<Gpu>()) continue;
      hosts.emplace(type, device.host);
      ++hosts_with[device.as<Gpu>().index];
    }
  }
  std::vector<int> numbers;
  for (const auto& [number, count] : hosts_with) {
    if (count == hosts.size()) numbers.push_back(number);
  }
  return numbers;
}

std::vector<DeviceId> gpus_taken(const Cluster& type, const Job& job) {
  if (job.gpus.empty()) return type.job_gpus(job.gpus_per_node);
  const auto host_and_place = [&](DeviceId gpu) {
    const Device& device = type.machine.devices[gpu];
    return std::pair(device.host, std::ranges::find(job.gpus, device.as<Gpu>().index) - job.gpus.begin());
  };
  std::vector<DeviceId> gpus = type.machine.all<Gpu>();
  std::erase_if(gpus, [&](DeviceId gpu) { return host_and_place(gpu).second == std::ssize(job.gpus); });
  std::ranges::sort(gpus, {}, host_and_place);
  return gpus;
}

std::vector<int> read_gpus(const Value& listed, const Cluster& cluster, const Job& job) {
  const std::vector<int> present = common_gpus(cluster, job);
  const std::string have = fmt::format(
      "{} GPUs {}", types_of_job(cluster, job).size() > 1 ? "the job's nodes all have only" : "a node has",
      fmt::join(present, ", "));
  const auto is_numbers = [](const Value& item) {
    return item.is_scalar() && item.as_text().find_first_not_of("0123456789,- ") == std::string::npos;
  };
  if (!std::ranges::all_of(listed.items(), is_numbers))
    listed.expected("a list of numbers, as [0, 2]; " + have);
  // As a count, it would silently give a job of one GPU.
  if (listed.is_scalar() && listed.as_text().find_first_of(",-") == std::string::npos)
    listed.expected("a list of numbers, as [0, 2]; job.gpus_per_node takes a count");
  std::vector<int> gpus = expand(read_ranges(listed, gpu_number_limit, "GPU"));
  if (const std::optional<int> absent = first_absent(gpus, present))
    listed.fail(fmt::format("there is no GPU {}; {}", *absent, have));
  return gpus;
}

Value with_visible_gpus(Value job, const Value& variable, const Cluster& cluster, Warnings& warnings) {
  const auto has_no_effect = [&](const std::string& why) {
    warnings.add(variable.where(), "has no effect, as " + why);
    return job;
  };
  const Job stated = read_job(job, cluster);
  std::vector<int> visible = parse_device_numbers(variable.as_text());
  if (!stated.gpus.empty()) return visible == stated.gpus ? job : has_no_effect("job.gpus is set");
  if (visible.empty() || std::set(visible.begin(), visible.end()).size() < visible.size())
    return has_no_effect("it is not a list of different numbers, like 0,2; job.gpus names the job's GPUs");
  if (const std::optional<int> absent = first_absent(visible, common_gpus(cluster, stated)))
    return has_no_effect(
        fmt::format("a node of the job has no GPU {}; job.gpus names the job's GPUs", *absent));
  if (job.has("gpus_per_node")) {
    // A launcher may show each process its own GPUs.
    if (stated.gpus_per_node > std::ssize(visible))
      return has_no_effect(fmt::format("it shows {} and job.gpus_per_node is {}",
                                       count_of(static_cast<int>(visible.size()), "GPU"),
                                       stated.gpus_per_node));
    visible.resize(stated.gpus_per_node);
  }
  Value& gpus = job.put("gpus", {Value::Kind::list, variable.where()});
  for (const int gpu : visible) gpus.append({Value::Kind::scalar, variable.where(), std::to_string(gpu)});
  return job;
}

}  // namespace collsim::inline hardware
