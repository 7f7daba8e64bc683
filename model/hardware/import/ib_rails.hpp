#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/hardware/cluster.hpp"
#include "model/hardware/import/ib_hosts.hpp"

namespace collsim::inline hardware {

/// The names of one node's ports, by rail, as a fault takes them.
std::vector<std::string> name_ports(const Cluster& type);

/// Which of the hosts' HCAs the ports of one type of node stand for.
struct IbRails {
  /// By rail, a place among the hosts' `hca_names`. None for a port that the dump lacks.
  std::vector<std::optional<int>> places;
  std::vector<Rate> healthy;  // by rail; zero if the dump names no rate
  Rate usual;                 // of them all
  bool are_named = false;     // the ports have the HCAs' names
};

/// Ports go by their names if the dump has those. Otherwise they take the HCAs in order, and the slower ones
/// are left out unless each port has an HCA just so.
IbRails match_rails(const IbHosts& hosts, const Cluster& type);

}  // namespace collsim::inline hardware
