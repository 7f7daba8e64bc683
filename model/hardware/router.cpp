#include "model/hardware/router.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace collsim::inline hardware {
namespace {

/// What the switches of a pool can pass on together.
///
/// A switch sees its own queues, and so fills its links in proportion to their rates. The switches before it
/// see only the delay that its slow links cause, so those must stay fuller than the rest to keep traffic off.
/// If a switch's share w goes inversely with its delay, and the delay is w over its health, then w settles at
/// the square root of its health. The pool is full when its least healthy switch is.
class PoolCapacity {
 public:
  /// A switch whose live links onward were built for one rate, and deliver another.
  void add(Rate nominal, Rate actual) {
    const double weight = std::sqrt(ratio(actual, nominal));
    weighted_ = weighted_ + nominal * weight;
    least_weight_ = std::min(least_weight_, weight);
  }
  Rate usable() const { return weighted_ * least_weight_; }

 private:
  Rate weighted_;
  double least_weight_ = 1;
};

}  // namespace

const FabricPath& Router::route(Endpoint from, Endpoint to, std::uint64_t flow) {
  const SwitchId first = fabric_.leaf_of(from);
  const SwitchId last = fabric_.leaf_of(to);
  if (first == last) {
    path_.legs.clear();
    path_.switches = 1;
    path_.on_cables = {};
  } else if (fabric_.routing() == Routing::adaptive) {
    spread(first, last);
  } else if (fabric_.routing() == Routing::ecmp) {
    hash(first, last, mix(flow, seed_));
  } else {
    look_up(first, last, switches_.destination_of(to));
  }
  return path_;
}

template <class Choose>
bool Router::follow(SwitchId from, SwitchId to, Choose choose) {
  path_.legs.clear();
  path_.on_cables = {};
  for (SwitchId at = from; at != to;) {
    const std::optional<Egress> way = choose(at);
    const double health = way ? links_.health(way->link) : 0;
    if (health == 0) return false;
    FabricLeg& leg = path_.legs.emplace_back();
    leg.link = way->link;
    leg.rate = way->rate * health;
    path_.on_cables += way->latency;
    at = way->to;
  }
  path_.switches = static_cast<int>(path_.legs.size()) + 1;
  return true;
}

void Router::hash(SwitchId from, SwitchId to, std::uint64_t flow) {
  if (follow(from, to, [&](SwitchId at) { return switches_.drawn_way(at, to, mix(flow, at)); })) return;
  // A flow that draws a dead way draws again, so that a fault moves no other flow.
  ways_.require_path(from, to);
  follow(from, to, [&](SwitchId at) {
    for (std::uint64_t draw = mix(flow, at);; draw = mix(draw, at)) {
      const std::optional<Egress> way = switches_.drawn_way(at, to, draw);
      if (way && ways_.leads_to(to, *way)) return way;
    }
  });
}

void Router::look_up(SwitchId from, SwitchId to, int destination) {
  ways_.require_path(from, to);
  follow(from, to, [&](SwitchId at) { return ways_.static_way(at, to, destination); });
}

void Router::spread(SwitchId from, SwitchId to) {
  spread_numbers_.resize(links_.families());
  std::vector<int>& numbers = spread_numbers_[links_.family_of(from)];
  numbers.resize(links_.families());
  int& number = numbers[links_.family_of(to)];
  if (number == 0) {
    spreads_.push_back({from, to, find_spread(from, to)});
    number = static_cast<int>(spreads_.size());
  }
  const Spread& known = spreads_[number - 1];
  path_ = known.path;
  for (FabricLeg& leg : path_.legs) {
    const LinkNumber moved = links_.exchange(leg.link, known.from, from);
    leg.link = moved != leg.link ? moved : links_.exchange(leg.link, known.to, to);
  }
}

FabricPath Router::find_spread(SwitchId from, SwitchId to) const {
  /// What reaches one pool.
  struct Inflow {
    std::vector<SwitchId> switches;
    double share = 0;
    Time on_cables{};
  };
  ways_.require_path(from, to);
  FabricPath path;
  std::vector<bool> is_reached(switches_.count());
  for (std::map<SwitchId, Inflow> tier{{from, {{from}, 1}}}; !tier.contains(to); ++path.switches) {
    std::map<SwitchId, Inflow> next;
    for (const auto& [pool, inflow] : tier) {
      std::map<SwitchId, Rate> onward;
      Rate total;
      PoolCapacity capacity;
      int links = 0;
      for (const SwitchId at : inflow.switches) {
        Rate nominal;
        Rate actual;
        for (int index = switches_.count_ways(at, to) - 1; index >= 0; --index) {
          const Egress way = switches_.way(at, to, index);
          if (!ways_.leads_to(to, way)) continue;
          const SwitchId next_pool = switches_.pool_of(way.to);
          const Rate rate = way.rate * links_.health(way.link);
          Rate& to_pool = onward[next_pool];
          to_pool = to_pool + rate;
          nominal = nominal + way.rate;
          actual = actual + rate;
          ++links;
          Time& on_cables = next[next_pool].on_cables;
          on_cables = std::max(on_cables, inflow.on_cables + way.latency);
          if (!is_reached[way.to]) next[next_pool].switches.push_back(way.to);
          is_reached[way.to] = true;
        }
        capacity.add(nominal, actual);
        total = total + actual;
      }
      const Rate usable = capacity.usable() * (links > 1 ? spray_efficiency_ : 1);
      for (const auto& [next_pool, rate] : onward) {
        const double share = inflow.share * ratio(rate, total);
        next[next_pool].share += share;
        path.legs.push_back({links_.between_pools(pool, next_pool), usable / inflow.share, share});
      }
    }
    tier = std::move(next);
    path.on_cables = tier.begin()->second.on_cables;  // In the end, only the last leaf is left.
  }
  return path;
}

}  // namespace collsim::inline hardware
