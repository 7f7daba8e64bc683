// All-to-alls that pack many blocks into a message, and forward them through other ranks' scratch memory.

#include <algorithm>
#include <bit>

#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

/// What the algorithms share. A rank has one lane on each channel, which runs a list of moves in each round.
/// A move carries the round's piece of several blocks, in as many slices as that takes slots.
class Exchange : public Schedule {
 public:
  Step step(const Lane& lane, std::int64_t index) const final {
    const auto [move, data] = locate(lane, index);
    return {{{}, data.size * move.blocks},
            {move.port, move.kind == Move::receive ? 1 : 0},
            move.kind == Move::receive ? no_buffer : scratch,
            move.kind == Move::send ? no_buffer : scratch,
            {move.port, move.kind == Move::send ? 1 : 0}};
  }

  std::vector<Parcel> parcels(const Lane& lane, std::int64_t index) const final {
    const auto [move, data] = locate(lane, index);
    std::vector<Block> blocks{{lane.rank, lane.rank}};
    if (move.kind != Move::copy) {
      const Connection& connection =
          connections()[(move.kind == Move::send ? lane.outputs : lane.inputs)[move.port]];
      blocks = carried(connection, move.phase);
    }
    std::vector<Parcel> parcels;
    parcels.reserve(blocks.size());
    for (const auto [from, to] : blocks) {
      parcels.push_back({data.shifted(message_address(call(), ranks(), from, to)),
                         move.kind == Move::receive ? no_buffer
                         : from == lane.rank        ? input
                                                    : scratch,
                         move.kind == Move::send ? no_buffer
                         : to == lane.rank       ? output
                                                 : scratch});
    }
    return parcels;
  }

 protected:
  struct Move {
    enum Kind { copy, send, receive };
    Kind kind = copy;  // of the rank's block for itself
    int blocks = 1;
    int port = 0;
    int phase = 0;
  };
  /// What one rank has for another.
  struct Block {
    int from;
    int to;
  };
  /// The ranks at the other ends of a lane's ports.
  struct Peers {
    std::vector<int> sources, destinations;
  };

  /// The round in which a move of `most_blocks` fills a window.
  static Bytes round_for(std::int64_t most_blocks, const Choice& choice) {
    return std::max(1_B, choice.chunk / most_blocks) * buffer_slots;
  }

  Exchange(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection,
           Bytes round)
      : Schedule(call, choice, layout.ranks(), selection), round_size_(round) {}

  /// The blocks that cross a connection in a phase.
  virtual std::vector<Block> carried(const Connection& connection, int phase) const = 0;

  /// The moves of the next channel, which are the same on every rank.
  void add_channel(std::vector<Move> moves) {
    const Bytes whole = share(static_cast<int>(programs_.size()) % share_count());
    Program& program = programs_.emplace_back(Program{std::move(moves), whole / round_size_});
    for (const Move& move : program.moves) {
      program.starts.push_back(program.starts.back() + slices(move, round_size_));
      program.last_starts.push_back(program.last_starts.back() + slices(move, whole % round_size_));
    }
  }

  void add_lane(int rank, int channel, const Peers& peers) {
    const Program& program = programs_[channel];
    Lane lane{rank, channel, choice().protocol, static_cast<double>(choice().warps),
              program.whole_rounds * program.starts.back() + program.last_starts.back()};
    for (const int peer : peers.sources) lane.inputs.push_back(connect(channel, peer, rank, lane.protocol));
    for (const int peer : peers.destinations)
      lane.outputs.push_back(connect(channel, rank, peer, lane.protocol));
    add(std::move(lane));
  }

 private:
  struct Program {
    std::vector<Move> moves;
    std::int64_t whole_rounds;
    /// The first step of each move, and then the number of steps: in a whole round, and in a short last one.
    std::vector<std::int64_t> starts{0};
    std::vector<std::int64_t> last_starts{0};
  };

  /// Every rank sends before it receives, so a move must fit in the window.
  std::int64_t slices(const Move& move, Bytes piece_size) const {
    return std::min(
        {ceil_div(piece_size * move.blocks, choice().chunk), piece_size.count(), std::int64_t{buffer_slots}});
  }

