#include "validate/run/group/star.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace collsim::run::net {
namespace {

// Each message starts with one of these.
constexpr char text_mark = 'T';
constexpr char abort_mark = 'A';

constexpr std::size_t longest_reason = 2000;
constexpr std::size_t most_named = 4;

}  // namespace

Star::Star(Group& group, std::vector<std::string> names, Time patience)
    : root_(group.rank() == 0),
      names_(std::move(names)),
      // The root must give up first, as only it knows who is late.
      patience_(root_ ? patience : patience * 2 + Time::from_seconds(5)) {
  if (!root_) spokes_.emplace_back(group.connect(0, 0, 0)).rename_peer(names_[0]);
  for (int rank = 1; root_ && rank < group.ranks(); ++rank)
    spokes_.emplace_back(group.accept(rank, 0, 0)).rename_peer(names_[rank]);
  arrived_.resize(spokes_.size());
  since_round_.restart();
}

std::string Star::round(const std::string& text, const Answers& answers) {
  if (!root_) send(0, text_mark + text);
  while (std::ranges::any_of(arrived_, [](const auto& one) { return !one; })) listen(std::nullopt);
  std::vector<std::string> texts{text};
  for (std::optional<std::string>& one : arrived_) texts.push_back(*std::exchange(one, std::nullopt));
  const std::vector<std::string> given = root_ ? answers(texts) : std::vector{texts.back()};
  for (std::size_t spoke = 0; root_ && spoke < spokes_.size(); ++spoke)
    send(spoke, text_mark + given.at(spoke + 1));
  since_round_.restart();
  return given.front();
}

std::string Star::agree(const std::string& text,
                        const std::function<std::string(const std::vector<std::string>&)>& answer) {
  return round(
      text, [&](const std::vector<std::string>& texts) { return std::vector(texts.size(), answer(texts)); });
}

void Star::await(int descriptor) {
  while (!listen(descriptor)) {
  }
}

void Star::abort(const std::string& reason) {
  for (std::size_t spoke = 0; spoke < spokes_.size(); ++spoke)
    send(spoke, abort_mark + reason.substr(0, longest_reason));
  if (root_) return;
  since_round_.restart();
  try {
    for (;;) listen(std::nullopt);
  } catch (const Dismissed&) {  // NOLINT(bugprone-empty-catch): the root has a reason to report.
  }
}

bool Star::listen(std::optional<int> descriptor) {
  std::vector<pollfd> watched;
  watched.reserve(spokes_.size() + 1);
  for (const TcpSocket& spoke : spokes_) watched.push_back(spoke.readiness(Direction::receive));
  watched.push_back({descriptor.value_or(-1), POLLIN, 0});
  if (!wait_for_any(watched, patience_ - since_round_.elapsed())) fail_as_late(descriptor.has_value());
  for (std::size_t spoke = 0; spoke < spokes_.size(); ++spoke) {
    if (watched[spoke].revents != 0) receive(spoke);
  }
  return watched.back().revents != 0;
}

void Star::receive(std::size_t spoke) {
  const std::string message = spokes_[spoke].receive_text();
  if (message.starts_with(abort_mark)) {
    if (!root_) throw Dismissed();
    throw PeerError(fmt::format("{}: {}", spokes_[spoke].peer(), message.substr(1)));
  }
  if (!message.starts_with(text_mark) || arrived_[spoke]) spokes_[spoke].fail_as_lost("it spoke out of turn");
  arrived_[spoke] = message.substr(1);
}

void Star::send(std::size_t spoke, const std::string& message) {
  try {
    spokes_[spoke].send_text(message);
  } catch (
      const PeerError&) {  // NOLINT(bugprone-empty-catch): the next wait finds its last words, or the loss.
  }
}

void Star::fail_as_late(bool root_too) const {
  if (!root_) throw PeerError(fmt::format("{} has been silent for {:g} s", names_[0], patience_.seconds()));
  std::vector<std::string> late;
  if (root_too) late.push_back(names_[0]);
  for (std::size_t spoke = 0; spoke < spokes_.size(); ++spoke) {
    if (!arrived_[spoke]) late.push_back(spokes_[spoke].peer());
  }
  if (late.size() == names_.size()) {
    late = {"any rank"};
  } else if (late.size() > most_named) {
    late[most_named] = fmt::format("and {} more", late.size() - most_named);
    late.resize(most_named + 1);
  }
  throw PeerError(fmt::format("no progress for {:g} s on {}", patience_.seconds(), fmt::join(late, ", ")));
}

}  // namespace collsim::run::net
