#include <numeric>
#include <span>

#include "model/nccl/p2p_order.hpp"
#include "model/nccl/traffic.hpp"
#include "model/schedule/algorithms.hpp"
#include "model/schedule/p2p_messages.hpp"

namespace collsim::inline schedule {
namespace {

/// The rounds in which each rank has a message, ascending. If all have one in every round, just one list.
std::vector<std::vector<int>> rounds_with_messages(const Call& call, const P2pOrder& order, int ranks) {
  const auto messages = list_messages(call, ranks);
  if (!messages) {
    std::vector<int> all(ranks);
    std::iota(all.begin(), all.end(), 0);
    return {all};
  }
  std::vector<std::vector<int>> rounds(ranks);
  for (const auto& [from, to] : *messages) {
    for (const int rank : {from, to}) rounds[rank].push_back(order.round_of(from, to));
  }
  for (std::vector<int>& own : rounds) {
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
  }
  return rounds;
}

/// Grouped sends and receives: a lane for each part of each message, at each of its two ends.
/// A lane's `role` is the part that it moves, and its `place` the peer.
class PointToPoint final : public Schedule {
 public:
  static Outline outline(const Layout& layout, const Call& call, const Choice& choice) {
    Outline outline = Schedule::outline(layout, call, choice);
    // Messages of unlike sizes end at unlike times, so nothing repeats.
    const bool uneven = call.collective == Collective::alltoallv;
    if (!uneven && !has_root(call.collective)) outline.symmetry = Symmetry::shift;
    outline.round = uneven ? call.size + 1_B : std::max(choice.chunk, choice.network_chunk);
    const bool to_all = has_blocks(call.collective) && !has_root(call.collective);
    std::int64_t peers = to_all ? layout.ranks() : 1;
    if (uneven && call.traffic->pairs() != nullptr)
      peers = ceil_div(std::ssize(*call.traffic->pairs()), peers);
    if (to_all) outline.lanes_a_rank = 2 * std::ssize(choice.shares) * peers;
    outline.steps_a_round = 2 * static_cast<double>(peers);
    if (uneven && !choice.shares.empty()) {
      const Bytes chunk = layout.nodes() > 1 ? choice.network_chunk : choice.chunk;
      outline.steps_a_round *= std::max(1.0, ratio(call.size, chunk * peers * std::ssize(choice.shares)));
    }
    return outline;
  }

  PointToPoint(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : Schedule(call, choice, layout.ranks(), selection) {
    for (int rank = 0; rank < ranks(); ++rank) nodes_.push_back(layout.node_of(rank));
    const P2pOrder order(layout);
    const std::vector<std::vector<int>> rounds = rounds_with_messages(call, order, ranks());
    for (const int rank : selected_ranks()) {
      const std::vector<std::vector<Work>> channels =
          deal(order, layout.p2p_channels, rank, rounds[rounds.size() > 1 ? rank : 0]);
      for (int channel = 0; channel < std::ssize(channels); ++channel) {
        std::span<const Work> rest = channels[channel];
        for (int batch = 0; !rest.empty(); ++batch) {
          const std::size_t count = std::min<std::size_t>(rest.size(), p2p_rounds_per_batch);
          add_batch(rank, channel, batch, rest.first(count));
          rest = rest.subspan(count);
        }
      }
    }
  }

  Step step(const Lane& lane, std::int64_t index) const override {
    const MessagePart part = lane.inputs.empty() ? part_between(lane.rank, lane.place, lane.role)
                                                 : part_between(lane.place, lane.rank, lane.role);
    return passing_on(lane, part.data.part(part.chunk * index, part.chunk));
  }

 private:
  /// One part of one round.
  struct Work {
    int part;
    std::optional<int> send_to;
    std::optional<int> receive_from;
  };

  bool remote(int rank, int peer) const { return nodes_[rank] != nodes_[peer]; }

  MessagePart part_between(int from, int to, int index) const {
    return part_of(message_span(call(), ranks(), from, to), choice(), remote(from, to), index);
  }

  std::vector<std::vector<Work>> deal(const P2pOrder& order, int count, int rank,
                                      std::span<const int> rounds) const {
    std::vector<std::vector<Work>> channels(count);
    for (const int round : rounds) {
      const int send_to = order.send_to(rank, round);
      const int receive_from = order.receive_from(rank, round);
      for (int part = 0;; ++part) {
        const auto has_part = [&](int from, int to) {
          return sends_to(call(), ranks(), from, to) && part_between(from, to, part).data.size > Bytes();
        };
        Work work{part};
        if (has_part(rank, send_to)) work.send_to = send_to;
        if (has_part(receive_from, rank)) work.receive_from = receive_from;
        if (!work.send_to && !work.receive_from) break;
        channels[order.channel(round, part)].push_back(work);
      }
    }
    return channels;
  }

  void add_batch(int rank, int channel, int batch, std::span<const Work> works) {
    int remote_sends = 0;
    int remote_receives = 0;
    for (const Work& work : works) {
      remote_sends += work.send_to && remote(rank, *work.send_to) ? 1 : 0;
      remote_receives += work.receive_from && remote(rank, *work.receive_from) ? 1 : 0;
    }
    for (const Work& work : works) {
      const bool both = work.send_to && work.receive_from && work.send_to != rank;
      const double warps = warps_in_batch(static_cast<int>(works.size()), both);
      const auto lane_for = [&](int from, int to) {
        if (work.part == 0) count_message(rank);
        const MessagePart part = part_between(from, to, work.part);
        const std::int64_t steps = ceil_div(part.data.size, part.chunk);
        const Protocol protocol = from == to ? Protocol::simple : part.protocol;
        const Duty duty =
            from == to ? Duty::own_copy : duty_in_message(choice(), protocol, remote(from, to), from == rank);
        return Lane{rank, channel, protocol, warps, steps, {}, {}, batch, work.part, from == rank ? to : from,
                    duty};
      };
      if (work.send_to) {
        Lane lane = lane_for(rank, *work.send_to);
        if (lane.place != rank) lane.outputs = {link(lane, rank, lane.place, remote_sends)};
        add(std::move(lane));
      }
      if (work.receive_from && work.receive_from != rank) {
        Lane lane = lane_for(*work.receive_from, rank);
        lane.inputs = {link(lane, lane.place, rank, remote_receives)};
        add(std::move(lane));
      }
    }
  }

  int link(const Lane& lane, int from, int to, int sharing_the_pool) {
    const int connection = connect(lane.channel, from, to, lane.protocol);
    if (remote(from, to)) limit_window(connection, pooled_window(sharing_the_pool));
    return connection;
  }

  std::vector<int> nodes_;  // by rank
};

}  // namespace

const Recipe p2p_recipe = recipe_of<PointToPoint>;

}  // namespace collsim::inline schedule
