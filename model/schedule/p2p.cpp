#include "model/nccl/p2p.hpp"

#include <span>

#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

constexpr double warps_per_block = 20;
constexpr int pooled_network_chunks = 16;  // for each rank, channel and direction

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
    if (to_all) outline.lanes_a_rank = 2 * std::ssize(choice.shares) * layout.ranks();
    outline.steps_a_round = to_all ? 2 * layout.ranks() : 2;
    return outline;
  }

  PointToPoint(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : Schedule(call, choice, layout.ranks(), selection) {
    for (int rank = 0; rank < ranks(); ++rank) nodes_.push_back(layout.node_of(rank));
    for (const int rank : selected_ranks()) {
      const std::vector<std::vector<Work>> channels = deal(layout, rank);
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
    const Part part = lane.inputs.empty() ? part_of(lane.rank, lane.place, lane.role)
                                          : part_of(lane.place, lane.rank, lane.role);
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

  /// What one channel carries of a message. Empty past the message's last part.
  struct Part {
    Span data;
    Protocol protocol;
    Bytes chunk;
  };

  Part part_of(int from, int to, int index) const {
    const Span message = message_span(call(), ranks(), from, to);
    if (choice().messages) {
      const MessageCut cut = choice().messages->cut(message.size, remote(from, to));
      return {message.part(cut.part * index, cut.part), cut.protocol, cut.chunk};
    }
    const Span data = index < share_count() ? piece(index, 0, share(index)).shifted(message.offset) : Span{};
    return remote(from, to) ? Part{data, choice().network_protocol, choice().network_chunk}
                            : Part{data, choice().protocol, choice().chunk};
  }

  std::vector<std::vector<Work>> deal(const Layout& layout, int rank) const {
    std::vector<std::vector<Work>> channels(layout.p2p_channels);
    const std::vector<P2pRound> rounds = layout.p2p_rounds(rank);
    for (int round = 0; round < std::ssize(rounds); ++round) {
      const int send_to = rounds[round].send_to;
      const int receive_from = rounds[round].receive_from;
      for (int part = 0;; ++part) {
        const auto has_part = [&](int from, int to) {
          return sends_to(call(), ranks(), from, to) && part_of(from, to, part).data.size > Bytes();
        };
        Work work{part};
        if (has_part(rank, send_to)) work.send_to = send_to;
        if (has_part(receive_from, rank)) work.receive_from = receive_from;
        if (!work.send_to && !work.receive_from) break;
        channels[layout.p2p_channel(round, part)].push_back(work);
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
      const double warps = warps_per_block / static_cast<double>(works.size()) / (both ? 2 : 1);
      const auto lane_for = [&](int from, int to) {
        if (work.part == 0) count_message(rank);
        const Part part = part_of(from, to, work.part);
        const std::int64_t steps = ceil_div(part.data.size, part.chunk);
        const Protocol protocol = from == to ? Protocol::simple : part.protocol;
        return Lane{rank, channel, protocol, warps,     steps,
                    {},   {},      batch,    work.part, from == rank ? to : from};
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
    if (remote(from, to)) limit_window(connection, pooled_network_chunks / sharing_the_pool);
    return connection;
  }

  std::vector<int> nodes_;  // by rank
};

}  // namespace

const Recipe p2p_recipe = recipe_of<PointToPoint>;

}  // namespace collsim::inline schedule
