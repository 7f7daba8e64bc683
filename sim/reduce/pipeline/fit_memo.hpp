#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "sim/reduce/pipeline/fit.hpp"
#include "sim/reduce/problem.hpp"
#include "sim/timing/simulate.hpp"

namespace collsim::inline reduce {

struct FittedSample {
  Fit fit;
  Stats stats;
  std::shared_ptr<const CallRecord> record;  // if one was asked for
};

/// The fits that the predictions of one run share. A sample knows nothing of faults, the fabric, the seed or
/// the length of the true job and call, so predictions that differ only in those have the same fit.
class FitMemo {
 public:
  /// What `fit` gives for these problems on a sample's system. Threads may call it side by side.
  FittedSample find(const System& sample, std::span<const Problem> problems, const SimulationOptions& options,
                    const std::function<FittedSample()>& fit);

 private:
  struct Entry {
    std::mutex fitting;
    std::optional<FittedSample> fitted;
  };
  struct Shelf {
    Machine machine;
    Network network;
    std::map<std::string, Entry> entries;  // by all else that a sample depends on
  };

  Entry& entry(const Cluster& cluster, std::string description);

  std::mutex listing_;
  std::deque<Shelf> shelves_;
};

/// Options that have a memo already keep theirs.
template <class Options>
Options with_memo(Options options, FitMemo& fits) {
  if (options.fits == nullptr) options.fits = &fits;
  return options;
}

}  // namespace collsim::inline reduce
