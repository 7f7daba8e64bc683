#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/hardware/switches.hpp"

namespace collsim::inline study {

struct PartName {
  std::string_view one;  // its key under `prices`
  std::string_view many;
};
inline constexpr std::array<PartName, 4> part_names{
    {{"node", "nodes"}, {"nic", "nics"}, {"switch", "switches"}, {"cable", "cables"}}};

/// All the parts of a cluster that go by one name.
struct PartStock {
  std::int64_t count = 0;
  /// Those among them that would not sell for the same, as "8 x b200" and "4 x gb200".
  std::set<std::string> models;
};

/// How many links have each rate.
using LinkCounts = std::map<Rate, std::int64_t>;

/// What a cluster is built from, whether or not a job uses all of it.
struct Parts {
  PartStock nodes;     // trays of an NVLink domain, whose NVLink switches go with them
  PartStock nics;      // cards, of any number of ports
  PartStock switches;  // of the network
  PartStock cables;    // from each port that is plugged in, and between switches

  int gpus = 0;
  int nodes_per_domain = 1;
  /// From the leaves up. Without a fabric, the one switch is the only leaf.
  std::vector<TierPorts> tiers;
  std::array<LinkCounts, 3> links_below;  // each of those
  LinkCounts links_across;                // within a tier, as between sites
  bool has_fabric = false;
  int planes = 1;
  Sites sites;

  /// In the order of `part_names`.
  std::array<const PartStock*, part_names.size()> all() const { return {&nodes, &nics, &switches, &cables}; }
};

Parts count_parts(const Cluster& cluster);

}  // namespace collsim::inline study