  /// A step's move, and the range that it carries of each block.
  std::pair<Move, Span> locate(const Lane& lane, std::int64_t index) const {
    const Program& program = programs_[lane.channel];
    const std::int64_t round = index / program.starts.back();
    const std::int64_t within = index % program.starts.back();
    const std::vector<std::int64_t>& starts =
        round < program.whole_rounds ? program.starts : program.last_starts;
    const auto next = std::ranges::upper_bound(starts, within);
    const Span whole = piece(lane.channel % share_count(), round, round_size_);
    const Bytes slice = ceil_div(whole.size, next[0] - next[-1]);
    return {program.moves[next - starts.begin() - 1], whole.part(slice * (within - next[-1]), slice)};
  }

  Bytes round_size_;
  std::vector<Program> programs_;  // by channel
};

/// Blocks go round NCCL's rings. In phase k a rank passes on what is left of the blocks of the rank k places
/// behind it.
class RingAllToAll final : public Exchange {
 public:
  static Outline outline(const Layout& layout, const Call& /*call*/, const Choice& choice) {
    return {.symmetry = Symmetry::shift,
            .round = round_for(layout.ranks() - 1, choice),
            .rounds_to_fill = 2,
            .lanes_a_rank = std::ssize(choice.shares),
            .steps_a_round = static_cast<double>(layout.ranks())};
  }

  RingAllToAll(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : Exchange(layout, call, choice, selection, outline(layout, call, choice).round) {
    const int n = ranks();
    std::vector<Move> moves(1);
    for (int phase = 0; phase < n - 1; ++phase) {
      for (const Move::Kind kind : {Move::send, Move::receive})
        moves.push_back({kind, n - 1 - phase, 0, phase});
    }
    for (int channel = 0; channel < share_count(); ++channel) {
      add_channel(moves);
      const std::vector<int>& order = orders_.emplace_back(layout.ring(channel));
      for (int place = 0; place < n; ++place) {
        if (is_selected(order[place]))
          add_lane(order[place], channel, {{order[(place + n - 1) % n]}, {order[(place + 1) % n]}});
      }
    }
  }

 private:
  std::vector<Block> carried(const Connection& connection, int phase) const override {
    const int n = ranks();
    const std::vector<int>& order = orders_[connection.channel];
    const auto place = std::ranges::find(order, connection.from) - order.begin();
    std::vector<Block> blocks;
    for (int ahead = 1; ahead < n - phase; ++ahead)
      blocks.push_back({order[(place + n - phase) % n], order[(place + ahead) % n]});
    return blocks;
  }

  std::vector<std::vector<int>> orders_;  // by channel
};

/// Bruck's algorithm: in phase k, each block whose distance to go has bit k set moves 2^k ranks on.
class Bruck final : public Exchange {
 public:
  static Outline outline(const Layout& layout, const Call& /*call*/, const Choice& choice) {
    const auto phases = static_cast<int>(std::bit_width(static_cast<unsigned>(layout.ranks())));
    // There is one lane a channel, but each of its connections takes as much memory.
    return {.symmetry = Symmetry::shift,
            .round = round_for(layout.ranks() / 2, choice),
            .rounds_to_fill = 2,
            .lanes_a_rank = std::ssize(choice.shares) * phases,
            .steps_a_round = 2.0 * phases * buffer_slots};
  }

  Bruck(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : Exchange(layout, call, choice, selection, outline(layout, call, choice).round) {
    const int n = ranks();
    std::vector<Move> moves(1);
    for (int phase = 0, bit = 1; bit < n; ++phase, bit *= 2) {
      const int blocks = n / (2 * bit) * bit + std::max(0, n % (2 * bit) - bit);
      for (const Move::Kind kind : {Move::send, Move::receive}) moves.push_back({kind, blocks, phase, phase});
    }
    for (int channel = 0; channel < share_count(); ++channel) add_channel(moves);
    for (const int rank : selected_ranks()) {
      Peers peers;
      for (int bit = 1; bit < n; bit *= 2) {
        peers.sources.push_back((rank + n - bit) % n);
        peers.destinations.push_back((rank + bit) % n);
      }
      for (int channel = 0; channel < share_count(); ++channel) add_lane(rank, channel, peers);
    }
  }

 private:
  std::vector<Block> carried(const Connection& connection, int phase) const override {
    const int n = ranks();
    const int bit = 1 << phase;
    std::vector<Block> blocks;
    for (int distance = 1; distance < n; ++distance) {
      const int origin = (connection.from + n - distance % bit) % n;
      if ((distance & bit) != 0) blocks.push_back({origin, (origin + distance) % n});
    }
    return blocks;
  }
};

/// The channels that have the same share of each block, and divide the nodes among them.
int count_groups(const Choice& choice) {
  return choice.shares.empty() ? 1 : choice.channels / static_cast<int>(choice.shares.size());
}

/// Inside each node, blocks go to the rank with their destination's local rank. That rank sends each other
/// node one message, which stays on its rail. With g groups, a channel serves the nodes at every g-th
/// distance.
class HierarchicalAllToAll final : public Exchange {
 public:
  static Outline outline(const Layout& layout, const Call& call, const Choice& choice) {
    Outline outline = Schedule::outline(layout, call, choice);
    outline.symmetry = Symmetry::shift;
    const std::int64_t ranks = layout.ranks();
    const int nodes = layout.nodes();
    outline.round = round_for(std::max(ranks / nodes, ceil_div(nodes, count_groups(choice))), choice);
    // There is one lane a channel, but each of its connections takes as much memory.
    outline.lanes_a_rank = std::ssize(choice.shares) * nodes + choice.channels * ranks / nodes;
    outline.steps_a_round = static_cast<double>(ranks);
    return outline;
  }

