#pragma once

#include <string>
#include <vector>

#include "validate/check/fleet/fleet.hpp"

namespace collsim::check {

/// Something that could be at fault.
struct Part {
  enum class Type {
    inside_host,   // its GPUs and the links between them
    host_network,  // all its ways to other hosts
    nic,
    rail,     // that NIC of every host
    leaf,     // a switch, for all that is on it
    uplinks,  // of one leaf
    spines,
    divide,  // between groups of hosts that the runs themselves show
    job,     // just these hosts together
    chance,  // one test goes wrong now and then, wherever it runs
  };

  Type type;
  std::string name;
  std::vector<HostId> hosts;
  int rail = 0;
  std::vector<std::size_t> runs;  // that depend on it
  double prior = 0;               // the logarithm of its odds before any run
};

/// Those that the runs can tell from the cluster as a whole.
std::vector<Part> list_parts(const Fleet& fleet);

}  // namespace collsim::check
