#pragma once

#include <functional>
#include <string>
#include <vector>

#include "validate/run/group/listener.hpp"

namespace collsim::run::net {

inline constexpr int most_ranks = 128;

/// How one rank is attached to the network.
struct Attachment {
  /// Channel c uses entry c modulo their number. With none, the root uses loopback, and any other rank the
  /// interface through which it reaches the root.
  std::vector<Interface> interfaces;
  PortSpan ports;
  Time timeout = Time::from_seconds(30);
};

/// The ranks of a run, which meet as NCCL's do: each calls the root and learns its successor, they form a
/// ring, and they all-gather their addresses over it.
class Group {
 public:
  /// Becomes rank 0. `publish` gets the id that the others need, before they are waited for.
  static Group found(int ranks, const Attachment& attachment,
                     const std::function<void(const UniqueId&)>& publish);
  /// With no rank, takes the next that is free.
  static Group join(const UniqueId& id, std::optional<int> rank, const Attachment& attachment);

  int rank() const { return rank_; }
  int ranks() const { return ranks_; }
  Time timeout() const { return timeout_; }
  const std::vector<Interface>& interfaces() const { return interfaces_; }

  /// Every rank's text, by rank. No rank returns before all have called.
  std::vector<std::string> all_gather(const std::string& text);
  std::string from_root(const std::string& text) { return all_gather(rank_ == 0 ? text : "").front(); }
  void barrier() { all_gather(""); }
  /// Between neighbours: the mean over the ring, as the root sees it. All ranks must call it.
  Time measure_round_trip();
  Bytes path_mtu() const { return next_->path_mtu(); }

  /// The two ends of one socket of a connection. Connecting does not wait for the other end to accept.
  TcpSocket connect(int to, int channel, int socket);
  TcpSocket accept(int from, int channel, int socket);

 private:
  Group(const Attachment& attachment, const Interface& fallback, const UniqueId::Secret& secret);
  void form_ring(const Address& next);
  TcpSocket claim(const Tag& tag);
  std::string describe(int rank) const;

  int rank_ = 0;
  int ranks_ = 1;
  Time timeout_;
  bool bound_;  // to the interfaces, when sending too
  std::vector<Interface> interfaces_;
  UniqueId::Secret secret_;
  Listener listener_;
  std::optional<TcpSocket> next_;
  std::optional<TcpSocket> previous_;
  std::vector<std::vector<Address>> addresses_;  // by rank and interface
};

/// Reads a whole number that a peer sent.
std::int64_t peer_number(std::string_view text, std::int64_t least, std::int64_t most);

}  // namespace collsim::run::net
