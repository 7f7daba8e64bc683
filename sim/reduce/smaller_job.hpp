#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "sim/timing/system.hpp"

namespace collsim::inline reduce {

/// A job that is cheaper to simulate and stands for a large one, where an error of some percent does no harm.
/// Whatever is absent stays as it is.
struct SmallerJob {
  std::optional<int> iterations;
  std::vector<int> nodes;  // those that are kept
  /// The large job's choice, which NCCL might not make for the smaller one.
  std::optional<std::pair<Algorithm, Protocol>> forced;
};

/// Predicts one call of a healthy job. Most need nothing left out.
SmallerJob smaller_job_for_call(const System& system, const Call& call);

/// A fault slows it by about as much as the whole job. With a fault no node can stand for another, so the
/// whole job may take minutes.
SmallerJob smaller_job_for_faults(const System& system, Collective collective);

}  // namespace collsim::inline reduce
