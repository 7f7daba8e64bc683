#include "validate/logs/host_placement.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/hardware/fabric.hpp"

namespace collsim::logs {
namespace {

/// nccl-tests cuts a name at its first dot.
std::string short_name(std::string_view host) { return lower_case(host.substr(0, host.find('.'))); }

}  // namespace

HostPlacement place_hosts(std::span<const std::string> hosts, const Cluster& cluster) {
  const std::vector<std::string>& known = cluster.fabric->hosts();
  std::map<std::string, int> node_of;
  for (int node = 0; node < std::min<std::ptrdiff_t>(cluster.nodes(), std::ssize(known)); ++node)
    node_of.emplace(short_name(known[node]), node);

  std::vector<int> nodes;
  std::set<int> placed;
  std::map<int, std::size_t> turn_of_machine;
  for (const std::string& host : hosts) {
    const auto found = node_of.find(short_name(host));
    if (found == node_of.end()) return {.stranger = host};
    if (placed.insert(found->second).second) nodes.push_back(found->second);
    turn_of_machine.emplace(found->second / cluster.nodes_per_machine, turn_of_machine.size());
  }
  std::ranges::stable_sort(nodes, {},
                           [&](int node) { return turn_of_machine.at(node / cluster.nodes_per_machine); });
  return {nodes};
}

}  // namespace collsim::logs
