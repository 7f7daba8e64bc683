#pragma once

#include <optional>
#include <string>

#include "sim/reduce/extrapolation.hpp"
#include "sim/reduce/problem.hpp"
#include "sim/reduce/thinning.hpp"

namespace collsim::inline reduce {

/// What is left out of the simulation of a call. The empty one leaves nothing out, and is --exact.
struct Reduction {
  /// Smaller jobs are simulated, and their times extended. Each has `rest` machines more than its length.
  struct SmallerJobs {
    enum Kind {
      first_machines,
      thinned,   // machines from all over the job, as `thinning` picks them
      cut_ring,  // every rank, with the steps of a ring of this length
    };
    Kind kind;
    Series lengths;
    int rest = 0;
    std::optional<Thinning> thinning;
  };
  /// The trees whose longest paths are simulated for all nodes. The first alone needs equal shares.
  enum class TreePaths { none, both, first };
  /// A tree of fewer machines, on which the error of simulating only those paths is measured.
  struct LowerTree {
    int machines;
    std::optional<int> channels;
  };

  bool fewer_communicators = false;
  std::optional<SmallerJobs> smaller_jobs;
  std::optional<int> period;  // so many machines stand for all, in each job whose size allows it
  std::optional<MeanFabric> mean_fabric;
  TreePaths tree_paths = TreePaths::none;
  std::optional<LowerTree> lower_tree;
  std::optional<int> channels;  // so many stand for all
  /// The fewest rounds that are simulated, as a multiple of those that fill the pipeline.
  std::optional<int> pipeline_fills;
  bool fewer_iterations = false;  // the loop of calls ends once its pace is steady
  std::string obstacle;           // why the nodes do not stand for each other, if that costs time
};

/// A problem on the hardware and the communicators that run it.
struct SampleJob {
  System system;
  Problem problem;
};

/// A call on communicators that are simulated together, and the simulations that its reduction leaves.
struct ReducedCall {
  System system;
  Problem whole;  // of the first communicator
  Reduction reduction;
  bool own_choices = false;  // NCCL cuts the call in another way on some of the others
  std::int64_t ranks = 0;    // that it stands for, where a group's call has several of these

  Series lengths() const { return reduction.smaller_jobs ? reduction.smaller_jobs->lengths : Series(); }
  /// What is simulated for one of those lengths.
  SampleJob sample(std::int64_t length) const;
  /// The reduction's lower tree, with all of its nodes or only those on the longest paths.
  SampleJob lower_tree(Reduction::TreePaths paths) const;
  Series rounds(const Problem& problem) const;
};

/// The calls of a loop that a prediction is the mean of.
inline int count_iterations(const System& system) {
  return system.scenario().workload ? 1 : system.job().iterations;
}

/// What one simulation of a reduced call left out, in a few words: "fewer nodes, fewer chunks", or "none".
std::string describe(const ReducedCall& call, const Problem& simulated, bool fewer_rounds, bool fewer_calls);

}  // namespace collsim::inline reduce
