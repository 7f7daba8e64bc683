#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/hardware/cluster.hpp"

namespace collsim::logs {

/// Where the hosts of a log lie on a fabric that names its nodes.
struct HostPlacement {
  std::vector<int> nodes;               // in rank order, with those of one NVLink domain together
  std::optional<std::string> stranger;  // the first host that the fabric lacks; then there are no nodes
};

/// `hosts` has the host of each rank. Names match whatever their case, and with or without a domain.
HostPlacement place_hosts(std::span<const std::string> hosts, const Cluster& cluster);

}  // namespace collsim::logs
