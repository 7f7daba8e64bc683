#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "validate/run/group/tcp_socket.hpp"

namespace collsim::run::net {

/// Where the root listens, and the random part that tells the ranks of a run from anyone else.
struct UniqueId {
  using Secret = std::array<char, 32>;  // hexadecimal digits

  Address root;
  Secret secret{};

  static Secret new_secret();
  /// "10.0.0.1:41234/<32 digits>".
  static std::optional<UniqueId> parse(std::string_view text);
  std::string text() const;
};

/// What a new connection is for.
struct Tag {
  enum Purpose : std::uint32_t { join, ring, link };

  std::uint32_t purpose = join;
  std::uint32_t from = 0;  // a rank
  std::uint32_t channel = 0;
  std::uint32_t socket = 0;  // 0 is the control socket

  auto operator<=>(const Tag&) const = default;
};

/// The first thing that the connecting end must do.
void introduce(TcpSocket& socket, const UniqueId::Secret& secret, const Tag& tag);

/// Accepts connections that open with the secret. Others are dropped, and cannot hold up the rest.
class Listener {
 public:
  /// Listens on each interface.
  Listener(const std::vector<Interface>& interfaces, PortSpan ports, const UniqueId::Secret& secret,
           Time timeout);

  std::vector<Address> addresses() const;
  /// The next connection with this tag, or nothing if none comes within the time-out. Throws at once if the
  /// peer of `lifeline` goes away.
  std::optional<TcpSocket> accept(const Tag& tag, const TcpSocket* lifeline = nullptr);

  /// As it travels: numbers are big-endian.
  struct Greeting {
    std::array<char, 8> protocol;
    UniqueId::Secret secret;
    Tag tag;
  };

 private:
  struct Stranger {
    TcpSocket socket;
    Greeting greeting{};
    std::size_t received = 0;
  };

  void admit_strangers();
  /// False while its greeting is incomplete.
  bool settle(Stranger& stranger);

  UniqueId::Secret secret_;
  Time timeout_;
  std::vector<FileDescriptor> sockets_;
  std::deque<Stranger> strangers_;  // oldest first
  std::multimap<Tag, TcpSocket> unclaimed_;
};

}  // namespace collsim::run::net
