// The tokens that cross the network, listed by ends and never by pairs: every rank's tokens have the same
// chances, so what goes between two ranks is a product.

#pragma once

#include <vector>

#include "model/nccl/expert_routing.hpp"
#include "sim/timing/system.hpp"

namespace collsim::inline reduce {

/// A rank at one end of the network.
struct Terminal {
  int rank;
  int node;
  double weight;
  std::vector<DeviceId> ports;
  std::optional<int> relay;  // the rank whose NIC it sends through
  double tokens = 0;         // to or from all the terminals at the other end
};

/// Each source sends each sink in another node the product of their weights in tokens, over those of their
/// queue pairs whose channel is `turn` modulo `turns`. The sinks are on one rail.
struct TokenCrossing {
  std::vector<Terminal> sources;
  std::vector<Terminal> sinks;
  int turn;
  int turns;  // the NICs that a GPU takes in turn
};

/// One communicator's part in a dispatch or a combine.
struct TokenTraffic {
  TokenTraffic(System communicator, const Call& call);

  System system;
  Choice choice;
  Bytes token;  // on the wire
  std::vector<TokenCrossing> crossings;

  const ExpertRouting& routing() const { return *choice.routing; }
};

/// For each of a system's communicators.
std::vector<TokenTraffic> list_token_traffic(const System& system, const Call& call);

}  // namespace collsim::inline reduce
