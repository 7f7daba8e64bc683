#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/base/value.hpp"
#include "model/hardware/import/ib_dump.hpp"
#include "model/hardware/import/sketch.hpp"

namespace collsim::inline hardware {

struct IbHca : IbLink {
  std::string name;
  int leaf = 0;
};

/// The compute hosts of a dump, in natural order.
struct IbHosts {
  std::vector<std::string> names;
  std::vector<std::string> hca_names;                   // that most of them have
  std::vector<std::vector<std::optional<IbHca>>> hcas;  // by host, and in the places of those names
  bool are_hcas_stated = false;
  std::vector<TopologyAssumption> assumed;
};

/// Follows the fabric's `hosts` and `hcas`, where it has them.
IbHosts find_compute_hosts(const IbDump& dump, const Value& fabric);

}  // namespace collsim::inline hardware
