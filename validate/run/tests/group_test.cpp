#include "validate/run/group/group.hpp"

#include <doctest/doctest.h>
#include <netinet/in.h>

#include <future>

#include "validate/run/socket/link.hpp"

namespace collsim::run::net {
namespace {

using doctest::Contains;

constexpr Time patient = Time::from_seconds(20);
constexpr Time hasty = Time::from_seconds(0.05);

/// The two ends of a connection over loopback.
std::pair<TcpSocket, TcpSocket> connected(Time timeout) {
  const UniqueId::Secret secret = UniqueId::new_secret();
  Listener listener({find_interface("127.0.0.1").value()}, {}, secret, patient);
  TcpSocket near = TcpSocket::connect(listener.addresses()[0], std::nullopt, "rank 1", timeout);
  introduce(near, secret, {});
  return {std::move(near), listener.accept({}).value()};
}

template <class Action>
std::string failure_of(Action action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no failure";
}

void complete(Link& link) {
  while (!link.retire()) {
    if (!link.progress()) std::this_thread::yield();
  }
}

TEST_CASE("an id survives being printed, and a damaged one is refused") {
  const std::string digits(32, 'a');
  for (const std::string root : {"127.0.0.1:5000/", "[::1]:65535/"})
    CHECK(UniqueId::parse(root + digits).value().text() == root + digits);
  for (const std::string root : {"", "/", "127.0.0.1/", "127.0.0.1:65536/", "host:5000/", "127.0.0.1:5000/a"})
    CHECK_FALSE(UniqueId::parse(root + digits));
  CHECK(UniqueId::new_secret() != UniqueId::new_secret());
}

TEST_CASE("ranks meet on loopback, past callers that lack the id") {
  const Attachment attachment{.timeout = patient};
  std::vector<TcpSocket> strangers;
  std::vector<std::future<std::vector<std::string>>> others;
  Group root = Group::found(3, attachment, [&](const UniqueId& id) {
    CHECK(id.root.is_loopback());
    for (int i = 0; i < 3; ++i)
      strangers.push_back(TcpSocket::connect(id.root, std::nullopt, "the root", patient));
    introduce(strangers[0], UniqueId::new_secret(), {});
    strangers[1].send_text("half a greeting");  // The third says nothing.
    for (const int rank : {2, 1}) {
      others.push_back(std::async(std::launch::async, [=] {
        return Group::join(id, rank, attachment).all_gather(std::to_string(rank));
      }));
    }
  });
  const std::vector<std::string> all{"0", "1", "2"};
  CHECK(root.all_gather("0") == all);
  for (auto& other : others) CHECK(other.get() == all);
  CHECK_THROWS_AS(strangers[0].receive_text(), PeerError);
}

TEST_CASE("the root says how many ranks came") {
  CHECK(failure_of([] { Group::found(2, {.timeout = hasty}, [](const UniqueId&) {}); }).c_str() ==
        Contains("only 1 of 2 ranks"));
}

TEST_CASE("a listener keeps to its ports") {
  const std::vector loopback{find_interface("127.0.0.1").value()};
  const Listener first(loopback, {}, {}, hasty);
  const int taken = first.addresses()[0].port();
  CHECK(failure_of([&] {
          Listener(loopback, {taken, taken}, {}, hasty);
        }).c_str() == Contains("no port from"));
}

TEST_CASE("a length past the limit is refused before anything is allocated") {
  auto [near, far] = connected(patient);
  std::uint32_t length = htonl(4'000'000'000);
  far.move_all(Direction::send, std::as_writable_bytes(std::span(&length, 1)));
  CHECK(failure_of([&socket = near] { socket.receive_text(); }).c_str() == Contains("4000000000 bytes"));
}

TEST_CASE("a link names a peer that is silent, gone or out of step") {
  for (const Wait wait : {Wait::spin, Wait::poll}) {
    const auto receive_from = [&](std::uint32_t announced, bool stays) {
      auto control = connected(hasty);
      auto data = connected(hasty);
      announced = htonl(announced);
      control.second.move_all(Direction::send, std::as_writable_bytes(std::span(&announced, 1)));
      if (!stays) data.second.shut_down();
      std::vector<TcpSocket> sockets;
      sockets.push_back(std::move(control.first));
      sockets.push_back(std::move(data.first));
      std::vector<std::byte> payload(1000);
      Doorbell doorbell;
      Pinning unpinned({});
      Link link(Direction::receive, std::move(sockets), {1, 1, 1, 64_KiB}, wait, doorbell, unpinned);
      link.post(payload);
      return failure_of([&] { complete(link); });
    };
    CHECK(receive_from(1000, true).c_str() == Contains("rank 1 has been silent"));
    CHECK(receive_from(1000, false).c_str() == Contains("lost the connection to rank 1"));
    CHECK(receive_from(1001, true).c_str() == Contains("1001 bytes where the schedule has 1000"));
  }
}

TEST_CASE("requests are striped over the sockets from a cursor that carries on") {
  std::vector<TcpSocket> near;
  std::vector<TcpSocket> far;
  for (int socket = 0; socket < 5; ++socket) {
    auto ends = connected(patient);
    near.push_back(std::move(ends.first));
    far.push_back(std::move(ends.second));
  }
  Doorbell doorbell;
  Pinning unpinned({});
  Link link(Direction::send, std::move(near), {2, 2, 4, 4_B, 2_B}, Wait::poll, doorbell, unpinned);
  // Tasks of max(4, size / 4): 4 + 4 + 2 bytes, then an inline request, then 4 x 5 from the fourth socket on.
  for (std::string request : {"aaaabbbbcc", "in", "dddddeeeeefffffggggg"}) {
    link.post(std::as_writable_bytes(std::span(request)));
    complete(link);
  }
  const std::vector<std::string> expected{
      {"\0\0\0\x0a\0\0\0\x02in\0\0\0\x14", 14}, "aaaaeeeee", "bbbbfffff", "ccggggg", "ddddd"};
  for (std::size_t socket = 0; socket < far.size(); ++socket) {
    std::string got(expected[socket].size(), ' ');
    far[socket].move_all(Direction::receive, std::as_writable_bytes(std::span(got)));
    CHECK(got == expected[socket]);
  }
}

TEST_CASE("a link that spins moves one request at a time, and one that polls queues them") {
  for (const Wait wait : {Wait::spin, Wait::poll}) {
    auto control = connected(patient);
    auto data = connected(patient);
    std::vector<TcpSocket> sockets;
    sockets.push_back(std::move(control.first));
    sockets.push_back(std::move(data.first));
    std::string first(2, ' ');
    std::string second(2, ' ');
    Doorbell doorbell;
    Pinning unpinned({});
    Link link(Direction::receive, std::move(sockets), {1, 1, 1, 64_KiB}, wait, doorbell, unpinned);
    const auto send = [](TcpSocket& socket, std::string text) {
      socket.move_all(Direction::send, std::as_writable_bytes(std::span(text)));
    };
    const auto announce = [&](std::string& payload) {
      link.post(std::as_writable_bytes(std::span(payload)));
      send(control.second, {"\0\0\0\x02", 4});
      while (link.awaited() != nullptr) link.progress();
    };
    announce(first);
    REQUIRE(link.can_post() == (wait == Wait::poll));
    if (wait == Wait::spin) continue;
    announce(second);
    CHECK_FALSE(link.retire());
    send(data.second, "aabb");
    complete(link);
    complete(link);
    CHECK(first == "aa");
    CHECK(second == "bb");
  }
}

}  // namespace
}  // namespace collsim::run::net
