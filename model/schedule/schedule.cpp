#include "model/schedule/schedule.hpp"

#include <bit>
#include <stdexcept>

#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

/// With one rank, every collective is a copy from input to output.
class LocalCopy final : public Schedule {
 public:
  LocalCopy(const Layout& /*layout*/, const Call& call, const Choice& choice, const RankSelection& selection)
      : Schedule(call, choice, 1, selection) {
    if (share_count() == 0) return;
    add(Lane{0, 0, Protocol::simple, static_cast<double>(choice.warps), 1});
    if (choice.algorithm == Algorithm::p2p) count_message(0);
  }
  Step step(const Lane& /*lane*/, std::int64_t /*index*/) const override {
    return {{{}, block()}, {}, input, output};
  }
};

}  // namespace

const Recipe local_copy_recipe = recipe_of<LocalCopy>;

Schedule::Schedule(const Call& call, Choice choice, int ranks, const RankSelection& selection)
    : call_(call),
      choice_(std::move(choice)),
      ranks_(ranks),
      selection_(selection),
      share_offsets_(1),
      messages_(ranks) {
  for (int rank = 0; rank < ranks; ++rank) {
    if (is_selected(rank)) selected_ranks_.push_back(rank);
  }
  for (const Bytes share : choice_.shares) share_offsets_.push_back(share_offsets_.back() + share);
  if (block() != call.block(ranks)) throw std::logic_error("the shares of a call do not add up to its size");
}

Outline Schedule::outline(const Layout& layout, const Call& /*call*/, const Choice& choice) {
  const auto levels = static_cast<int>(std::bit_width(static_cast<unsigned>(layout.nodes())));
  return {.round = choice.chunk,
          .rounds_to_fill = buffer_slots + 2 * levels,
          .lanes_a_rank = 4 * std::ssize(choice.shares),
          .steps_a_round = 4};
}

std::vector<Parcel> Schedule::parcels(const Lane& lane, std::int64_t index) const {
  const Step whole = step(lane, index);
  return {{whole.data, whole.reads, whole.writes}};
}

std::optional<int> Schedule::index_of(int rank) const {
  rank = selection_.stand_in(rank);
  if (!is_selected(rank)) return std::nullopt;
  return static_cast<int>(std::ranges::lower_bound(selected_ranks_, rank) - selected_ranks_.begin());
}

int Schedule::connect(int channel, int from, int to, Protocol protocol, int window) {
  const int shift = from - selection_.stand_in(from);
  from -= shift;
  to = (to + ranks_ - shift) % ranks_;
  const std::int64_t key = (std::int64_t{channel} * ranks_ + from) * ranks_ + to;
  const auto [entry, is_new] = direct_connections_.try_emplace(key);
  if (is_new) entry->second = add(Connection{Connection::Kind::direct, protocol, channel, from, to, window});
  return entry->second;
}

Schedule::Edge Schedule::connect_to_parent(int channel, int child, int parent) {
  return {connect(channel, child, parent, choice_.protocol),
          connect(channel, parent, child, choice_.protocol)};
}

int Schedule::add(const Connection& connection) {
  connections_.push_back(connection);
  return static_cast<int>(connections_.size()) - 1;
}

void Schedule::limit_window(int connection, int window) {
  connections_[connection].window = std::min(connections_[connection].window, window);
}

Outline outline_of(const Layout& layout, const Call& call, const Choice& choice) {
  return recipe_for(layout, call, choice.algorithm).outline(layout, call, choice);
}

std::unique_ptr<Schedule> make_schedule(const Layout& layout, const Call& call, const Choice& choice,
                                        const RankSelection& selection) {
  return recipe_for(layout, call, choice.algorithm).make(layout, call, choice, selection);
}

}  // namespace collsim::inline schedule
