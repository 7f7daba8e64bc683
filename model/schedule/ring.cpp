#include "model/schedule/algorithms.hpp"

namespace collsim {
namespace {

constexpr PortRange none;
constexpr PortRange neighbour{0, 1};

/// Each rank receives from the one before it and sends to the one after. A lane's `place` is its position in
/// the ring; for broadcast and reduce, counted from where the data starts.
class Ring final : public Schedule {
 public:
  Ring(const Layout& layout, const Call& call, const Choice& choice)
      : Schedule(call, choice, layout.ranks()),
        slices_(choice.protocol == Protocol::simple && !has_root(call.collective) ? 2 : 1),
        actions_(call.collective == Collective::all_reduce ? 2 * ranks() - 1
                 : has_root(call.collective)               ? 1
                                                           : ranks()),
        round_size_(round_size(layout, call, choice)) {
    for (int channel = 0; channel < share_count(); ++channel) add_channel(channel, layout.ring(channel));
  }

  Step step(const Lane& lane, std::int64_t index) const override {
    const std::int64_t chunk_index = slices_ == 2 ? index / 2 : index;
    const Span round = piece(lane.channel, chunk_index / actions_, round_size_);
    Step step = action(lane, round, static_cast<int>(chunk_index % actions_));
    if (slices_ == 2) step.data = slice(step.data, index % 2);
    return step;
  }

 private:
  void add_channel(int channel, std::vector<int> order) {
    const int n = ranks();
    if (has_root(call().collective)) {
      const auto root = std::ranges::find(order, call().root);
      std::ranges::rotate(order, call().collective == Collective::broadcast ? root : root + 1);
    }
    const Protocol protocol = choice().protocol;
    const auto link = [&](int from) {
      return connect(channel, order[from % n], order[(from + 1) % n], protocol,
                     slices_ == 2 ? 4 : buffer_slots);
    };
    const bool closed = !has_root(call().collective);
    const std::int64_t steps = ceil_div(share(channel), round_size_) * actions_ * slices_;
    for (int place = 0; place < n; ++place) {
      Lane lane{order[place], channel, protocol, static_cast<double>(choice().warps), steps};
      lane.place = place;
      if (closed || place > 0) lane.inputs = {link(place + n - 1)};
      if (closed || place < n - 1) lane.outputs = {link(place)};
      add(std::move(lane));
    }
    orders_.push_back(std::move(order));
  }

  Step action(const Lane& lane, const Span& round, int action) const {
    const int n = ranks();
    const int stage = has_root(call().collective) ? lane.place : action;
    const bool last = stage == (call().collective == Collective::all_reduce ? actions_ : n) - 1;
    Step step{round, stage == 0 ? none : neighbour, input, no_buffer, last ? none : neighbour};
    const auto behind = [&](int places) { return (lane.place + 2 * n - places) % n; };
    switch (call().collective) {
      case Collective::all_reduce: {
        const Bytes chunk =
            round.size == round_size_ ? choice().chunk : round_up(ceil_div(round.size, n), 16_B);
        step.data = round.part(chunk * behind(action + 1), chunk);
        if (action >= n - 1) step.writes = output;
        if (action >= n) step.reads = no_buffer;
        return step;
      }
      case Collective::reduce_scatter:
        step.data = round.shifted(block() * orders_[lane.channel][behind(action + 1)]);
        break;
      case Collective::all_gather:
        step.data = round.shifted(block() * orders_[lane.channel][behind(action)]);
        break;
      default: break;
    }
    if (last || !reduces(call().collective)) step.writes = output;
    if (stage > 0 && !reduces(call().collective)) step.reads = no_buffer;
    return step;
  }

  /// A short chunk is halved too, but not into slices under 1/32 of a full one: then the second is empty.
  Span slice(const Span& chunk, std::int64_t which) const {
    const Bytes half = round_up(ceil_div(chunk.size, 2), element_size(call().type) * 16);
    const Bytes size = std::max(half, choice().chunk / 64);
    return chunk.part(size * which, size);
  }

  int slices_;   // in a chunk
  int actions_;  // in a round
  Bytes round_size_;
  std::vector<std::vector<int>> orders_;  // by channel
};

}  // namespace

std::unique_ptr<Schedule> make_ring(const Layout& layout, const Call& call, const Choice& choice) {
  return std::make_unique<Ring>(layout, call, choice);
}

}  // namespace collsim
