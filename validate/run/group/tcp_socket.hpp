#pragma once

#include <poll.h>

#include <chrono>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

#include "model/base/descriptor.hpp"
#include "validate/run/group/address.hpp"

namespace collsim::run::net {

/// Another rank went away, fell silent or broke the protocol.
class PeerError : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

[[noreturn]] void throw_errno(const std::string& what);

/// "the time-out of 30s".
std::string describe_timeout(Time timeout);

class Stopwatch {
 public:
  Time elapsed() const {
    return Time::from_seconds(std::chrono::duration<double>(Clock::now() - start_).count());
  }
  void restart() { start_ = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Sleeps until one of the descriptors is ready. False if none was within the limit.
bool wait_for_any(std::span<pollfd> descriptors, Time limit);

FileDescriptor open_tcp_socket(int family);

enum class Direction { send, receive };
using ByteRange = std::span<std::byte>;

/// A non-blocking TCP connection with Nagle's algorithm off. Every failure throws PeerError.
class TcpSocket {
 public:
  /// `peer` is who errors say is at the other end.
  TcpSocket(FileDescriptor descriptor, std::string peer, Time timeout);
  /// Leaves through `from` if there is one, and otherwise where the routing table says.
  static TcpSocket connect(const Address& to, const std::optional<Interface>& from, std::string peer,
                           Time timeout);

  /// Moves as much of `first` and then `second` as the kernel takes or has now, and drops that from them.
  /// False if that is nothing.
  bool move_some(Direction direction, ByteRange& first, ByteRange& second);
  bool move_some(Direction direction, ByteRange& range);
  void move_all(Direction direction, ByteRange range);

  /// Short messages that carry their length.
  void send_text(std::string text);
  std::string receive_text();

  /// The kernel takes no more while so much waits to be sent. Bytes in flight do not count.
  void limit_unsent(Bytes most) const;

  pollfd readiness(Direction direction) const;
  /// Becomes ready when the peer has closed its end.
  pollfd hang_up() const { return {descriptor_.number(), POLLRDHUP, 0}; }
  /// Wakes any thread that waits on it, and makes all further use fail.
  void shut_down() const;
  Address near_end() const { return Address::of_socket(descriptor_.number()); }
  Bytes path_mtu() const;

  const std::string& peer() const { return peer_; }
  void rename_peer(std::string peer) { peer_ = std::move(peer); }
  Time timeout() const { return timeout_; }
  [[noreturn]] void fail_as_silent() const;
  [[noreturn]] void fail_as_lost(const std::string& reason) const;

 private:
  FileDescriptor descriptor_;
  std::string peer_;
  Time timeout_;
};

}  // namespace collsim::run::net
