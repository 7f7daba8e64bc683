#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"

namespace collsim::inline nccl {

/// A polygon over the logarithms of size and ranks, within which a tuner picks one algorithm and protocol.
struct TunerRegion {
  struct Point {
    double size;
    double ranks;
  };
  /// For sizes within bounds, in place of NCCL's count. It has one of the two rules.
  struct Channels {
    Bytes from;
    Bytes to;
    /// Whichever count gives the largest chunk, the last on a tie.
    std::vector<int> largest_chunk_among;
    /// One for each so many bytes of a rank, if that makes no more than `most`.
    Bytes one_for_each;
    int most = 0;
  };

  Collective collective;
  int ranks_per_node;
  Algorithm algorithm;
  Protocol protocol;
  std::vector<Point> corners;
  std::optional<Channels> channels;

  /// Its edge counts as inside.
  bool holds(const Call& call, int ranks) const;
};

/// A vendor's tuner. The first region that holds a call, and whose algorithm and protocol are allowed,
/// decides.
struct TunerRegions {
  int least_nodes;
  std::vector<TunerRegion> regions;
};

/// Reads a file of topologies/plugins/tuners.
TunerRegions read_tuner_regions(const std::string& name);

}  // namespace collsim::inline nccl
