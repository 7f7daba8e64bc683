#include "model/hardware/router.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

namespace collsim::inline hardware {

const FabricPath& Router::route(Endpoint from, Endpoint to, std::uint64_t flow) {
  const SwitchId first = fabric_.leaf_of(from);
  const SwitchId last = fabric_.leaf_of(to);
  if (first == last) {
    path_.legs.clear();
    path_.switches = 1;
  } else if (fabric_.routing() == Routing::adaptive) {
    spread(first, last);
  } else {
    hash(first, last, mix(flow, seed_));
  }
  return path_;
}

template <class Choose>
bool Router::follow(SwitchId from, SwitchId to, Choose choose) {
  path_.legs.clear();
  for (SwitchId at = from; at != to;) {
    const std::optional<Egress> way = choose(at);
    const double health = way ? links_.health(way->link) : 0;
    if (health == 0) return false;
    FabricLeg& leg = path_.legs.emplace_back();
    leg.link = way->link;
    leg.rate = way->rate * health;
    at = way->to;
  }
  path_.switches = static_cast<int>(path_.legs.size()) + 1;
  return true;
}

void Router::hash(SwitchId from, SwitchId to, std::uint64_t flow) {
  if (follow(from, to, [&](SwitchId at) { return switches_.drawn_way(at, to, mix(flow, at)); })) return;
  // A flow that draws a dead way draws again, so that a fault moves no other flow.
  require_path(from, to);
  follow(from, to, [&](SwitchId at) {
    for (std::uint64_t draw = mix(flow, at);; draw = mix(draw, at)) {
      const std::optional<Egress> way = switches_.drawn_way(at, to, draw);
      if (way && leads_to(to, *way)) return way;
    }
  });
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
    std::set<SwitchId> switches;
    double share = 0;
  };
  require_path(from, to);
  FabricPath path;
  for (std::map<SwitchId, Inflow> tier{{from, {{from}, 1}}}; !tier.contains(to); ++path.switches) {
    std::map<SwitchId, Inflow> next;
    for (const auto& [pool, inflow] : tier) {
      std::map<SwitchId, Rate> onward;
      Rate total;
      for (const SwitchId at : inflow.switches) {
        for (int index = switches_.count_ways(at, to) - 1; index >= 0; --index) {
          const Egress way = switches_.way(at, to, index);
          if (!leads_to(to, way)) continue;
          const SwitchId next_pool = switches_.pool_of(way.to);
          const Rate rate = way.rate * links_.health(way.link);
          onward[next_pool] = onward[next_pool] + rate;
          total = total + rate;
          next[next_pool].switches.insert(way.to);
        }
      }
      for (const auto& [next_pool, rate] : onward) {
        const double share = inflow.share * ratio(rate, total);
        next[next_pool].share += share;
        path.legs.push_back({links_.between_pools(pool, next_pool), total / inflow.share, share});
      }
    }
    tier = std::move(next);
  }
  return path;
}

bool Router::leads_to(SwitchId leaf, const Egress& way) const {
  return !links_.has_dead_links() || (links_.health(way.link) > 0 && reaches(leaf, way.to));
}

bool Router::reaches(SwitchId leaf, SwitchId from) const {
  if (from == leaf) return true;
  for (int index = switches_.count_ways(from, leaf) - 1; index >= 0; --index) {
    if (leads_to(leaf, switches_.way(from, leaf, index))) return true;
  }
  return false;
}

void Router::require_path(SwitchId from, SwitchId to) const {
  if (reaches(to, from)) return;
  throw CannotRun(fabric_.where(), fmt::format("the job sends from {} to {}, and {}",
                                               quote(switches_.name(from)), quote(switches_.name(to)),
                                               links_.is_damaged() ? "the faults leave no path between them"
                                                                   : "no links join them"));
}

}  // namespace collsim::inline hardware
