// DeepEP's dispatch and combine. A combine takes the ways of its dispatch backwards.

#include <algorithm>
#include <span>

#include "model/nccl/deepep.hpp"
#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

/// What both kinds of kernel share. No two messages are alike, so each lane's steps are listed.
class TokenSchedule : public Schedule {
 public:
  Step step(const Lane& lane, std::int64_t index) const final {
    const Station& station = stations_[lane.place];
    const Move& move = station.moves[index];
    const Span data{{}, token_size_ * move.tokens};
    if (move.sends) return {data, {}, station.sends_from, no_buffer, {move.port, 1}};
    return {data, {move.port, 1}, station.adds_up ? scratch : no_buffer, station.receives_into};
  }

  std::vector<Parcel> parcels(const Lane& lane, std::int64_t index) const final {
    const Step whole = step(lane, index);
    const Move& move = stations_[lane.place].moves[index];
    std::vector<Parcel> parcels;
    for (const std::int64_t token : std::span(tokens_).subspan(move.first, move.tokens))
      parcels.push_back({{token_size_ * token, token_size_}, whole.reads, whole.writes});
    return parcels;
  }

 protected:
  struct Move {
    std::size_t first;  // in `tokens_`
    int tokens;
    int port;
    bool sends;
  };
  /// A lane while its steps are listed. The lane's `place` is its index.
  struct Station {
    Lane lane;
    Buffers sends_from = input;
    Buffers receives_into = output;
    bool adds_up = false;
    std::vector<Move> moves;
  };
  /// A connection, with its port at each end.
  struct Queue {
    int sender;
    int receiver;
    int out;
    int in;
  };

  /// Token lists take the memory of about one lane for each so many copies.
  static constexpr double copies_a_lane = 20;

  TokenSchedule(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : Schedule(call, choice, layout.ranks(), selection), token_size_(call.moe->on_wire(call.collective)) {
    if (std::ssize(selected_ranks()) != ranks())
      throw std::logic_error("no rank of an expert layer stands for another");
  }

  const ExpertRouting& routing() const { return *choice().routing; }
  bool dispatches() const { return call().collective == Collective::moe_dispatch; }
  std::int64_t number_of(int source, int token) const { return call().moe->number_of(source, token); }

  Station& add_station(int rank, int sm) {
    Lane lane{.rank = rank, .channel = sm, .protocol = Protocol::simple, .warps = 1};
    lane.place = static_cast<int>(stations_.size());
    return stations_.emplace_back(Station{std::move(lane)});
  }

  /// Between two stations, of which a dispatch passes `near` first.
  Queue open(int near, int far, int pair, int window) {
    if (!dispatches()) std::swap(near, far);
    Lane& sender = stations_[near].lane;
    Lane& receiver = stations_[far].lane;
    const int connection = add(Connection{Connection::Kind::direct, Protocol::simple,
                                          channel_of_queue_pair(sender.rank, receiver.rank, pair),
                                          sender.rank, receiver.rank, window});
    sender.outputs.push_back(connection);
    receiver.inputs.push_back(connection);
    return {near, far, static_cast<int>(sender.outputs.size()) - 1,
            static_cast<int>(receiver.inputs.size()) - 1};
  }

  /// Both ends take their messages in the order of these calls, so no wait can be circular.
  void post(const Queue& queue, std::span<const std::int64_t> tokens) {
    const auto count = static_cast<int>(tokens.size());
    stations_[queue.sender].moves.push_back({tokens_.size(), count, queue.out, true});
    stations_[queue.receiver].moves.push_back({tokens_.size(), count, queue.in, false});
    tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  }

  void add_lanes() {
    std::vector<Lane> lanes;
    for (Station& station : stations_) {
      station.lane.steps = std::ssize(station.moves);
      if (station.lane.steps > 0) lanes.push_back(std::move(station.lane));
    }
    std::ranges::stable_sort(lanes, {}, [](const Lane& lane) { return std::pair(lane.rank, lane.channel); });
    for (Lane& lane : lanes) add(std::move(lane));
  }

 private:
  Bytes token_size_;
  std::vector<Station> stations_;
  std::vector<std::int64_t> tokens_;
};

/// The normal kernels. A token goes once to each of its nodes, where the rank of the same index forwards it
/// to each rank that has one of its experts. On the way back that rank adds up the node's results. Of a
/// channel's two SMs one forwards, and the other has both ends. In one node, the forwarder has the tokens.
class ForwardedTokens final : public TokenSchedule {
 public:
  static Outline outline(const Layout& layout, const Call& call, const Choice& /*choice*/) {
    const ExpertLayer& layer = *call.moe;
    const double copies = 2.0 * layer.tokens * layer.top_k;
    const int queues = count_token_channels(layer) * (layout.nodes() + layout.ranks() / layout.nodes());
    return {.round = call.size + 1_B,
            .lanes_a_rank = queues + static_cast<std::int64_t>(copies / copies_a_lane),
            .steps_a_round = 2 * std::min(copies, 1.0 * queues * count_token_rounds(layer))};
  }

  ForwardedTokens(const Layout& layout, const Call& call, const Choice& choice,
                  const RankSelection& selection)
      : TokenSchedule(layout, call, choice, selection) {
    const ExpertLayer& layer = *call.moe;
    const int channels = count_token_channels(layer);
    const int rounds = count_token_rounds(layer);
    for (int channel = 0; channel < channels; ++channel) {
      add_stations(channel);
      Legs across = open_across(channel);
      Legs inside = open_inside(channel);
      const int first = layer.tokens * channel / channels;
      const std::int64_t tokens = layer.tokens * (channel + 1) / channels - first;
      for (int round = 0, token = first; round < rounds; ++round) {
        for (; token < first + tokens * (round + 1) / rounds; ++token) load(token, across, inside);
        post_all(dispatches() ? across : inside, channel);
        post_all(dispatches() ? inside : across, channel);
      }
    }
    add_lanes();
  }

