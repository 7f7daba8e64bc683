#include "sim/reduce/bottleneck/evidence.hpp"

#include <algorithm>
#include <utility>

#include "sim/reduce/bottleneck/speedup.hpp"

namespace collsim::inline reduce {
namespace {

/// Of the time that a part takes.
constexpr double saved_share = 1 - 1 / trial_speed;
/// A part that is idle for longer may be on the path only because its work comes in bursts.
constexpr double saturated = 0.8;
/// A path that is nearly critical takes over at some point, so only so much of a saving is counted on.
constexpr double sure_share = 0.5;
/// How much slower than the mean the last rank may be, and still stand for it.
constexpr double typical_lag = 1.15;
/// A part with more of the path may also hold up work that is not on it, for as long as it is busy.
constexpr double major_share = 0.25;
/// Credits that take less of the path are not waited for round after round.
constexpr double least_credit_share = 0.02;

/// These have no queue. They take their time whatever else happens.
bool is_delay(Limit kind) {
  return kind == Limit::latency || kind == Limit::launch || kind == Limit::channel;
}

}  // namespace

Evidence::Evidence(const Timing& timing, const Choice& choice)
    : sm_busy_(timing.sm_utilisation),
      is_typical_(timing.last_rank <= timing.time.scaled(typical_lag)),
      trusts_path_(is_typical_),
      fills_slots_(std::ranges::any_of(choice.shares, [&](Bytes share) {
        return share >
               (choice.network_chunk > Bytes() ? std::min(choice.chunk, choice.network_chunk) : choice.chunk);
      })) {
  for (std::size_t i = 0; i < limit_names.size() && timing.time > Time(); ++i) {
    on_path_[i] = std::max(0.0, ratio(timing.path[i], timing.time));
    if (const std::optional<Load>& load = timing.busiest[i]) busy_[i] = load->utilisation;
  }
  busy_[Limit::launch] = timing.host_utilisation;
  // The path does not tell a TCP window from credits, so its time counts for both.
  if (const double window = std::exchange(busy_[Limit::window], 0); window > 0) {
    busy_[Limit::tcp_flow] = std::max(busy_[Limit::tcp_flow], window);
    on_path_[Limit::tcp_flow] += on_path_[Limit::window];
  }
}

std::vector<Limit> Evidence::suspects() const {
  std::vector<Limit> kinds;
  for (std::size_t i = 0; i < limit_names.size(); ++i) {
    const auto kind = static_cast<Limit>(i);
    if (kind == Limit::window ? most_saving(kind) > 0 : on_path_[i] > 0 || busy_[i] > 0 || is_delay(kind))
      kinds.push_back(kind);
  }
  std::ranges::stable_sort(kinds, std::greater(), [&](Limit kind) {
    return std::pair(weight_of(kind, on_path_[kind]), busy_[kind]);
  });
  return kinds;
}

double Evidence::weight_of(Limit kind, double on_path) const {
  return busy_[kind] > saturated ? std::max(busy_[kind], on_path) : on_path;
}

double Evidence::floor_without(Limit kind) const {
  // An SM's time includes the fixed cost of each step, and a flow's rate depends on the round trip.
  double floor = kind == Limit::channel || kind == Limit::latency ? 0 : sm_busy_;
  for (std::size_t i = 0; i < busy_.size(); ++i) {
    const auto other = static_cast<Limit>(i);
    if (other != kind && !(kind == Limit::latency && other == Limit::tcp_flow))
      floor = std::max(floor, busy_[i]);
  }
  return floor;
}

double Evidence::least_saving(Limit kind) const {
  if (!trusts_path_ || (!is_delay(kind) && busy_[kind] < saturated)) return 0;
  for (std::size_t i = 0; i < busy_.size(); ++i) {
    if (static_cast<Limit>(i) != kind && busy_[i] > saturated && on_path_[i] > major_share) return 0;
  }
  // Credits come back at the pace of a part that is never idle.
  const double share =
      is_delay(kind) ? on_path_[kind] : std::min(on_path_[kind] + on_path_[Limit::window], busy_[kind]);
  return sure_share * std::min(share * saved_share, 1 - floor_without(kind));
}

double Evidence::most_saving(Limit kind) const {
  double share = on_path_[kind] > major_share ? std::max(on_path_[kind], busy_[kind]) : on_path_[kind];
  if (kind == Limit::latency) share += on_path_[Limit::window] + on_path_[Limit::tcp_flow];
  // More slots shorten the whole loop that a credit closes. A user gets them as larger ones, which must be
  // filled.
  if (kind == Limit::window) share = fills_slots_ && share > least_credit_share ? 1 : 0;
  if (trusts_path_) return std::min(share * saved_share, 1 - floor_without(kind));
  if (is_typical_) return std::min(weight_of(kind, share), 1 - floor_without(kind));
  // The other ranks may wait for hops and launches that the last one never sees.
  return kind == Limit::latency || kind == Limit::launch ? saved_share : weight_of(kind, share);
}

}  // namespace collsim::inline reduce
