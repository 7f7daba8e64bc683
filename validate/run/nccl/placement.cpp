#include "validate/run/nccl/placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace collsim::run {
namespace {

/// The launcher's ranks on each node, with nodes in the order of their first.
std::vector<std::vector<int>> group_by_node(const std::vector<Equipment>& processes) {
  std::vector<std::vector<int>> nodes;
  std::map<std::pair<std::string, std::string>, std::size_t> numbers;
  for (int process = 0; process < std::ssize(processes); ++process) {
    const auto [node, added] =
        numbers.emplace(std::pair(processes[process].machine, processes[process].host), nodes.size());
    if (added) nodes.emplace_back();
    nodes[node->second].push_back(process);
  }
  return nodes;
}

void require_one_version(const std::vector<Equipment>& processes) {
  const Equipment& first = processes.front();
  for (const Equipment& other : processes) {
    if (other.version == first.version) continue;
    throw std::runtime_error(fmt::format("{} has NCCL {} and {} has {}; --library takes the path of libnccl",
                                         first.host, first.version, other.host, other.version));
  }
}

void check_sharing(const std::vector<Equipment>& processes, const Placement& placement, bool loopback) {
  if (placement.loopback) {
    if (std::ranges::all_of(processes, [](const Equipment& one) { return one.under_mps.value_or(true); }))
      return;
    throw std::runtime_error(
        fmt::format("the {} ranks share one GPU, on which processes take turns; give each its own, or start "
                    "CUDA MPS with "
                    "`nvidia-cuda-mps-control -d`",
                    processes.size()));
  }
  if (loopback) throw InputError({"--loopback"}, "the ranks do not all see the same first GPU");
  std::map<std::string, std::size_t> users;  // by GPU
  for (std::size_t process = 0; process < processes.size(); ++process) {
    const auto [user, added] = users.emplace(processes[process].gpus[placement.seats[process].gpu], process);
    if (added) continue;
    throw std::runtime_error(
        fmt::format("ranks {} and {} would share a GPU of {}; start one process for each GPU", user->second,
                    process, processes[process].host));
  }
}

}  // namespace

Placement place_ranks(const std::vector<Equipment>& processes, bool loopback) {
  require_one_version(processes);
  const std::vector<std::vector<int>> nodes = group_by_node(processes);
  Placement placement{static_cast<int>(nodes.size()), static_cast<int>(nodes.front().size())};
  placement.seats.resize(processes.size());
  std::set<std::string> gpus;
  std::set<int> cores;
  int rank = 0;
  for (const std::vector<int>& node : nodes) {
    if (node.size() != nodes.front().size()) placement.gpus_per_node.reset();
    for (std::size_t local = 0; local < node.size(); ++local) {
      const Equipment& process = processes[node[local]];
      // A launcher may show each process all the GPUs of its node, or only its own.
      const std::size_t gpu = loopback ? 0 : local % process.gpus.size();
      placement.seats[node[local]] = {rank++, static_cast<int>(gpu)};
      gpus.insert(process.gpus[gpu]);
      if (process.machine == processes.front().machine)
        cores.insert(process.cores.begin(), process.cores.end());
    }
  }
  placement.cores = static_cast<int>(cores.size());
  placement.loopback = gpus.size() == 1;
  check_sharing(processes, placement, loopback);
  if (placement.loopback) {
    placement.nodes = rank;
    placement.gpus_per_node = 1;
  }
  return placement;
}

}  // namespace collsim::run
