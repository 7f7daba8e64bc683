#pragma once

#include <array>
#include <map>
#include <unordered_map>
#include <vector>

#include "sim/reduce/exchange/batches.hpp"
#include "sim/reduce/exchange/ways.hpp"

namespace collsim::inline reduce {

/// What a bundle's messages together ask of the hardware. Paces and loads are for each byte of the largest.
struct Cargo {
  struct OnLink {
    int link;  // its place on the machine
    Pace pace;
    double load;
  };
  struct OnProxy {
    int proxy;  // its rank, less that of the team's first
    Time work;
    Time of_cores;  // which its socket threads run on
  };
  struct AtEnd {
    std::vector<OnLink> links;
    std::vector<OnProxy> proxies;
  };
  /// Bytes that take one path between the switches.
  struct Stream {
    int sender;  // members of the teams
    int receiver;
    int flow;  // counted in its connection
    Endpoint out;
    Endpoint in;
    double load;
  };

  MessagePart largest;
  Way way;  // of the largest
  int messages = 0;
  AtEnd sending;
  AtEnd receiving;
  std::vector<Stream> streams;
};

/// Adds up the cargo of one communicator's bundles. Those that are alike share theirs.
class Cargoes {
 public:
  Cargoes(const System& communicator, const Problem& problem, const Teams& teams, const Batches& batches);

  /// Of a bundle like this one from a team. With uneven traffic it holds until the next call.
  const Cargo& of(int from, const Bundle& bundle);
  /// The cluster's number for a team's machine.
  int machine_of(int team) const { return machines_[team]; }

 private:
  /// What bundles between two kinds of team have in common.
  struct Pattern {
    std::vector<std::array<Way, protocol_names.size()>> ways;  // by sender and receiver
    std::vector<Cargo> cargoes;                                // by part
  };
  struct Sum {
    Time work;
    double bytes = 0;
  };

  void add_up(Cargo& cargo, Pattern& pattern, int from, const Bundle& bundle);
  void add_streams(Cargo& cargo, const Way& way, int sender, int receiver, const MessagePart& part) const;

  const System& system_;
  const Teams& teams_;
  const Batches& batches_;
  bool uneven_;
  Ways ways_;
  std::vector<int> machines_;  // by team
  std::vector<int> kinds_;     // by team
  /// By kind of team and by channel: the first channel on which its machine uses the same NICs.
  std::vector<std::vector<int>> like_channels_;
  std::map<Time, std::size_t> distances_;  // numbered as they are met
  std::unordered_map<std::uint64_t, Pattern> patterns_;
  std::array<std::vector<Sum>, 2> sums_;  // by side and link
  Cargo latest_;
};

}  // namespace collsim::inline reduce
