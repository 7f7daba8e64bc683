#pragma once

#include <optional>
#include <vector>

#include "model/hardware/import/debug_log.hpp"
#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"

namespace collsim::inline nccl {

/// A "AllReduce: 1024 Bytes -> Algo RING proto LL" line.
struct LoggedChoice {
  std::optional<Collective> collective;
  Bytes size;
  Algorithm algorithm;
  Protocol protocol;

  bool operator==(const LoggedChoice&) const = default;
};

/// A cell of the table that NCCL_DEBUG_SUBSYS=TUNING prints, unless its bandwidth is 0.
struct LoggedEstimate {
  Collective collective;
  Algorithm algorithm;
  Protocol protocol;
  Time latency;
};

struct LoggedTuning {
  std::vector<LoggedChoice> choices;  // each once
  std::vector<LoggedEstimate> estimates;
};

LoggedTuning read_logged_tuning(const LoggedPlan& plan);

}  // namespace collsim::inline nccl
