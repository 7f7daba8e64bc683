#pragma once

#include <string>
#include <vector>

#include "sim/experiment/range/spread.hpp"
#include "sim/timing/call_result.hpp"
#include "sim/timing/system.hpp"

// The cases that few measurements or none back, each known by its key in topologies/accuracy/unbacked.yaml.

namespace collsim::inline experiment {

struct Unbacked {
  Spread spread;
  std::string reason;  // a clause that can follow "because"
};

const Unbacked& unbacked(const std::string& key);

/// Those that the hardware and the algorithm of a timed call fall under. Measuring it would remove them.
std::vector<std::string> find_unbacked(const System& system, const CallResult& result);

}  // namespace collsim::inline experiment
