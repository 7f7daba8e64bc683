#include "sim/study/communicators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>
#include <span>

#include "model/nccl/nics.hpp"
#include "model/scenario/distance.hpp"

namespace collsim::inline study {
namespace {

/// A fault makes a type of its node, so there can be hundreds.
constexpr std::size_t most_node_types = 4;

struct JobNode {
  int number;  // in the cluster
  int machine;
  std::vector<int> ranks;
};

Job on_whole_nodes(const Cluster& cluster, Job job) {
  job.gpus.clear();
  for (int type = 0; type < cluster.type_count(); ++type)
    job.gpus_per_node = std::max(job.gpus_per_node, cluster.type(type).gpus_per_node());
  return job;
}

std::vector<JobNode> nodes_of_job(const Cluster& cluster, const Job& job) {
  std::vector<JobNode> nodes;
  int rank = 0;
  for (const Allocation& allocation : allocate(cluster, job)) {
    for (int machine = allocation.machine; machine < allocation.machine + allocation.machines; ++machine) {
      for (const DeviceId gpu : allocation.gpus) {
        const int number =
            machine * cluster.nodes_per_machine + cluster.type(cluster.type_of(machine)).node_in_machine(gpu);
        if (nodes.empty() || nodes.back().number != number) nodes.push_back({number, machine});
        nodes.back().ranks.push_back(rank++);
      }
    }
  }
  return nodes;
}

/// Up to so many of each node.
std::vector<int> first_ranks(std::span<const JobNode> nodes, std::size_t count = SIZE_MAX) {
  std::vector<int> ranks;
  for (const JobNode& node : nodes)
    std::copy_n(node.ranks.begin(), std::min(count, node.ranks.size()), std::back_inserter(ranks));
  return ranks;
}

/// The rank at one place of each node that has it.
std::vector<int> rail_ranks(std::span<const JobNode> nodes, std::size_t place) {
  std::vector<int> ranks;
  for (const JobNode& node : nodes) {
    if (place < node.ranks.size()) ranks.push_back(node.ranks[place]);
  }
  return ranks;
}

}  // namespace

std::vector<RankGroup> likely_groups(const Scenario& scenario) {
  const std::vector<JobNode> nodes = nodes_of_job(scenario.cluster, scenario.job);
  const std::vector<int>& first = nodes.front().ranks;
  const auto ranks = static_cast<std::size_t>(scenario.ranks());
  std::vector<RankGroup> groups;
  const auto add = [&](std::string where, RankSets members, bool in_node) {
    const bool is_part = members.front().size() > 1 && members.front().size() < ranks;
    if (is_part && std::ranges::count(groups, members, &RankGroup::members) == 0)
      groups.push_back({std::move(where), std::move(members), in_node});
  };

  for (std::ptrdiff_t count = 2; count < std::ssize(first); count *= 2)
    add(fmt::format("on {} GPUs of a node", count), {{first.begin(), first.begin() + count}}, true);
  std::set<int> types;
  for (const JobNode& node : nodes) {
    if (types.size() == most_node_types || !types.insert(scenario.cluster.type_of(node.machine)).second)
      continue;
    add(types.size() == 1 ? "inside a node" : fmt::format("inside node {}", node.number), {node.ranks}, true);
  }
  // A scenario of a few GPUs a node is often one group of a job that has them all.
  const std::vector<int> whole =
      nodes_of_job(scenario.cluster, on_whole_nodes(scenario.cluster, scenario.job)).front().ranks;
  if (whole.size() > first.size()) groups.push_back({"on all GPUs of a node", {whole}, true, true});
  const auto outside =
      std::ranges::find_if(nodes, [&](const JobNode& node) { return node.machine != nodes.front().machine; });
  add("inside an NVLink domain", {first_ranks({nodes.begin(), outside})}, true);

  const bool one_domain = outside == nodes.end();
  if (!one_domain) add("between two nodes", {{first.front(), outside->ranks.front()}}, false);
  add("on one GPU of each node", {rail_ranks(nodes, 0)}, one_domain);
  if (uses_sockets(transport_kind(scenario.cluster, scenario.nccl))) {
    // Each has its own socket threads, and they share the cores.
    RankSets rails;
    const auto fewest = std::ranges::min(nodes, {}, [](const JobNode& node) { return node.ranks.size(); });
    for (std::size_t place = 0; place < fewest.ranks.size(); ++place)
      rails.push_back(rail_ranks(nodes, place));
    add("on each rail at once", std::move(rails), false);
  }
  if (!scenario.split.empty()) add("in the groups of NCCL_TESTS_SPLIT", scenario.split, false);
  if (ranks > 1) groups.push_back({"on all ranks", {}, one_domain});
  return groups;
}

std::vector<RankGroup> rarer_groups(const Scenario& scenario) {
  constexpr std::size_t largest_divisor = 16;
  const std::vector<JobNode> nodes = nodes_of_job(scenario.cluster, scenario.job);
  std::vector<RankGroup> groups;
  for (std::size_t count = 2; count < nodes.front().ranks.size(); count *= 2)
    groups.push_back({fmt::format("on {} GPUs of each node", count), {first_ranks(nodes, count)}});
  for (std::size_t count = 2; count < nodes.size(); ++count) {
    if (!std::has_single_bit(count) && (count > largest_divisor || nodes.size() % count != 0)) continue;
    const auto some = std::span(nodes).first(count);
    groups.push_back({fmt::format("on one GPU of {} nodes", count), {rail_ranks(some, 0)}});
    groups.push_back({fmt::format("on {} nodes", count), {first_ranks(some)}});
  }
  return groups;
}

std::optional<Edit> ranks_in_fabric_order(const Scenario& scenario) {
  const std::vector<int> nodes = nodes_in_fabric_order(scenario);
  if (nodes.empty()) return std::nullopt;
  const bool is_packed = std::ranges::is_sorted(nodes) && nodes.back() + 1 == std::ssize(nodes);
  return Edit("job.placement", is_packed ? Literal("packed") : Literal::list(nodes));
}

Scenario for_group(Scenario scenario, const RankGroup& group) {
  scenario.split = group.members;
  if (group.of_whole_nodes) scenario.job = on_whole_nodes(scenario.cluster, scenario.job);
  if (!group.members.empty()) {
    scenario.job.gpus_per_thread = 1;
    scenario.job.late_starts.clear();
  }
  return scenario;
}

}  // namespace collsim::inline study
