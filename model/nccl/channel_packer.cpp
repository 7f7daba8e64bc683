#include "model/nccl/channel_packer.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace collsim::inline nccl {
namespace {

void append_new(std::vector<int>& list, int item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

/// The NIC's owner, then the other GPUs with the fastest and shortest path from it.
std::vector<int> first_gpus(const View& view, int nic) {
  const auto distance = [&](const ViewGpu& gpu) {
    return std::pair(-gpu.nics[nic].in.rate.gigabytes(), gpu.nics[nic].in.wires.size());
  };
  const auto least = distance(*std::ranges::min_element(view.gpus(), {}, distance));
  std::vector<int> gpus;
  if (const auto owner = view.owner(nic)) gpus.push_back(*owner);
  for (int gpu = 0; gpu < view.gpu_count(); ++gpu) {
    if (distance(view.gpus()[gpu]) == least) append_new(gpus, gpu);
  }
  return gpus;
}

/// The own NICs of the GPUs from `first` to before `last`, then their other NICs by path type.
std::vector<int> nic_order(const View& view, int first, int last, PathType worst) {
  std::vector<int> order;
  std::vector<std::pair<PathType, int>> others;
  for (int gpu = first; gpu < last; ++gpu) {
    for (const int nic : view.gpus()[gpu].own_nics) append_new(order, nic);
    for (int nic = 0; nic < view.nic_count(); ++nic) {
      const PathType type = view.gpus()[gpu].nics[nic].out.type;
      if (type <= worst) others.emplace_back(type, nic);
    }
  }
  std::ranges::stable_sort(others, {}, [](const auto& other) { return other.first; });
  for (const auto& other : others) append_new(order, other.second);
  return order;
}

}  // namespace

ChannelPacker::ChannelPacker(const Machine& machine, const View& view, const std::vector<NetDevice>& nics,
                             const SearchRules& rules, bool networked)
    : view_(view),
      nics_(nics),
      rules_(rules),
      networked_(networked),
      switched_(view.has_nvswitch()),
      gpus_(view.gpu_count()),
      budget_(machine, view),
      visited_(gpus_) {
  for (int nic = 0; networked && nic < view.nic_count(); ++nic) {
    entry_left_.push_back(LinkBudget::megabytes(nics[nic].rate));
    first_gpus_.push_back(first_gpus(view, nic));
  }
}

ChannelPacker::Outcome ChannelPacker::pack(const Goal& goal, int steps, SearchResult& best) {
  goal_ = goal;
  intra_ = LinkBudget::megabytes(goal.terms.bw_intra);
  inter_ = LinkBudget::megabytes(goal.terms.bw_inter);
  best_ = &best;
  steps_ = steps;
  complete_ = false;
  itineraries_.assign(goal.most_channels, {std::vector<int>(has_heads(goal.terms.pattern) ? 1 : gpus_)});
  start_channel();
  return {steps_, complete_};
}

bool ChannelPacker::is_tree() const {
  return goal_.terms.pattern == Pattern::balanced_tree || goal_.terms.pattern == Pattern::plain_tree;
}

bool ChannelPacker::take_step() {
  if (steps_ == 0) return false;
  --steps_;
  return true;
}

void ChannelPacker::with(const LinkBudget::Claim& claim, PathType worst, int megabytes, const auto& then) {
  if (steps_ == 0 || (is_tree() ? claim.two_way_type : claim.type) > worst) return;
  if (!budget_.reserve(claim, megabytes)) return;
  hops_ += claim.hops;
  then();
  hops_ -= claim.hops;
  budget_.release(claim, megabytes);
}

const std::vector<int>& ChannelPacker::nics_to_try(std::optional<int> gpu) {
  const PathType worst = goal_.terms.type_inter;
  std::vector<std::vector<int>>& orders = nic_orders_[worst];
  if (orders.empty()) {
    for (int each = 0; each < gpus_; ++each) orders.push_back(nic_order(view_, each, each + 1, worst));
    orders.push_back(nic_order(view_, 0, gpus_, worst));
  }
  return orders[gpu.value_or(gpus_)];
}

void ChannelPacker::start_channel() {
  if (networked_) return start_at_nics();
  if (goal_.terms.pattern == Pattern::nvls) return visit(channel_, 0, Order::free);
  if (channel_ == 0) {
    visit(0, 0, Order::by_index);
  } else {
    visit(itineraries_[channel_ - 1].gpus[0], 0, Order::as_before);
    if (goal_.terms.same_channels) return;
  }
  for (int gpu = 0; gpu < gpus_; ++gpu) visit(gpu, 0, Order::free);
}

void ChannelPacker::start_at_nics() {
  const std::vector<int>& order = nics_to_try(std::nullopt);
  const bool heads = has_heads(goal_.terms.pattern);
  const bool second_of_pair = goal_.terms.pattern == Pattern::ring && goal_.terms.cross_nic == 2 &&
                              rules_.pairs_rings && channel_ % 2 == 1;
  for (std::size_t i = 0; i < order.size() && !complete_ && (steps_ > 0 || channel_ == 0); ++i) {
    const int nic = order[(channel_ + i) % order.size()];
    int& left = entry_left_[nics_[nic].hardware];
    if (left < inter_ || (second_of_pair && nic != itineraries_[channel_ - 1].exit)) continue;
    const auto is_head = [&](const Itinerary& other) { return other.gpus[0] == view_.owner(nic); };
    if (heads &&
        (!view_.owner(nic) || std::any_of(itineraries_.begin(), itineraries_.begin() + channel_, is_head))) {
      continue;
    }
    itinerary().entry = nic;
    left -= inter_;
    start_at_nic(nic);
    left += inter_;
    if (heads) return;  // heads are taken in order, with no going back
  }
}

void ChannelPacker::start_at_nic(int nic) {
  if (has_heads(goal_.terms.pattern)) return enter(nic, first_gpus_[nic][0], Order::free);
  if (channel_ > 0 && goal_.terms.same_channels)
    return enter(nic, itineraries_[channel_ - 1].gpus[0], Order::as_before);
  if (channel_ == 0 && !switched_) {
    // The PCI order is tried first as a reference, with a few steps of its own.
    constexpr int reference_steps = 1 << 10;
    const int steps = std::exchange(steps_, reference_steps);
    enter(nic, 0, Order::by_index);
    steps_ = complete_ ? 0 : steps;
  }
  for (const int gpu : first_gpus_[nic]) enter(nic, gpu, Order::free);
}

void ChannelPacker::enter(int nic, int gpu, Order order) {
  with(budget_.from_nic(nic, gpu), goal_.terms.type_inter, inter_, [&] { visit(gpu, 0, order); });
}

void ChannelPacker::visit(int gpu, int position, Order order) {
  if (!take_step()) return;
  const std::uint64_t bit = std::uint64_t{1} << channel_;
  itinerary().gpus[position] = gpu;
  visited_[gpu] ^= bit;
  leave_or_advance(gpu, position, order);
  visited_[gpu] ^= bit;
}

bool ChannelPacker::leaves_at(int position) const {
  if (!networked_) return false;
  if (goal_.terms.pattern == Pattern::ring) return position == gpus_ - 1;
  return position == 0 || (position == 1 && goal_.terms.pattern == Pattern::balanced_tree);
}

bool ChannelPacker::may_leave_by(int nic, int position) const {
  const SearchTerms& terms = goal_.terms;
  const Itinerary& current = itineraries_[channel_];
  if (terms.pattern == Pattern::plain_tree) return nic == current.entry;
  if (terms.pattern == Pattern::balanced_tree && position == 1) return nic == current.exit;
  if (terms.pattern == Pattern::ring && terms.cross_nic == 2 && rules_.pairs_rings) {
    return channel_ % 2 == 0 || nic == itineraries_[channel_ - 1].entry;
  }
  return terms.cross_nic != 0 || nics_[nic].hardware == nics_[current.entry].hardware;
}

void ChannelPacker::leave_or_advance(int gpu, int position, Order order) {
  if (!leaves_at(position)) return advance(gpu, position, order);
  // The first two GPUs of a balanced tree each send half.
  const int rate = goal_.terms.pattern == Pattern::balanced_tree ? inter_ / 2 : inter_;
  for (const int nic : nics_to_try(gpu)) {
    if (!may_leave_by(nic, position)) continue;
    with(budget_.to_nic(gpu, nic), goal_.terms.type_inter, rate, [&] {
      itinerary().exit = nic;
      if (take_step()) advance(gpu, position, order);
    });
  }
}

void ChannelPacker::advance(int gpu, int position, Order order) {
  const Pattern pattern = goal_.terms.pattern;
  const PathType worst = goal_.terms.type_intra;
  const auto finish = [&] { finish_channel(); };
  if (pattern == Pattern::nvls) return with(budget_.nvls(gpu), worst, intra_, finish);
  if (pattern == Pattern::collnet_direct)
    return with(budget_.star(gpu), worst, intra_ / std::max(1, gpus_ - 1), finish);
  if (position == gpus_ - 1) {
    if (pattern != Pattern::ring || networked_) return finish();
    return with(budget_.between(gpu, itinerary().gpus[0]), worst, intra_, finish);
  }

  const auto go_to = [&](int next) {
    if (!visited(next))
      with(budget_.between(gpu, next), worst, intra_, [&] { visit(next, position + 1, order); });
  };
  if (order == Order::by_index) return go_to(position + 1);
  if (order == Order::as_before) return go_to(itineraries_[channel_ - 1].gpus[position + 1]);
  if (!switched_) {
    for (const int next : ranked_successors(gpu, position)) go_to(next);
    return;
  }
  // A switch serves best when each GPU talks to few peers, so only neighbours by index are tried.
  const int above = gpu + 1 == gpus_ ? 0 : gpu + 1;
  const int below = (gpu == 0 ? gpus_ : gpu) - 1;
  go_to(pattern == Pattern::balanced_tree ? below : above);
  if (pattern != Pattern::plain_tree && above != below) go_to(pattern == Pattern::ring ? below : above);
}

/// GPUs near the channel's NIC come first where the next one must reach it, and last where a later one must.
std::vector<int> ChannelPacker::ranked_successors(int gpu, int position) const {
  const bool leaves_next = leaves_at(position + 1);
  const bool leaves_later = !leaves_next && networked_ && goal_.terms.pattern == Pattern::ring;
  const auto peer_distance = [&](int next) {
    const WireRoute& route = view_.gpus()[gpu].peers[next].route;
    return std::pair(-route.rate.bytes_per_second(), route.wires.size());
  };
  const auto nic_distance = [&](int next) {
    const WireRoute& route = view_.gpus()[next].nics[itineraries_[channel_].entry].in;
    return std::tuple(-route.rate.bytes_per_second(), -budget_.pcie_left(next), route.wires.size());
  };
  const auto nearer = [&](int a, int b) {
    if (leaves_next || leaves_later) {
      if (const auto order = nic_distance(a) <=> nic_distance(b); std::is_neq(order))
        return std::is_lt(order);
    }
    return peer_distance(a) < peer_distance(b);
  };

  std::vector<int> ranked;
  ranked.reserve(gpus_);
  for (int offset = 1; offset < gpus_; ++offset) {
    const int next = (gpu + offset) % gpus_;
    if (!visited(next)) ranked.insert(std::ranges::upper_bound(ranked, next, nearer), next);
  }
  const auto like_the_first = [&](int next) { return peer_distance(next) == peer_distance(ranked[0]); };
  if (leaves_later && std::ranges::all_of(ranked, like_the_first)) std::ranges::reverse(ranked);
  return ranked;
}

bool ChannelPacker::beats_best() const {
  const SearchTerms& terms = goal_.terms;
  if (channel_ < goal_.least_channels) return false;
  if (terms.pattern == Pattern::nvls) {
    return channel_ > best_->channels || terms.bw_inter * channel_ > best_->bw_inter * best_->channels;
  }
  const double margin = terms.cross_nic != 0 && best_->cross_nic == 0 ? rules_.cross_nic_margin : 1;
  const auto order = terms.bw_intra * channel_ <=> best_->bw_intra * (best_->channels * margin);
  if (std::is_neq(order)) return std::is_gt(order);
  return terms.pattern == best_->pattern && terms.cross_nic == best_->cross_nic && hops_ < best_->hops;
}

void ChannelPacker::finish_channel() {
  if (!take_step()) return;
  ++channel_;
  if (beats_best()) {
    *best_ = {goal_.terms, channel_, hops_, {itineraries_.begin(), itineraries_.begin() + channel_}};
    complete_ = channel_ == goal_.most_channels;
    if (complete_) steps_ = 0;
  }
  if (channel_ < goal_.most_channels) start_channel();
  --channel_;
}

}  // namespace collsim::inline nccl
