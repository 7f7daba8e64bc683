#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

/// Each rank receives from the one before it and sends to the one after. A lane's `place` is its position in
/// the ring; for broadcast and reduce, counted from where the data starts.
class Ring final : public Schedule {
 public:
  Ring(const Layout& layout, const Call& call, const Choice& choice, const Folding& folding)
      : Schedule(call, choice, layout.ranks(), folding),
        slices_(choice.protocol == Protocol::simple && !has_root(call.collective) ? 2 : 1),
        length_(folding.ring_length().value_or(ranks())),
        actions_(call.collective == Collective::all_reduce ? 2 * length_ - 1
                 : has_root(call.collective)               ? 1
                                                           : length_),
        round_size_(round_size(layout, call, choice)) {
    for (int channel = 0; channel < share_count(); ++channel) add_channel(channel, layout.ring(channel));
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
    const int first_complete = reduces(collective) ? length_ - 1 : 0;
    return {slices_ == 2 ? slice(chunk, index % 2) : chunk,
            {0, stage == 0 ? 0 : 1},
            stage <= first_complete ? input : no_buffer,
            stage >= first_complete ? output : no_buffer,
            {0, last ? 0 : 1}};
  }

 private:
  void add_channel(int channel, std::vector<int> order) {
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
      if (!folding().keeps(order[place])) continue;
      Lane lane{order[place], channel, protocol, static_cast<double>(choice().warps), steps};
      lane.place = place;
      if (closed || place > 0) lane.inputs = {link(place + n - 1)};
      if (closed || place < n - 1) lane.outputs = {link(place)};
      add(std::move(lane));
    }
    orders_.push_back(std::move(order));
  }

  Span chunk_of(const Lane& lane, const Span& round, int action) const {
    const int n = ranks();
    const auto behind = [&](int places) { return (lane.place + 2 * n - places) % n; };
    switch (call().collective) {
      case Collective::all_reduce: {
        const Bytes chunk = round.size == round_size_ ? choice().chunk : short_ring_chunk(round.size, n);
        // The last chunks may be short. Where some ranks or steps stand for all, each is like the first.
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
  int length_;   // in ranks, as far as the steps go
  int actions_;  // in a round
  bool whole_ = length_ == std::ssize(kept_ranks()) && length_ == ranks();
  Bytes round_size_;
  std::vector<std::vector<int>> orders_;  // by channel
};

}  // namespace

std::unique_ptr<Schedule> make_ring(const Layout& layout, const Call& call, const Choice& choice,
                                    const Folding& folding) {
  return std::make_unique<Ring>(layout, call, choice, folding);
}

}  // namespace collsim::inline schedule
