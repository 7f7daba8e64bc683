#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"
#include "model/nccl/layout.hpp"
#include "model/schedule/rank_selection.hpp"
#include "model/schedule/span.hpp"

namespace collsim::inline schedule {

/// A rank's buffers, as bits.
enum Buffers : std::uint8_t { no_buffer = 0, input = 1, output = 2, scratch = 4 };
constexpr Buffers operator|(Buffers a, Buffers b) { return static_cast<Buffers>(unsigned{a} | unsigned{b}); }

constexpr int count(Buffers buffers) {
  return (buffers & input) + (buffers & output) / output + buffers / scratch;
}

/// A run of a lane's inputs or outputs.
struct PortRange {
  int first = 0;
  int count = 0;
};

/// One fused pass over a slice: take a message from each input in `receives`, add them and the buffers in
/// `reads`, then store the sum in `writes` and send it to each output in `sends`. An empty slice still uses
/// slots.
struct Step {
  Span data;
  PortRange receives;
  Buffers reads = no_buffer;
  Buffers writes = no_buffer;
  PortRange sends;
};

/// Some of a step's bytes, with the buffers that they come from and go to.
struct Parcel {
  Span data;
  Buffers reads = no_buffer;
  Buffers writes = no_buffer;
};

/// A circular buffer of messages. A slot is full once each of its senders has posted, holds the sum of what
/// they posted, and is free once each of its receivers has taken its part.
struct Connection {
  enum class Kind {
    direct,     // from one rank to another
    reduction,  // the NVSwitch adds up what every rank of a node has staged
    multicast,  // the NVSwitch copies to every rank of a node
    sharp,      // from a rank to the network's switches, which send back the sum over its `rail`
  };
  Kind kind;
  Protocol protocol;
  int channel;
  int from;  // for the other kinds than direct, `from` and `to` are both a rank of the node
  int to;
  int window;    // messages in flight
  int rail = 0;  // the sharp connections of one channel and rail, one for each node, are added up
  /// Whether the receiver loads the data or the sender stores it, where the transport has no say.
  std::optional<bool> pulled;

  bool crosses_nvswitch() const { return kind == Kind::reduction || kind == Kind::multicast; }
};

enum class Duty : std::uint8_t {
  copy,
  own_copy,  // a rank's message to itself, which needs no flags or fences
  signal,    // others reach into the rank's buffers, and the lane only tells them when they may
};

/// A group of a block's threads that runs steps one after another.
struct Lane {
  int rank;
  int channel;
  Protocol protocol;
  double warps;
  std::int64_t steps = 0;
  std::vector<int> inputs;  // indices of connections
  std::vector<int> outputs;
  /// A lane starts when the lanes of lower batches on its rank and channel have ended.
  int batch = 0;
  /// What the algorithm needs to know to compute the lane's steps.
  int role = 0;
  int place = 0;
  Duty duty = Duty::copy;
  /// With registered buffers: what comes in lands in the output, and a NIC takes what goes out from where it
  /// is.
  bool receives_in_place = false;
  bool sends_in_place = false;
};

/// How a schedule repeats from machine to machine.
enum class Symmetry {
  none,
  shift,  // each machine does what the one before it does, with every peer one machine on
};

/// The shape of a schedule whose lanes all pass slices on from the same inputs to the same outputs, and whose
/// nodes have connections only to their neighbours.
enum class Pipeline {
  none,
  chain,  // along the ring, from one end to the other
  ring,   // round and round
  trees,  // up and down NCCL's two trees
};

/// What an algorithm states of its schedule without making it.
struct Outline {
  Symmetry symmetry = Symmetry::none;
  Bytes round;  // the bytes of a share after which the steps repeat
  /// The rounds after which every stage of the pipeline has work and every window has filled.
  std::int64_t rounds_to_fill = 1;
  std::int64_t lanes_a_rank = 0;  // at most, for refusing a schedule that would not fit in memory
  double steps_a_round = 0;       // of one rank on one share: exact for a ring, and otherwise a rough count
  Pipeline pipeline = Pipeline::none;
  int slices = 1;  // the steps that move one chunk
  /// Channels that are so many apart have the same lanes and connections. In `Pipeline::trees`, the first
  /// half of them take the first tree.
  std::optional<int> distinct_channels;
  /// Of an NVLS all-reduce: the bytes that a node's heads add up, over those of the first, which has most.
  std::optional<double> heads_at_work;
};

/// What every rank does in one call. The checker, the simulator and real transports all read it.
/// The lanes of one rank and channel are adjacent, in the order of their batches.
class Schedule {
 public:
  /// `selection` must outlive the schedule.
  Schedule(const Call& call, Choice choice, int ranks, const RankSelection& selection = all_ranks);
  virtual ~Schedule() = default;
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;

