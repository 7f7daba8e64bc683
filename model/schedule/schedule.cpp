#include "model/schedule/schedule.hpp"

#include <stdexcept>
#include <string>

#include "model/schedule/algorithms.hpp"

namespace collsim {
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

Schedule::Schedule(const Call& call, Choice choice, int ranks)
    : call_(call), choice_(std::move(choice)), ranks_(ranks), share_offsets_(1), messages_(ranks) {
  for (const Bytes share : choice_.shares) share_offsets_.push_back(share_offsets_.back() + share);
  if (block() != call.block(ranks)) throw std::logic_error("the shares of a call do not add up to its size");
}

std::vector<Parcel> Schedule::parcels(const Lane& lane, std::int64_t index) const {
  const Step whole = step(lane, index);
  return {{whole.data, whole.reads, whole.writes}};
}

int Schedule::connect(int channel, int from, int to, Protocol protocol, int window) {
  const std::int64_t key = (std::int64_t{channel} * ranks_ + from) * ranks_ + to;
  const auto [entry, is_new] = direct_connections_.try_emplace(key);
  if (is_new) entry->second = add(Connection{Connection::Kind::direct, protocol, channel, from, to, window});
  return entry->second;
}

int Schedule::add(const Connection& connection) {
  connections_.push_back(connection);
  return static_cast<int>(connections_.size()) - 1;
}

void Schedule::limit_window(int connection, int window) {
  connections_[connection].window = std::min(connections_[connection].window, window);
}

std::unique_ptr<Schedule> make_schedule(const Layout& layout, const Call& call, const Choice& choice) {
  if (layout.ranks() == 1) return std::make_unique<LocalCopy>(call, choice);
  if (call.collective == Collective::transfer) return make_transfer(layout, call, choice);
  switch (choice.algorithm) {
    case Algorithm::ring: return make_ring(layout, call, choice);
    case Algorithm::tree: return make_tree(layout, call, choice);
    case Algorithm::nvls:
    case Algorithm::nvls_tree: return make_nvls(layout, call, choice);
    case Algorithm::pat: return make_pat(layout, call, choice);
    case Algorithm::p2p: return make_p2p(layout, call, choice);
    default: break;
  }
  throw std::logic_error("no schedule for " + std::string(name(choice.algorithm)));
}

Bytes round_size(const Layout& layout, const Call& call, const Choice& choice) {
  if (choice.algorithm == Algorithm::p2p) return std::max(choice.chunk, choice.network_chunk);
  if (call.collective != Collective::all_reduce) return choice.chunk;
  switch (choice.algorithm) {
    case Algorithm::ring: return choice.chunk * layout.ranks();
    case Algorithm::nvls:
    case Algorithm::nvls_tree: return choice.chunk * std::ssize(layout.heads(0));
    default: return choice.chunk;
  }
}

std::int64_t most_lanes(const Layout& layout, const Call& call, const Choice& choice) {
  const std::int64_t ranks = layout.ranks();
  const std::int64_t per_share = call.collective == Collective::alltoall ? 2 * ranks
                                 : choice.algorithm == Algorithm::ring   ? 1
                                                                         : 4;
  return ranks * std::ssize(choice.shares) * per_share;
}

}  // namespace collsim
