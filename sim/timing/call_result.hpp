#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"
#include "sim/timing/timing.hpp"

namespace collsim::inline timing {

/// How a call's time varies with the seed of ECMP.
struct SeedSpread {
  struct Draw {
    int seed;
    Time time;
  };
  int count;
  Draw best;
  Draw median;  // of an even count, the slower of the middle two
  Draw worst;
};

/// The fault that costs a call most, and the runs that show it.
struct Culprit {
  int fault;  // its place in the scenario's list
  std::string name;
  std::optional<Time> mended;  // without it; none if other faults would keep the call as slow
  Time healthy;                // without any
};

/// Where 80% of healthy runs should fall.
struct TimeRange {
  Time low;
  Time high;
  /// The measurements that it comes from: "rdma/exchange" for a row of the built-in table, or "profile".
  std::string basis;
  std::vector<std::string> widened_by;  // what no measurement backs, by its key in unbacked.yaml
};

struct CallResult {
  Call call;
  Choice choice;
  std::optional<Timing> timing;     // absent with plan_only; of the median seed
  std::optional<SeedSpread> seeds;  // if there are several, and they are stated or their spread is wanted
  std::optional<Culprit> culprit;
  std::optional<int> seed;         // of the timing
  std::optional<TimeRange> range;  // once `add_range` has drawn it

  Time time() const { return timing.value().time; }
};

}  // namespace collsim::inline timing
