#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "model/base/units.hpp"

namespace collsim::inline nccl {

/// In NCCL's order, which breaks ties. P2P stands for grouped sends and receives. The symmetric kernels, with
/// and without the NVSwitch's multicast, have an LL form and one that counts as Simple. DeepEP's two kinds
/// of kernel count as Simple too. The rest are what-ifs.
enum class Algorithm {
  tree,
  ring,
  collnet_direct,
  collnet_chain,
  nvls,
  nvls_tree,
  pat,
  p2p,
  symmetric,
  symmetric_multicast,
  deepep,
  deepep_low_latency,
  hierarchical_all_reduce,
  hierarchical_alltoall,
  ring_alltoall,
  bruck
};
inline constexpr std::array<std::string_view, 16> algorithm_names{
    "Tree",         "Ring",         "CollNetDirect", "CollNetChain", "NVLS",   "NVLSTree",
    "PAT",          "P2P",          "Symmetric",     "SymmetricMC",  "DeepEP", "DeepEP-LL",
    "Hierarchical", "Hierarchical", "RingAllToAll",  "Bruck"};

constexpr bool is_what_if(Algorithm algorithm) { return algorithm > Algorithm::deepep_low_latency; }
constexpr bool is_deepep(Algorithm algorithm) {
  return algorithm == Algorithm::deepep || algorithm == Algorithm::deepep_low_latency;
}
constexpr bool is_symmetric(Algorithm algorithm) {
  return algorithm == Algorithm::symmetric || algorithm == Algorithm::symmetric_multicast;
}
constexpr bool uses_nvswitch(Algorithm algorithm) {
  return algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree;
}
constexpr bool is_collnet(Algorithm algorithm) {
  return algorithm == Algorithm::collnet_direct || algorithm == Algorithm::collnet_chain;
}
/// Whether a rank uses its connections one after another, and not all at once.
constexpr bool takes_peers_in_turn(Algorithm algorithm) {
  return algorithm == Algorithm::pat || algorithm == Algorithm::p2p || algorithm == Algorithm::bruck ||
         algorithm == Algorithm::hierarchical_alltoall;
}

enum class Protocol { ll, ll128, simple };
inline constexpr std::array<std::string_view, 3> protocol_names{"LL", "LL128", "Simple"};

constexpr std::string_view name(Algorithm value) { return algorithm_names[static_cast<std::size_t>(value)]; }
constexpr std::string_view name(Protocol value) { return protocol_names[static_cast<std::size_t>(value)]; }

/// Slots in a connection's circular buffer (NCCL_STEPS).
inline constexpr int buffer_slots = 8;

/// Bytes on the wire for each byte of payload: LL pairs 4 B of data with a 4 B flag, LL128 120 B with 8 B.
constexpr double wire_factor(Protocol protocol) {
  return protocol == Protocol::ll ? 2 : protocol == Protocol::ll128 ? 128.0 / 120 : 1;
}

/// An algorithm and protocol that NCCL may use for a call, with NCCL's own estimate.
struct Candidate {
  Algorithm algorithm;
  Protocol protocol;
  Time estimate;
};

/// Who picks the algorithm and the protocol.
enum class Chooser {
  nccl,
  table,         // the example tuner plugin, by the user's table
  vendor_tuner,  // by its published regions
  closed_tuner,  // whose rules are not known, so that it is taken to pick the fastest
};
inline constexpr std::array<std::string_view, 4> chooser_names{"nccl", "table", "vendor_tuner",
                                                               "closed_tuner"};
constexpr std::string_view name(Chooser value) { return chooser_names[static_cast<std::size_t>(value)]; }

/// What the NICs send from and receive into.
enum class NicAccess {
  staged,     // NCCL's own buffers
  direct,     // the caller's
  offloaded,  // the caller's, in a ring where the GPUs only tell the NICs when
};

/// The most that goes in one piece where no buffer of NCCL's has to hold it (NCCL_MAX_NET_SIZE).
inline constexpr Bytes unstaged_chunk = 1_GiB;

struct MessageRules;
class ExpertRouting;

/// How NCCL runs one call.
struct Choice {
  Algorithm algorithm = Algorithm::ring;
  Protocol protocol = Protocol::simple;
  /// How Call::block is cut, in order and with none empty: a share for each channel, or for P2P the parts of
  /// each message. A call of no bytes has no shares.
  std::vector<Bytes> shares;
  /// The channels that carry data: one for each share, or for P2P those that the busiest rank uses.
  int channels = 0;
  /// The payload of a full chunk.
  Bytes chunk;
  /// A ring all-reduce cuts its last round into multiples of this, and leaves the other chunks empty.
  Bytes short_chunk_grain = 16_B;
  /// The warps of a block that may move data: 16 for 512 threads, before NCCL trims them for a small message.
  int warps = 16;
  /// P2P only: what messages to other nodes use in place of `protocol` and `chunk`.
  Protocol network_protocol = Protocol::simple;
  Bytes network_chunk;
  /// alltoallv only: how a message of any size is cut. The members above describe the average one.
  std::shared_ptr<const MessageRules> messages;
  /// DeepEP only, whose `channels` are SMs. It holds for one communicator's layout.
  std::shared_ptr<const ExpertRouting> routing;
  Chooser chooser = Chooser::nccl;
  /// Peers or the NVSwitch work on the caller's buffers, so nothing is copied into or out of NCCL's.
  bool registered = false;
  NicAccess nics = NicAccess::staged;

  bool uses_callers_buffers() const { return registered || nics != NicAccess::staged; }
};

}  // namespace collsim::inline nccl
