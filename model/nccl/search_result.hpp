#pragma once

#include <vector>

#include "model/base/units.hpp"
#include "model/nccl/path_type.hpp"

namespace collsim::inline nccl {

/// What one channel looks like inside a node. The numbers are those of NCCL's log.
enum class Pattern { balanced_tree = 1, plain_tree = 3, ring = 4, nvls = 5, collnet_direct = 6 };

/// Whether a channel is a head, which serves all the GPUs of its node, and not a way through them.
constexpr bool has_heads(Pattern pattern) { return pattern >= Pattern::nvls; }

/// The terms on which NCCL looks for channels.
struct SearchTerms {
  Pattern pattern = Pattern::ring;
  Rate bw_intra;  // of one channel between GPUs
  Rate bw_inter;  // and to and from its NIC
  PathType type_intra = PathType::loc;
  PathType type_inter = PathType::pix;
  int cross_nic = 0;  // above 0, a channel may leave by another NIC than it came in by
  bool same_channels = true;

  bool operator==(const SearchTerms&) const = default;
};

/// One channel's way through a node, in the numbering of the node's View.
struct Itinerary {
  std::vector<int> gpus;  // or only the head
  int entry = 0;          // NICs, if the job has several nodes
  int exit = 0;
};

struct SearchResult : SearchTerms {
  int channels = 0;
  int hops = 0;
  std::vector<Itinerary> itineraries;
};

}  // namespace collsim::inline nccl
