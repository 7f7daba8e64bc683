#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

/// Each rank receives from the one before it and sends to the one after. A lane's `place` is its position in
/// the ring; for broadcast and reduce, counted from where the data starts.
class Ring final : public Schedule {
 public:
  static Outline outline(const Layout& layout, const Call& call, const Choice& choice) {
    const int ranks = layout.ranks();
    const bool rooted = has_root(call.collective);
    return {.symmetry = rooted ? Symmetry::none : Symmetry::shift,
            .round = choice.chunk * (call.collective == Collective::all_reduce ? ranks : 1),
            .rounds_to_fill = rooted ? buffer_slots + ranks : 1,
            .lanes_a_rank = std::ssize(choice.shares),
            .steps_a_round = static_cast<double>(count_actions(call, ranks) * count_slices(call, choice)),
            .pipeline = rooted ? Pipeline::chain : Pipeline::ring,
            .slices = count_slices(call, choice),
            .distinct_channels = static_cast<int>(layout.shape_of(0).rings.size())};
  }

  Ring(const Layout& layout, const Call& call, const Choice& choice, const RankSelection& selection)
      : Schedule(call, choice, layout.ranks(), selection),
        slices_(count_slices(call, choice)),
        actions_(count_actions(call, ranks())),
        round_size_(outline(layout, call, choice).round) {
    for (int channel = 0; channel < share_count(); ++channel) add_channel(layout, channel);
  }

  Step step(const Lane& lane, std::int64_t index) const override {
    const std::int64_t chunk_index = slices_ == 2 ? index / 2 : index;
    const std::int64_t round_index = chunk_index / actions_;
    const Span round = piece(lane.channel, round_index, round_size_);
    const auto action = static_cast<int>(chunk_index - round_index * actions_);
    const Span chunk = chunk_of(lane, round, action);

    // Data passes from stage to stage: over time on one rank, or with a root from each rank to the next.
    const Collective collective = call().collective;
    const int stage = has_root(collective) ? lane.place : action;
    const bool last = stage == (has_root(collective) ? ranks() : actions_) - 1;
    const int first_complete = reduces(collective) ? ranks() - 1 : 0;
    return {slices_ == 2 ? slice(chunk, index % 2) : chunk,
            {0, stage == 0 ? 0 : 1},
            stage <= first_complete ? input : no_buffer,
            stage >= first_complete ? output : no_buffer,
            {0, last ? 0 : 1}};
  }

 private:
  static int count_slices(const Call& call, const Choice& choice) {
    const bool whole = has_root(call.collective) || choice.nics == NicAccess::offloaded;
    return choice.protocol == Protocol::simple && !whole ? 2 : 1;
  }
  static int count_actions(const Call& call, int ranks) {
    if (has_root(call.collective)) return 1;
    return call.collective == Collective::all_reduce ? 2 * ranks - 1 : ranks;
  }

  void use_registered_buffers(Lane& lane, const Layout& layout, int previous, int next) const {
    if (choice().nics == NicAccess::offloaded) lane.duty = Duty::signal;
    const bool with_nics = choice().nics != NicAccess::staged;
    const int node = layout.node_of(lane.rank);
    lane.receives_in_place = layout.node_of(previous) == node ? choice().registered : with_nics;
    lane.sends_in_place = with_nics && layout.node_of(next) != node;
  }

  void add_channel(const Layout& layout, int channel) {
    std::vector<int> order = layout.ring(channel);
    const int n = ranks();
    if (has_root(call().collective)) {
      const auto root = std::ranges::find(order, call().root);
      std::rotate(order.begin(), call().collective == Collective::broadcast ? root : root + 1, order.end());
    }
    const Protocol protocol = choice().protocol;
    const auto link = [&](int from) {
      return connect(channel, order[from % n], order[(from + 1) % n], protocol,
                     slices_ == 2 ? 4 : buffer_slots);
    };
    const bool closed = !has_root(call().collective);
    const std::int64_t steps = ceil_div(share(channel), round_size_) * actions_ * slices_;
    for (int place = 0; place < n; ++place) {
      if (!is_selected(order[place])) continue;
      Lane lane{order[place], channel, protocol, static_cast<double>(choice().warps), steps};
      lane.place = place;
      if (closed || place > 0) lane.inputs = {link(place + n - 1)};
      if (closed || place < n - 1) lane.outputs = {link(place)};
      if (choice().uses_callers_buffers())
        use_registered_buffers(lane, layout, order[(place + n - 1) % n], order[(place + 1) % n]);
      add(std::move(lane));
    }
    orders_.push_back(std::move(order));
  }

  Span chunk_of(const Lane& lane, const Span& round, int action) const {
    const int n = ranks();
    const auto behind = [&](int places) { return (lane.place + 2 * n - places) % n; };
    switch (call().collective) {
      case Collective::all_reduce: {
        const Bytes chunk = short_ring_chunk(round.size, n, choice());
        // The last chunks may be short. Where only some ranks are selected, each is like the first.
        return round.part(whole_ ? chunk * behind(action + 1) : Bytes(), chunk);
      }
      case Collective::reduce_scatter:
        return round.shifted(block() * orders_[lane.channel][behind(action + 1)]);
      case Collective::all_gather: return round.shifted(block() * orders_[lane.channel][behind(action)]);
      default: return round;
    }
  }

  /// A short chunk is halved too, but not into slices under 1/32 of a full one: then the second is empty.
  Span slice(const Span& chunk, std::int64_t which) const {
    const Bytes half = round_up(ceil_div(chunk.size, 2), element_size(call().type) * 16);
    const Bytes size = std::max(half, choice().chunk / 64);
    return chunk.part(size * which, size);
  }

  int slices_;   // in a chunk
  int actions_;  // in a round
  bool whole_ = std::ssize(selected_ranks()) == ranks();
  Bytes round_size_;
  std::vector<std::vector<int>> orders_;  // by channel
};

}  // namespace

const Recipe ring_recipe = recipe_of<Ring>;

}  // namespace collsim::inline schedule
