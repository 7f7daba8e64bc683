#include "validate/run/group/address.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <memory>
#include <system_error>
#include <vector>

#include "model/base/integer_text.hpp"

namespace collsim::run::net {
namespace {

const sockaddr_in& v4(const sockaddr* raw) { return *reinterpret_cast<const sockaddr_in*>(raw); }
const sockaddr_in6& v6(const sockaddr* raw) { return *reinterpret_cast<const sockaddr_in6*>(raw); }

std::optional<Address> parse_host(const std::string& host) {
  sockaddr_in four{.sin_family = AF_INET};
  if (inet_pton(AF_INET, host.c_str(), &four.sin_addr) == 1)
    return Address::from(reinterpret_cast<const sockaddr&>(four));
  sockaddr_in6 six{.sin6_family = AF_INET6};
  if (inet_pton(AF_INET6, host.c_str(), &six.sin6_addr) == 1)
    return Address::from(reinterpret_cast<const sockaddr&>(six));
  return std::nullopt;
}

/// Those that are up, IPv4 first. Link-local addresses mean nothing to another machine, and are left out.
std::vector<Interface> all_interfaces() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::vector<Interface> found;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
      if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != family) continue;
      if ((entry->ifa_flags & IFF_UP) == 0) continue;
      if (family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&v6(entry->ifa_addr).sin6_addr)) continue;
      found.push_back({entry->ifa_name, Address::from(*entry->ifa_addr)});
    }
  }
  return found;
}

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
  if (const auto bare = parse_host(std::string(text))) return bare;
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const auto port = parse_integer<std::uint16_t>(text.substr(colon + 1));
  const auto address = parse_host(std::string(host));
  return address && port ? std::optional(address->with_port(*port)) : std::nullopt;
}

Address Address::from(const sockaddr& raw) {
  Address address;
  address.storage_.ss_family = raw.sa_family;
  std::memcpy(&address.storage_, &raw, address.raw_size());
  return address;
}

Address Address::of_socket(int descriptor) {
  Address address;
  socklen_t size = sizeof address.storage_;
  if (getsockname(descriptor, reinterpret_cast<sockaddr*>(&address.storage_), &size) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot read a socket's address");
  return address;
}

socklen_t Address::raw_size() const {
  return family() == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
}

int Address::port() const { return ntohs(family() == AF_INET ? v4(raw()).sin_port : v6(raw()).sin6_port); }

Address Address::with_port(int port) const {
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  Address other = *this;
  const std::uint16_t field = htons(static_cast<std::uint16_t>(port));
  std::memcpy(reinterpret_cast<char*>(&other.storage_) + offsetof(sockaddr_in, sin_port), &field,
              sizeof field);
  return other;
}

bool Address::is_loopback() const { return host().starts_with("127.") || host() == "::1"; }

std::string Address::host() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const void* bits =
      family() == AF_INET ? static_cast<const void*>(&v4(raw()).sin_addr) : &v6(raw()).sin6_addr;
  inet_ntop(family(), bits, text.data(), text.size());
  return text.data();
}

std::string Address::text() const {
  return fmt::format("{}:{}", family() == AF_INET ? host() : "[" + host() + "]", port());
}

std::optional<Rate> Interface::speed() const {
  double megabits = 0;
  std::ifstream("/sys/class/net/" + name + "/speed") >> megabits;
  return megabits > 0 ? std::optional(Rate::from_gigabits(megabits / 1000)) : std::nullopt;
}

std::optional<Interface> find_interface(std::string_view name_or_address) {
  const std::optional<Address> address = Address::parse(name_or_address);
  for (const Interface& interface : all_interfaces()) {
    if (address ? interface.address.text() == address->text() : interface.name == name_or_address)
      return interface;
  }
  return std::nullopt;
}

std::string list_interfaces() {
  std::string text;
  for (const Interface& interface : all_interfaces())
    text += fmt::format("{}{} ({})", text.empty() ? "" : ", ", interface.name, interface.address.host());
  return text;
}

}  // namespace collsim::run::net
