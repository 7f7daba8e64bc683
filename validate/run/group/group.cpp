#include "validate/run/group/group.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/base/integer_text.hpp"
#include "model/base/spelling.hpp"

namespace collsim::run::net {
namespace {

constexpr std::string_view any_rank = "any";

[[noreturn]] void fail_as_garbled(std::string_view text) {
  throw PeerError(fmt::format("another rank sent {}, which makes no sense here", quote(text)));
}

std::vector<std::string_view> peer_words(std::string_view text, std::size_t count) {
  std::vector<std::string_view> words = split(text, ' ');
  if (words.size() != count) fail_as_garbled(text);
  return words;
}

Address peer_address(std::string_view text) {
  const std::optional<Address> address = Address::parse(text);
  if (!address) fail_as_garbled(text);
  return *address;
}

Interface interface_with(const std::string& host) {
  const std::optional<Interface> interface = find_interface(host);
  if (!interface) throw std::runtime_error(fmt::format("no interface that is up has the address {}", host));
  return *interface;
}

Tag link_tag(int from, int channel, int socket) {
  return {Tag::link, static_cast<std::uint32_t>(from), static_cast<std::uint32_t>(channel),
          static_cast<std::uint32_t>(socket)};
}

}  // namespace

std::int64_t peer_number(std::string_view text, std::int64_t least, std::int64_t most) {
  const auto number = parse_integer<std::int64_t>(text);
  if (!number || *number < least || *number > most) fail_as_garbled(text);
  return *number;
}

Group::Group(const Attachment& attachment, const Interface& fallback, const UniqueId::Secret& secret)
    : timeout_(attachment.timeout),
      bound_(!attachment.interfaces.empty()),
      interfaces_(attachment.interfaces.empty() ? std::vector{fallback} : attachment.interfaces),
      secret_(secret),
      listener_(interfaces_, attachment.ports, secret, timeout_) {}

Group Group::found(int ranks, const Attachment& attachment,
                   const std::function<void(const UniqueId&)>& publish) {
  Group group(attachment, {"lo", Address::parse("127.0.0.1").value()}, UniqueId::new_secret());
  group.ranks_ = ranks;
  std::vector<Address> addresses(ranks, group.listener_.addresses().front());
  publish({addresses[0], group.secret_});

  std::map<int, TcpSocket> callers;  // by rank
  for (int joined = 1; joined < ranks; ++joined) {
    std::optional<TcpSocket> caller = group.listener_.accept({Tag::join});
    if (!caller) {
      throw PeerError(fmt::format("only {} of {} ranks had joined when {} passed{}", joined, ranks,
                                  describe_timeout(group.timeout_),
                                  addresses[0].is_loopback() ? "; between machines, give --interface" : ""));
    }
    const std::string request = caller->receive_text();
    const auto words = peer_words(request, 2);
    const int rank = words[0] == any_rank ? joined : static_cast<int>(peer_number(words[0], 1, ranks - 1));
    if (!callers.emplace(rank, std::move(*caller)).second)
      throw PeerError(fmt::format("two processes claim to be rank {}", rank));
    addresses[rank] = peer_address(words[1]);
  }
  for (auto& [rank, caller] : callers)
    caller.send_text(fmt::format("{} {} {}", rank, ranks, addresses[(rank + 1) % ranks].text()));
  group.form_ring(addresses[1]);
  return group;
}

Group Group::join(const UniqueId& id, std::optional<int> rank, const Attachment& attachment) {
  TcpSocket root = TcpSocket::connect(id.root, std::nullopt, "the root", attachment.timeout);
  Group group(attachment, interface_with(root.near_end().host()), id.secret);
  std::string answer;
  try {
    introduce(root, id.secret, {Tag::join});
    root.send_text(fmt::format("{} {}", rank ? std::to_string(*rank) : std::string(any_rank),
                               group.listener_.addresses().front().text()));
    answer = root.receive_text();
  } catch (const PeerError& error) {
    throw PeerError(
        fmt::format("{}; is this the id of the current run, and did every rank start?", error.what()));
  }
  const auto words = peer_words(answer, 3);
  group.ranks_ = static_cast<int>(peer_number(words[1], 2, most_ranks));
  group.rank_ = static_cast<int>(peer_number(words[0], 1, group.ranks_ - 1));
  group.form_ring(peer_address(words[2]));
  return group;
}

void Group::form_ring(const Address& next) {
  const int before = (rank_ + ranks_ - 1) % ranks_;
  const int after = (rank_ + 1) % ranks_;
  next_ = TcpSocket::connect(next, std::nullopt, describe(after), timeout_);
  introduce(*next_, secret_, {Tag::ring, static_cast<std::uint32_t>(rank_)});
  previous_ = claim({Tag::ring, static_cast<std::uint32_t>(before)});

  std::string own;
  for (const Address& address : listener_.addresses()) own += address.text() + " ";
  for (const std::string& list : all_gather(own)) {
    addresses_.emplace_back();
    for (const std::string_view word : split(trim(list), ' '))
      addresses_.back().push_back(peer_address(word));
  }
  next_->rename_peer(describe(after));
  previous_->rename_peer(describe(before));
}

std::vector<std::string> Group::all_gather(const std::string& text) {
  std::vector<std::string> texts(ranks_);
  texts[rank_] = text;
  for (int step = 0; step < ranks_ - 1; ++step) {
    next_->send_text(texts[(rank_ + ranks_ - step) % ranks_]);
    texts[(rank_ + ranks_ - step - 1) % ranks_] = previous_->receive_text();
  }
  return texts;
}

Time Group::measure_round_trip() {
  std::array<Time, 9> laps;
  for (Time& lap : laps) {
    const Stopwatch watch;
    if (rank_ != 0) previous_->receive_text();
    next_->send_text("");
    if (rank_ == 0) previous_->receive_text();
    lap = watch.elapsed();
  }
  std::ranges::sort(laps);
  return laps[laps.size() / 2] * 2 / ranks_;
}

TcpSocket Group::connect(int to, int channel, int socket) {
  const std::vector<Address>& theirs = addresses_[to];
  const Interface& own = interfaces_[channel % std::ssize(interfaces_)];
  TcpSocket tcp = TcpSocket::connect(theirs[channel % std::ssize(theirs)],
                                     bound_ ? std::optional(own) : std::nullopt, describe(to), timeout_);
  introduce(tcp, secret_, link_tag(rank_, channel, socket));
  return tcp;
}

TcpSocket Group::accept(int from, int channel, int socket) { return claim(link_tag(from, channel, socket)); }

TcpSocket Group::claim(const Tag& tag) {
  const std::string peer = describe(static_cast<int>(tag.from));
  std::optional<TcpSocket> tcp = listener_.accept(tag, &*next_);
  if (!tcp) throw PeerError(fmt::format("{} did not connect within {}", peer, describe_timeout(timeout_)));
  tcp->rename_peer(peer);
  return std::move(*tcp);
}

std::string Group::describe(int rank) const {
  if (addresses_.empty()) return fmt::format("rank {}", rank);
  return fmt::format("rank {} ({})", rank, addresses_[rank].front().host());
}

}  // namespace collsim::run::net
