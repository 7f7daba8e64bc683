#include "validate/run/group/listener.hpp"

#include <fmt/core.h>
#include <netinet/in.h>

#include <algorithm>
#include <random>

namespace collsim::run::net {
namespace {

/// The digit changes with anything that ranks say to each other.
constexpr std::array<char, 8> protocol{'c', 'o', 'l', 'l', 's', 'i', 'm', '2'};
constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr std::size_t most_strangers = 256;

Tag swap_byte_order(const Tag& tag) {
  return {htonl(tag.purpose), htonl(tag.from), htonl(tag.channel), htonl(tag.socket)};
}

/// Takes the same time wherever they differ.
bool same_secret(const UniqueId::Secret& a, const UniqueId::Secret& b) {
  int difference = 0;
  for (std::size_t i = 0; i < a.size(); ++i) difference |= a[i] ^ b[i];
  return difference == 0;
}

FileDescriptor listen_on(const Interface& interface, PortSpan ports) {
  for (int port = ports.first; port <= ports.last; ++port) {
    FileDescriptor socket = open_tcp_socket(interface.address.family());
    const int on = 1;
    setsockopt(socket.number(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    const Address address = interface.address.with_port(port);
    if (bind(socket.number(), address.raw(), address.raw_size()) == 0 &&
        listen(socket.number(), SOMAXCONN) == 0)
      return socket;
    if (errno != EADDRINUSE) throw_errno("cannot listen on " + address.text());
  }
  throw std::runtime_error(fmt::format("no port from {} to {} is free on {}; each rank needs one",
                                       ports.first, ports.last, interface.address.host()));
}

}  // namespace

UniqueId::Secret UniqueId::new_secret() {
  std::random_device entropy;
  Secret secret;
  for (char& digit : secret) digit = hex_digits[entropy() % hex_digits.size()];
  return secret;
}

std::optional<UniqueId> UniqueId::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const std::optional<Address> root = Address::parse(text.substr(0, slash));
  const std::string_view digits = text.substr(slash + 1);
  if (!root || root->port() == 0 || digits.size() != Secret().size() ||
      digits.find_first_not_of(hex_digits) != std::string_view::npos) {
    return std::nullopt;
  }
  UniqueId id{*root};
  std::ranges::copy(digits, id.secret.begin());
  return id;
}

std::string UniqueId::text() const { return root.text() + "/" + std::string(secret.begin(), secret.end()); }

void introduce(TcpSocket& socket, const UniqueId::Secret& secret, const Tag& tag) {
  Listener::Greeting greeting{protocol, secret, swap_byte_order(tag)};
  socket.move_all(Direction::send, std::as_writable_bytes(std::span(&greeting, 1)));
}

Listener::Listener(const std::vector<Interface>& interfaces, PortSpan ports, const UniqueId::Secret& secret,
                   Time timeout)
    : secret_(secret), timeout_(timeout) {
  for (const Interface& interface : interfaces) sockets_.push_back(listen_on(interface, ports));
}

std::vector<Address> Listener::addresses() const {
  std::vector<Address> result;
  for (const FileDescriptor& socket : sockets_) result.push_back(Address::of_socket(socket.number()));
  return result;
}

std::optional<TcpSocket> Listener::accept(const Tag& tag, const TcpSocket* lifeline) {
  const Stopwatch watch;
  while (!unclaimed_.contains(tag)) {
    std::vector<pollfd> watched;
    if (lifeline != nullptr) watched.push_back(lifeline->hang_up());
    for (const FileDescriptor& socket : sockets_) watched.push_back({socket.number(), POLLIN, 0});
    for (const Stranger& stranger : strangers_)
      watched.push_back(stranger.socket.readiness(Direction::receive));
    if (watch.elapsed() > timeout_ || !wait_for_any(watched, timeout_ - watch.elapsed())) return std::nullopt;
    if (lifeline != nullptr && watched.front().revents != 0) lifeline->fail_as_lost("it was closed");
    admit_strangers();
    for (auto stranger = strangers_.begin(); stranger != strangers_.end();)
      stranger = settle(*stranger) ? strangers_.erase(stranger) : stranger + 1;
  }
  return std::move(unclaimed_.extract(unclaimed_.lower_bound(tag)).mapped());
}

void Listener::admit_strangers() {
  for (const FileDescriptor& socket : sockets_) {
    const int number = accept4(socket.number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (number < 0 && (errno == EMFILE || errno == ENFILE)) throw_errno("cannot accept a connection");
    if (number < 0) continue;
    if (strangers_.size() == most_strangers) strangers_.pop_front();
    strangers_.push_back({TcpSocket(FileDescriptor(number), "a new rank", timeout_)});
  }
}

bool Listener::settle(Stranger& stranger) {
  ByteRange rest = std::as_writable_bytes(std::span(&stranger.greeting, 1)).subspan(stranger.received);
  try {
    stranger.socket.move_some(Direction::receive, rest);
  } catch (const PeerError&) {
    return true;
  }
  stranger.received = sizeof(Greeting) - rest.size();
  if (!rest.empty()) return false;
  if (stranger.greeting.protocol == protocol && same_secret(stranger.greeting.secret, secret_))
    unclaimed_.emplace(swap_byte_order(stranger.greeting.tag), std::move(stranger.socket));
  return true;
}

}  // namespace collsim::run::net
