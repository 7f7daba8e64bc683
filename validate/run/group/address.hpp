#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>
#include <string_view>

#include "model/base/units.hpp"

namespace collsim::run::net {

/// An IPv4 or IPv6 address with a port.
class Address {
 public:
  /// "10.0.0.1", "10.0.0.1:5000", "fd00::1" or "[fd00::1]:5000". Names are never looked up.
  static std::optional<Address> parse(std::string_view text);
  static Address from(const sockaddr& raw);
  /// The near end of a socket.
  static Address of_socket(int descriptor);

  const sockaddr* raw() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  socklen_t raw_size() const;
  int family() const { return storage_.ss_family; }
  int port() const;
  Address with_port(int port) const;
  bool is_loopback() const;
  std::string host() const;
  std::string text() const;

 private:
  sockaddr_storage storage_{};
};

/// A network interface of this machine, with one of its addresses.
struct Interface {
  std::string name;
  Address address;

  /// Empty if its driver states none.
  std::optional<Rate> speed() const;
};

/// By its name or by one of its addresses.
std::optional<Interface> find_interface(std::string_view name_or_address);
/// "lo (127.0.0.1), eth0 (10.0.0.1)".
std::string list_interfaces();

/// Ports to listen on, both included. Port 0 lets the kernel choose.
struct PortSpan {
  int first = 0;
  int last = 0;
};

}  // namespace collsim::run::net