  /// For an algorithm that states no other: no symmetry, and a few lanes that each move a chunk in a round.
  static Outline outline(const Layout& layout, const Call& call, const Choice& choice);

  const Call& call() const { return call_; }
  const Choice& choice() const { return choice_; }
  int ranks() const { return ranks_; }
  /// The ranks that may have lanes, ascending.
  const std::vector<int>& selected_ranks() const { return selected_ranks_; }
  /// The index among those of a rank, or of its stand-in.
  std::optional<int> index_of(int rank) const;
  const std::vector<Lane>& lanes() const { return lanes_; }
  const std::vector<Connection>& connections() const { return connections_; }

  virtual Step step(const Lane& lane, std::int64_t index) const = 0;
  /// Where a step's bytes lie. A schedule that packs scattered blocks into one message lists them here, for
  /// the checker, and its Step::data gives only their total size.
  virtual std::vector<Parcel> parcels(const Lane& lane, std::int64_t index) const;
  /// The sends and receives that a rank's host thread posts one by one.
  int messages(int rank) const { return messages_[rank]; }

 protected:
  bool is_selected(int rank) const { return selection_.has(rank); }
  /// Call::block, which the shares cut up.
  Bytes block() const { return share_offsets_.back(); }
  Bytes share(int index) const { return choice_.shares[index]; }
  int share_count() const { return static_cast<int>(choice_.shares.size()); }
  /// The `round`-th piece of a share cut into pieces of `size`; the last may be short.
  Span piece(int share_index, std::int64_t round, Bytes size) const {
    return Span{share_offsets_[share_index], share(share_index)}.part(size * round, size);
  }

  /// The direct connection between two ranks on a channel, made at its first mention.
  int connect(int channel, int from, int to, Protocol protocol, int window = buffer_slots);
  /// The two connections of an edge of a tree.
  struct Edge {
    int up;
    int down;
  };
  Edge connect_to_parent(int channel, int child, int parent);
  int add(const Connection& connection);
  void add(Lane lane) { lanes_.push_back(std::move(lane)); }
  void limit_window(int connection, int window);
  void count_message(int rank) { ++messages_[rank]; }

 private:
  Call call_;
  Choice choice_;
  int ranks_;
  const RankSelection& selection_;
  std::vector<int> selected_ranks_;
  std::vector<Bytes> share_offsets_;
  std::vector<int> messages_;  // by rank
  std::vector<Lane> lanes_;
  std::vector<Connection> connections_;
  std::unordered_map<std::int64_t, int> direct_connections_;
};

Outline outline_of(const Layout& layout, const Call& call, const Choice& choice);
std::unique_ptr<Schedule> make_schedule(const Layout& layout, const Call& call, const Choice& choice,
                                        const RankSelection& selection = all_ranks);

/// The chunk of a ring all-reduce in a round that is not a whole one.
inline Bytes short_ring_chunk(Bytes round, int ranks, const Choice& choice) {
  return std::min(choice.chunk, round_up(ceil_div(round, ranks), choice.short_chunk_grain));
}

}  // namespace collsim::inline schedule
