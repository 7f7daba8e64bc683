#pragma once

#include <optional>

#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"
#include "model/nccl/registration.hpp"

namespace collsim::inline nccl {

/// How NCCL sends one message of a group.
struct MessageCut {
  Bytes part;  // for each channel; the last takes what is left
  Protocol protocol;
  Bytes chunk;
};

/// What settles that for a message of any size.
struct MessageRules {
  Bytes smallest_part;
  Bytes largest_part;
  int usual_parts;  // more are used only to stay under the largest
  int most_parts;
  /// LL is used up to this size for each part, or with `ll_counts_most_parts` for each that there could be.
  std::optional<Bytes> ll_threshold;
  bool ll_counts_most_parts;
  bool ll_over_network;
  Bytes ll_chunk;
  Bytes simple_chunk;
  std::optional<Bytes> given_chunk;
  Bytes part_grain = 4_KiB;
  /// Between registered buffers, Simple does not cut a part into chunks.
  bool whole_to_peers = false;
  bool whole_over_network = false;

  MessageCut cut(Bytes message, bool over_network) const;
};

/// The channels that sends and receives may use.
int p2p_channels(const Communicator& comm);
/// The most that one message is spread over, for a rank that talks to so many peers at once.
int p2p_channels_per_peer(const Communicator& comm, int peers);
/// How NCCL runs a call as grouped sends and receives.
Choice choose_p2p(const Communicator& comm, const Call& call, Registration registration);

}  // namespace collsim::inline nccl
