// What one rank of `sim validate sockets` reads from another. Both ends are in this process, on loopback.

#include <algorithm>
#include <array>
#include <future>

#include "tools/dev/fuzz/targets.hpp"
#include "validate/run/socket/site.hpp"
#include "validate/run/socket/trial.hpp"

namespace collsim::fuzz {
namespace {

using namespace run::net;

constexpr Time timeout = 20'000_us;
constexpr UniqueId::Secret secret{'s', 'e', 'c', 'r', 'e', 't'};

Listener listen_on_loopback(Time patience) {
  return {{{"lo", Address::parse("127.0.0.1").value()}}, {}, secret, patience};
}

TcpSocket call(const Address& to, const UniqueId::Secret& known, const Tag& tag) {
  TcpSocket socket = TcpSocket::connect(to, std::nullopt, "the rank under test", timeout);
  introduce(socket, known, tag);
  return socket;
}

/// One for each line, with '@' for the fuzzer's own address. A rank connects to the addresses that it is
/// told, so an input that holds any other is not sent.
std::vector<std::string> messages_of(const std::string& input, const Address& own) {
  std::vector<std::string> messages;
  for (const std::string_view line : split(input, '\n')) {
    std::string& message = messages.emplace_back();
    for (const char letter : line) message += letter == '@' ? own.text() : std::string(1, letter);
    for (const std::string_view word : split(message, ' ')) {
      if (word != own.text() && Address::parse(word)) throw InputError("names another address");
    }
  }
  return messages;
}

/// Sends all but the first as the rank before in the ring, and hangs up.
void send_round_ring(TcpSocket ring, const std::vector<std::string>& messages) {
  for (std::size_t i = 1; i < messages.size(); ++i) ring.send_text(messages[i]);
}

/// The input is what rank 1 says to the root.
void root(const std::string& input) {
  const Listener own = listen_on_loopback(timeout);
  const std::vector<std::string> messages = messages_of(input, own.addresses().front());
  std::optional<TcpSocket> joining;
  Group group = Group::found(2, {.timeout = timeout}, [&](const UniqueId& id) {
    joining.emplace(call(id.root, id.secret, {Tag::join})).send_text(messages.front());
    send_round_ring(call(id.root, id.secret, {Tag::ring, 1}), messages);
  });
  survey(group, 1, std::nullopt);
}

/// The input is what the root says to rank 1, up to its first trial.
void follower(const std::string& input) {
  Listener own = listen_on_loopback(Time::from_seconds(5));
  const Address address = own.addresses().front();
  const std::vector<std::string> messages = messages_of(input, address);
  const std::future<void> leading = std::async(std::launch::async, [&] {
    TcpSocket joining = own.accept({Tag::join}).value();
    const std::string request = joining.receive_text();
    joining.send_text(messages.front());
    send_round_ring(call(Address::parse(split(request, ' ').back()).value(), secret, {Tag::ring}), messages);
  });
  Group group = Group::join({address, secret}, 1, {.timeout = timeout});
  const Site site = survey(group, 1, std::nullopt);
  const Value document = Trial::from_text(group.from_root("")).scenario(site.topology);
  if (is_planned(input)) plan_scenario(document);
}

/// The input is the bytes of a new connection: a greeting, a message and then requests. '~' stands for zero.
void wire(const std::string& input) {
  Listener listener = listen_on_loopback(2000_us);
  std::string bytes = input;
  std::ranges::replace(bytes, '~', '\0');
  TcpSocket::connect(listener.addresses().front(), std::nullopt, "the rank under test", timeout)
      .move_all(Direction::send, std::as_writable_bytes(std::span(bytes)));
  std::optional<TcpSocket> accepted = listener.accept({Tag::join});
  if (!accepted) return;
  require(bytes.substr(8, secret.size()) == std::string_view(secret.data(), secret.size()),
          "only a caller with the secret is accepted");
  UniqueId::parse(accepted->receive_text());
  std::vector<TcpSocket> sockets;
  sockets.push_back(std::move(*accepted));
  Doorbell doorbell;
  Pinning unpinned({});
  std::vector<std::byte> payload(4);
  run::net::Link link(Direction::receive, std::move(sockets), {}, Wait::poll, doorbell, unpinned);
  for (;;) {  // until the input ends
    link.post(payload);
    while (!link.retire()) link.progress();
  }
}

template <void (*Rank)(const std::string&)>
void until_peer_is_refused(const std::string& input) {
  try {
    Rank(input);
  } catch (const PeerError& refusal) {
    throw InputError(refusal.what());
  }
}

constexpr auto targets = std::to_array<Target>({
    {"socket-root", until_peer_is_refused<root>, "", "1 @\n@\n\nmachine\nhost\n\n\n\n\n\n\n\n\n\n\n\n\n\n"},
    {"socket-follower", until_peer_is_refused<follower>, "",
     "1 2 @\n@\n16\nmachine\nhost\n10000\n1500\n\n\n\n\n\n\n\n\n\n50\n2\n"
     "{collective: transfer, algorithm: Ring, ranks: 2, channels: 2, threads: 2, sockets: 2, window: 8, "
     "chunk: 65536, wait: poll, buffers: host, sizes: [4096], duration: 1000us, working-set: 4096}"},
    {"socket-wire", until_peer_is_refused<wire>, "",
     "collsim2secret~~~~~~~~~~~~~~~~~~~~~~~~~~"
     "~~~~~~~~~~~~~~~~"
     "~~~\x28[::1]:9/0123456789abcdef0123456789abcdef~~~\x04once~~~\x04more"},
});

}  // namespace

std::span<const Target> socket_targets() { return targets; }

}  // namespace collsim::fuzz
