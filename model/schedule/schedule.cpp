#include "model/schedule/schedule.hpp"

#include <bit>
#include <stdexcept>

#include "model/nccl/rails.hpp"
#include "model/schedule/algorithms.hpp"

namespace collsim::inline schedule {
namespace {

/// With one rank, every collective is a copy from input to output.
class LocalCopy final : public Schedule {
 public:
  LocalCopy(const Call& call, const Choice& choice) : Schedule(call, choice, 1) {
    if (share_count() == 0) return;
    add(Lane{0, 0, Protocol::simple, static_cast<double>(choice.warps), 1});
    if (choice.algorithm == Algorithm::p2p) count_message(0);
  }
  Step step(const Lane& /*lane*/, std::int64_t /*index*/) const override {
    return {{{}, block()}, {}, input, output};
  }
};

}  // namespace

Schedule::Schedule(const Call& call, Choice choice, int ranks, Folding folding)
    : call_(call),
      choice_(std::move(choice)),
      ranks_(ranks),
      folding_(std::move(folding)),
      kept_ranks_(folding_.kept_ranks(ranks)),
      share_offsets_(1),
      messages_(ranks) {
  for (const Bytes share : choice_.shares) share_offsets_.push_back(share_offsets_.back() + share);
  if (block() != call.block(ranks)) throw std::logic_error("the shares of a call do not add up to its size");
}

std::vector<Parcel> Schedule::parcels(const Lane& lane, std::int64_t index) const {
  const Step whole = step(lane, index);
  return {{whole.data, whole.reads, whole.writes}};
}

std::optional<int> Schedule::seat_of(int rank) const {
  const int wrapped = folding_.wrap_rank(rank);
  if (!folding_.keeps(wrapped)) return std::nullopt;
  return static_cast<int>(std::ranges::lower_bound(kept_ranks_, wrapped) - kept_ranks_.begin());
}

int Schedule::connect(int channel, int from, int to, Protocol protocol, int window) {
  const int shift = from - folding_.wrap_rank(from);
  from -= shift;
  to = (to + ranks_ - shift) % ranks_;
  const std::int64_t key = (std::int64_t{channel} * ranks_ + from) * ranks_ + to;
  const auto [entry, is_new] = direct_connections_.try_emplace(key);
  if (is_new) entry->second = add(Connection{Connection::Kind::direct, protocol, channel, from, to, window});
  return entry->second;
}

Schedule::Edge Schedule::connect_to_parent(int channel, int child, int run,
                                           const std::function<int(int, int)>& parent_of) {
  const int parent = parent_of(channel, child);
  const Edge edge{connect(channel, child, parent, choice_.protocol),
                  connect(channel, parent, child, choice_.protocol)};
  if (!folding_.keeps(child) || !folding_.keeps(parent)) {
    const int tree = channel / run % 2;
    const int twin_channel = channel - run * (tree - folding_.tree_of_twin(tree));
    const Edge twin =
        connect_to_parent(twin_channel, folding_.twin_of_child(tree, child, parent), run, parent_of);
    connections_[edge.up].twin = twin.up;
    connections_[edge.down].twin = twin.down;
  }
  return edge;
}

int Schedule::add(const Connection& connection) {
  connections_.push_back(connection);
  return static_cast<int>(connections_.size()) - 1;
}

void Schedule::limit_window(int connection, int window) {
  connections_[connection].window = std::min(connections_[connection].window, window);
}

std::unique_ptr<Schedule> make_schedule(const Layout& layout, const Call& call, const Choice& choice,
                                        const Folding& folding) {
  if (layout.ranks() == 1) return std::make_unique<LocalCopy>(call, choice);
  if (call.collective == Collective::transfer) return make_transfer(layout, call, choice);
  if (uses_sharp(layout, choice.algorithm)) return make_collnet(layout, call, choice, folding);
  switch (choice.algorithm) {
    case Algorithm::ring: return make_ring(layout, call, choice, folding);
    case Algorithm::tree: return make_tree(layout, call, choice, folding);
    case Algorithm::nvls:
    case Algorithm::nvls_tree: return make_nvls(layout, call, choice, folding);
    case Algorithm::pat: return make_pat(layout, call, choice, folding);
    case Algorithm::p2p: return make_p2p(layout, call, choice, folding);
    case Algorithm::hierarchical_all_reduce:
      return make_hierarchical_all_reduce(layout, call, choice, folding);
    default: return make_exchange(layout, call, choice, folding);
  }
}

Symmetry symmetry_of(const Call& call, const Choice& choice) {
  if (has_root(call.collective) || call.collective == Collective::transfer ||
      call.collective == Collective::alltoallv)
    return Symmetry::none;
  switch (choice.algorithm) {
    case Algorithm::tree:
    case Algorithm::nvls_tree: return Symmetry::tree;
    default: return Symmetry::shift;
  }
}

Bytes round_size(const Layout& layout, const Call& call, const Choice& choice) {
  // Messages of unlike sizes end at unlike times, so nothing repeats.
  if (call.collective == Collective::alltoallv) return call.size + 1_B;
  if (uses_sharp(layout, choice.algorithm)) return sharp_round(layout, call, choice);
  if (choice.algorithm == Algorithm::hierarchical_all_reduce) return hierarchical_round(layout, choice);
  if (is_what_if(choice.algorithm)) return exchange_round(layout, choice);
  if (choice.algorithm == Algorithm::p2p) return std::max(choice.chunk, choice.network_chunk);
  if (call.collective != Collective::all_reduce) return choice.chunk;
  switch (choice.algorithm) {
    case Algorithm::ring: return choice.chunk * layout.ranks();
    case Algorithm::nvls:
    case Algorithm::nvls_tree: return choice.chunk * std::ssize(layout.heads(0));
    default: return choice.chunk;
  }
}

std::int64_t most_lanes_a_rank(const Layout& layout, const Call& call, const Choice& choice) {
  const std::int64_t ranks = layout.ranks();
  const std::int64_t shares = std::ssize(choice.shares);
  switch (choice.algorithm) {
    case Algorithm::ring:
    case Algorithm::ring_alltoall: return shares;
    case Algorithm::p2p:
      return shares * (has_blocks(call.collective) && !has_root(call.collective) ? 2 * ranks : 4);
    case Algorithm::collnet_direct: return shares * 2 * (count_rails(layout, choice.algorithm) + 1);
    // These have one lane a channel, but each of its connections takes as much memory.
    case Algorithm::bruck: return shares * static_cast<int>(std::bit_width(static_cast<unsigned>(ranks)));
    case Algorithm::hierarchical_alltoall:
      return shares * layout.nodes() + choice.channels * ranks / layout.nodes();
    default: return shares * 4;
  }
}

}  // namespace collsim::inline schedule