 private:
  enum Role { source, forwarder, expert, roles };
  /// A queue and its next message.
  struct Leg {
    Queue queue;
    std::vector<std::int64_t> tokens;
  };
  /// By how many nodes or ranks further on the far end is, and then by the rank at the near end.
  using Legs = std::vector<std::vector<Leg>>;

  int station_of(int channel, int rank, Role role) const { return (channel * ranks() + rank) * roles + role; }

  void add_stations(int channel) {
    for (int rank = 0; rank < ranks(); ++rank) {
      add_station(rank, 2 * channel + 1);
      Station& forwarding = add_station(rank, 2 * channel);
      if (routing().forwards()) {
        forwarding.sends_from = forwarding.receives_into = scratch;
        forwarding.adds_up = !dispatches();
        // It works on the NIC's own buffers.
        (dispatches() ? forwarding.lane.receives_in_place : forwarding.lane.sends_in_place) = true;
      }
      add_station(rank, 2 * channel + 1);
    }
  }

  Legs open_across(int channel) {
    if (!routing().forwards()) return {};
    const int nodes = routing().nodes();
    const int window = rounds_in_flight(routing());
    Legs legs(nodes, std::vector<Leg>(ranks()));
    for (int distance = 0; distance < nodes; ++distance) {
      for (int rank = 0; rank < ranks(); ++rank) {
        const int twin = routing().forwarder(rank, (routing().node_of(rank) + distance) % nodes);
        legs[distance][rank].queue =
            open(station_of(channel, rank, source), station_of(channel, twin, forwarder), channel, window);
      }
    }
    return legs;
  }

  Legs open_inside(int channel) {
    Legs legs;
    for (int rank = 0; rank < ranks(); ++rank) {
      const std::vector<int>& members = routing().ranks_of(routing().node_of(rank));
      if (legs.size() < members.size()) legs.resize(members.size(), std::vector<Leg>(ranks()));
      for (std::size_t distance = 0; distance < members.size(); ++distance) {
        const int peer = members[(routing().index_in_node(rank) + distance) % members.size()];
        legs[distance][rank].queue = open(station_of(channel, rank, forwarder),
                                          station_of(channel, peer, expert), channel, buffer_slots);
      }
    }
    return legs;
  }

  /// Adds every rank's token of this index to the messages that carry it.
  void load(int token, Legs& across, Legs& inside) const {
    const ExpertRouting& routes = routing();
    for (int rank = 0; rank < ranks(); ++rank) {
      std::optional<int> entered;
      for (const int destination : routes.destinations(rank, token)) {
        const int node = routes.node_of(destination);
        if (routes.forwards() && entered != node) {
          const int distance = (node - routes.node_of(rank) + routes.nodes()) % routes.nodes();
          across[distance][rank].tokens.push_back(number_of(rank, token));
        }
        entered = node;
        const int twin = routes.forwarder(rank, node);
        const auto size = static_cast<int>(routes.ranks_of(node).size());
        const int distance = (routes.index_in_node(destination) - routes.index_in_node(twin) + size) % size;
        inside[distance][twin].tokens.push_back(number_of(rank, token));
      }
    }
  }

  /// Channels begin at different distances, so that not all copy within the GPU while its links are idle.
  void post_all(Legs& legs, int channel) {
    for (std::size_t turn = 0; turn < legs.size(); ++turn) {
      for (Leg& leg : legs[(turn + channel) % legs.size()]) {
        if (!leg.tokens.empty()) post(leg.queue, leg.tokens);
        leg.tokens.clear();
      }
    }
  }
};

/// The low-latency kernels. A rank has a queue pair for each expert, which carries each token by itself and
/// then their count. There is room for all, and they land where they stay.
class DirectTokens final : public TokenSchedule {
 public:
  static Outline outline(const Layout& /*layout*/, const Call& call, const Choice& /*choice*/) {
    const ExpertLayer& layer = *call.moe;
    const double copies = 1.0 * layer.tokens * layer.top_k;
    // Each copy has a slot of its own.
    return {.round = call.size + 1_B,
            .lanes_a_rank = 2L * layer.experts + static_cast<std::int64_t>(copies / 2),
            .steps_a_round = 2 * (copies + layer.experts)};
  }

  DirectTokens(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : TokenSchedule(layout, call, choice, selection) {
    const int local = routing().local_experts();
    for (int rank = 0; rank < ranks(); ++rank) {
      std::vector<std::vector<std::int64_t>> picked(call.moe->experts);
      for (int token = 0; token < call.moe->tokens; ++token) {
        for (const int expert : routing().experts_of(rank, token))
          picked[expert].push_back(number_of(rank, token));
      }
      for (int expert = 0; expert < call.moe->experts; ++expert) {
        const int near = add_end(rank, expert, /*receives=*/!dispatches());
        const int far = add_end(expert / local, rank * local + expert % local, /*receives=*/dispatches());
        const Queue queue = open(near, far, expert % local, static_cast<int>(picked[expert].size()) + 1);
        for (const std::int64_t& token : picked[expert]) post(queue, {&token, 1});
        post(queue, {});
      }
    }
    add_lanes();
  }

 private:
  /// Of a rank's `index`-th queue pair.
  int add_end(int rank, int index, bool receives) {
    Lane& lane = add_station(rank, index % choice().channels).lane;
    lane.receives_in_place = receives;
    return lane.place;
  }
};

}  // namespace

const Recipe deepep_recipe = recipe_of<ForwardedTokens>;
const Recipe deepep_low_latency_recipe = recipe_of<DirectTokens>;

}  // namespace collsim::inline schedule