  HierarchicalAllToAll(const Layout& layout, const Call& call, const Choice& choice,
                       const RankSelection& selection)
      : Exchange(layout, call, choice, selection, outline(layout, call, choice).round),
        layout_(layout),
        nodes_(layout.nodes()),
        per_node_(ranks() / nodes_),
        groups_(count_groups(choice)) {
    const int channels = groups_ * share_count();
    for (int channel = 0; channel < channels; ++channel) add_channel(moves_of(channel));
    for (const int rank : selected_ranks()) {
      for (int channel = 0; channel < channels; ++channel) add_lane(rank, channel, peers_of(rank, channel));
    }
  }

 private:
  enum Phase { inside, between };

  int rank_at(int node, int local_rank) const {
    node = (node + nodes_) % nodes_;
    return layout_.machine_start(node) + layout_.shape_of(node).ranks[(local_rank + per_node_) % per_node_];
  }
  int local_rank_of(int rank) const {
    const std::vector<int> members = layout_.ranks_of(layout_.node_of(rank));
    return static_cast<int>(std::ranges::find(members, rank) - members.begin());
  }

  /// In nodes. Zero is the rank's own node.
  std::vector<int> distances(int channel) const {
    std::vector<int> served;
    for (int distance = channel / share_count(); distance < nodes_; distance += groups_)
      served.push_back(distance);
    return served;
  }

  std::vector<Move> moves_of(int channel) const {
    const std::vector<int> served = distances(channel);
    const auto count = static_cast<int>(served.size());
    const int own = served[0] == 0 ? 1 : 0;
    std::vector<Move> moves(own);
    for (const Move::Kind kind : {Move::send, Move::receive}) {
      for (int port = 0; port < per_node_ - 1; ++port) moves.push_back({kind, count, port, inside});
    }
    for (const Move::Kind kind : {Move::send, Move::receive}) {
      for (int other = 0; other < count - own; ++other)
        moves.push_back({kind, per_node_, per_node_ - 1 + other, between});
    }
    return moves;
  }

  Peers peers_of(int rank, int channel) const {
    const int node = layout_.node_of(rank);
    const int local_rank = local_rank_of(rank);
    Peers peers;
    const auto add_pair = [&](int nodes_on, int ranks_on) {
      peers.sources.push_back(rank_at(node - nodes_on, local_rank - ranks_on));
      peers.destinations.push_back(rank_at(node + nodes_on, local_rank + ranks_on));
    };
    for (int offset = 1; offset < per_node_; ++offset) add_pair(0, offset);
    for (const int distance : distances(channel)) {
      if (distance > 0) add_pair(distance, 0);
    }
    return peers;
  }

  std::vector<Block> carried(const Connection& connection, int phase) const override {
    const int node = layout_.node_of(connection.from);
    std::vector<Block> blocks;
    if (phase == inside) {
      for (const int distance : distances(connection.channel))
        blocks.push_back({connection.from, rank_at(node + distance, local_rank_of(connection.to))});
    } else {
      for (const int origin : layout_.ranks_of(node)) blocks.push_back({origin, connection.to});
    }
    return blocks;
  }

  Layout layout_;
  int nodes_;
  int per_node_;
  int groups_;
};

}  // namespace

const Recipe ring_alltoall_recipe = recipe_of<RingAllToAll>;
const Recipe bruck_recipe = recipe_of<Bruck>;
const Recipe hierarchical_alltoall_recipe = recipe_of<HierarchicalAllToAll>;

}  // namespace collsim::inline schedule
