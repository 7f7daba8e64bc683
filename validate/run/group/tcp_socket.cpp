#include "validate/run/group/tcp_socket.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <system_error>

namespace collsim::run::net {
namespace {

constexpr std::uint32_t longest_text = 16384;

std::string describe_error(int code) { return std::generic_category().message(code); }

int read_option(const FileDescriptor& descriptor, int level, int option) {
  int value = 0;
  socklen_t size = sizeof value;
  if (getsockopt(descriptor.number(), level, option, &value, &size) != 0)
    throw_errno("cannot query a socket");
  return value;
}

/// The source address alone would not do: Linux sends through the first interface that has a route.
void leave_through(const FileDescriptor& descriptor, const Interface& interface) {
  const int on = 1;
  setsockopt(descriptor.number(), IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &on, sizeof on);
  if (setsockopt(descriptor.number(), SOL_SOCKET, SO_BINDTODEVICE, interface.name.data(),
                 static_cast<socklen_t>(interface.name.size())) != 0 ||
      bind(descriptor.number(), interface.address.raw(), interface.address.raw_size()) != 0) {
    throw_errno("cannot bind a socket to " + interface.name);
  }
}

}  // namespace

void throw_errno(const std::string& what) { throw std::system_error(errno, std::generic_category(), what); }

std::string describe_timeout(Time timeout) { return fmt::format("the time-out of {:g}s", timeout.seconds()); }

bool wait_for_any(std::span<pollfd> descriptors, Time limit) {
  const Stopwatch watch;
  for (;;) {
    const double milliseconds = std::max(0.0, std::ceil((limit - watch.elapsed()).us() / 1000));
    const int ready = poll(descriptors.data(), descriptors.size(), static_cast<int>(milliseconds));
    if (ready >= 0) return ready > 0;
    if (errno != EINTR) throw_errno("cannot wait for a socket");
  }
}

FileDescriptor open_tcp_socket(int family) {
  const int number = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (number < 0) throw_errno("cannot open a socket");
  return FileDescriptor(number);
}

TcpSocket::TcpSocket(FileDescriptor descriptor, std::string peer, Time timeout)
    : descriptor_(std::move(descriptor)), peer_(std::move(peer)), timeout_(timeout) {
  const int on = 1;
  setsockopt(descriptor_.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

TcpSocket TcpSocket::connect(const Address& to, const std::optional<Interface>& from, std::string peer,
                             Time timeout) {
  TcpSocket socket(open_tcp_socket(to.family()), std::move(peer), timeout);
  if (from) leave_through(socket.descriptor_, *from);
  int error = ::connect(socket.descriptor_.number(), to.raw(), to.raw_size()) == 0 ? 0 : errno;
  if (error == EINPROGRESS) {
    pollfd writable = socket.readiness(Direction::send);
    error = wait_for_any({&writable, 1}, timeout) ? read_option(socket.descriptor_, SOL_SOCKET, SO_ERROR)
                                                  : ETIMEDOUT;
  }
  if (error != 0)
    throw PeerError(fmt::format("cannot reach {} at {}: {}", socket.peer_, to.text(), describe_error(error)));
  return socket;
}

bool TcpSocket::move_some(Direction direction, ByteRange& first, ByteRange& second) {
  std::array<iovec, 2> parts{{{first.data(), first.size()}, {second.data(), second.size()}}};
  msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  const ssize_t result = direction == Direction::send ? sendmsg(descriptor_.number(), &message, MSG_NOSIGNAL)
                                                      : recvmsg(descriptor_.number(), &message, 0);
  if (result < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  if (result <= 0) fail_as_lost(result == 0 ? "it was closed" : describe_error(errno));
  const auto moved = static_cast<std::size_t>(result);
  const std::size_t of_first = std::min(moved, first.size());
  first = first.subspan(of_first);
  second = second.subspan(moved - of_first);
  return true;
}

bool TcpSocket::move_some(Direction direction, ByteRange& range) {
  ByteRange nothing;
  return move_some(direction, range, nothing);
}

void TcpSocket::move_all(Direction direction, ByteRange range) {
  while (!range.empty()) {
    pollfd ready = readiness(direction);
    if (!move_some(direction, range) && !wait_for_any({&ready, 1}, timeout_)) fail_as_silent();
  }
}

void TcpSocket::send_text(std::string text) {
  const std::uint32_t length = htonl(static_cast<std::uint32_t>(text.size()));
  text.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  move_all(Direction::send, std::as_writable_bytes(std::span(text)));
}

std::string TcpSocket::receive_text() {
  std::uint32_t length = 0;
  move_all(Direction::receive, std::as_writable_bytes(std::span(&length, 1)));
  length = ntohl(length);
  if (length > longest_text)
    throw PeerError(
        fmt::format("{} announced a message of {} bytes; the limit is {}", peer_, length, longest_text));
  std::string text(length, '\0');
  move_all(Direction::receive, std::as_writable_bytes(std::span(text)));
  return text;
}

void TcpSocket::limit_unsent(Bytes most) const {
  const auto count = static_cast<int>(most.count());
  setsockopt(descriptor_.number(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &count, sizeof count);
}

pollfd TcpSocket::readiness(Direction direction) const {
  return {descriptor_.number(), static_cast<short>(direction == Direction::send ? POLLOUT : POLLIN), 0};
}

void TcpSocket::shut_down() const { shutdown(descriptor_.number(), SHUT_RDWR); }

Bytes TcpSocket::path_mtu() const {
  return Bytes(near_end().family() == AF_INET ? read_option(descriptor_, IPPROTO_IP, IP_MTU)
                                              : read_option(descriptor_, IPPROTO_IPV6, IPV6_MTU));
}

void TcpSocket::fail_as_lost(const std::string& reason) const {
  throw PeerError(fmt::format("lost the connection to {}: {}", peer_, reason));
}

void TcpSocket::fail_as_silent() const {
  throw PeerError(fmt::format("{} has been silent for {}", peer_, describe_timeout(timeout_)));
}

}  // namespace collsim::run::net
