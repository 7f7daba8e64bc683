#pragma once

#include <map>

#include "model/base/ranges.hpp"
#include "model/hardware/switches.hpp"

namespace collsim::inline hardware {

struct ListedSwitch {
  std::string name;
  IndexRanges nodes;
  IndexRanges rails;                         // empty for all
  std::map<int, IndexRanges> nodes_by_rail;  // if its rails differ; `nodes` is then all of these
  std::vector<Trunk> below;                  // to the switches that it lists
};

/// The leaf of each port.
struct Patching {
  int rails;
  std::vector<std::optional<SwitchId>> leaves;

  std::size_t index(Endpoint port) const { return static_cast<std::size_t>(port.node) * rails + port.rail; }
};

std::shared_ptr<const Switches> make_switch_graph(std::vector<ListedSwitch> listed, Patching patching);

}  // namespace collsim::inline hardware
