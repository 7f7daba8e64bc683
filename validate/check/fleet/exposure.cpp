#include "validate/check/fleet/exposure.hpp"

#include <algorithm>
#include <set>

#include "validate/check/range.hpp"

namespace collsim::check {
namespace {

/// Those through which the first node of NCCL's sends. A tree takes the ports of the rings.
std::set<DeviceId> ports_in_use(const Plan& plan, Collective collective) {
  const Layout& layout = plan.layout();
  std::set<DeviceId> ports;
  const auto add = [&](Algorithm algorithm, int channel, int from, int to) {
    if (layout.node_of(from) != 0 || layout.node_of(to) == 0) return;
    const Hop hop = plan.hop(algorithm, channel, from, to);
    ports.insert(hop.send.ports.begin(), hop.send.ports.end());
  };
  const auto local = static_cast<int>(layout.ranks_of(0).size());
  if (is_point_to_point(collective)) {
    const int peers = collective == Collective::sendrecv ? 1 : std::min(local, layout.ranks() - local);
    for (int peer = 0; peer < peers; ++peer) add(Algorithm::p2p, 0, local - 1, local + peer);
    return ports;
  }
  for (int channel = 0; channel < plan.channels(); ++channel) {
    const std::vector<int> ring = layout.ring(channel);
    add(Algorithm::ring, channel, ring[local - 1], ring[local]);
  }
  return ports;
}

/// As the cluster itself has it, if a dump of its fabric tells.
std::string name_of_port(const Cluster& cluster, int machine, DeviceId port, int rail) {
  if (cluster.fabric && rail < std::ssize(cluster.fabric->hca_names()) &&
      !cluster.fabric->hca_names()[rail].empty())
    return cluster.fabric->hca_names()[rail];
  const std::string& name = cluster.machine_at(machine).devices[port].name;
  return name.substr(name.rfind('/') + 1);
}

}  // namespace

Exposure exposure_of(const HealthyRun& run) {
  const System& system = run.expectation.healthy.system();
  const Cluster& cluster = system.cluster();
  Exposure exposure{.gpus = run.blank.ranks / run.blank.nodes,
                    .gpus_of_node = cluster.gpus_per_node(),
                    .rails_of_node = survey_ports(cluster).rails};
  if (system.layout().nodes() == 1) return exposure;

  const int machine = system.plan().machine_of(0);
  std::set<int> rails;
  for (const DeviceId port : ports_in_use(system.plan(), run.expectation.collective)) {
    const int rail = system.rail_of(machine, port);
    if (rails.insert(rail).second && exposure.gpus == 1)
      exposure.nic += (exposure.nic.empty() ? "" : "+") + name_of_port(cluster, machine, port, rail);
  }
  exposure.rails.assign(rails.begin(), rails.end());
  const CheckedPoint& largest = *std::ranges::max_element(
      run.blank.points, {}, [](const CheckedPoint& point) { return point.call.size; });
  // Between two nodes a tree sends half of what a ring does.
  const bool is_tree = largest.algorithm == Algorithm::tree || largest.algorithm == Algorithm::nvls_tree;
  exposure.fills_nics =
      largest.call.size >= large_size && !(is_tree && system.layout().nodes() == 2 && exposure.gpus > 1);
  return exposure;
}

}  // namespace collsim::check
