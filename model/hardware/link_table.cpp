#include "model/hardware/link_table.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace collsim::inline hardware {

LinkTable::LinkTable(std::shared_ptr<const Switches> switches, std::span<const FabricDamage> damage,
                     Routing routing)
    : switches_(std::move(switches)), singles_(switches_->first_link(switches_->count())) {
  if (!damage.empty()) {
    health_.assign(singles_, 1);
    is_hit_.resize(singles_);
  }
  for (const FabricDamage& one : damage) apply(one);
  has_dead_links_ = std::ranges::find(health_, 0.0) != health_.end();
  if (routing != Routing::adaptive) return;
  number_pooled_links();
  find_families();
}

void LinkTable::apply(const FabricDamage& damage) {
  std::vector<SwitchId> ends;
  if (const std::optional<SwitchId> named = damage.one_end ? damage.one_end : damage.other_end) {
    ends.push_back(*named);
    for (const Trunk& trunk : switches_->trunks(*named)) {
      if (damage.hits(*named, trunk.to, 0)) ends.push_back(trunk.to);
    }
  } else {
    ends.resize(switches_->count());
    std::iota(ends.begin(), ends.end(), 0);
  }
  for (const SwitchId from : ends) {
    for (const Trunk& trunk : switches_->trunks(from)) {
      for (int link = 0; link < trunk.links && damage.hits(from, trunk.to, link); ++link) {
        health_[trunk.first + link] *= damage.health;
        is_hit_[trunk.first + link] = true;
      }
    }
  }
}

void LinkTable::number_pooled_links() {
  std::vector<SwitchId> neighbours;
  for (SwitchId id = 0; id < switches_->count(); ++id) {
    first_pooled_.push_back(static_cast<int>(pooled_.size()));
    if (switches_->pool_of(id) != id) continue;
    neighbours.clear();
    for (const Trunk& trunk : switches_->trunks(id)) {
      const SwitchId pool = switches_->pool_of(trunk.to);
      if (std::ranges::find(neighbours, pool) == neighbours.end()) neighbours.push_back(pool);
    }
    std::ranges::sort(neighbours);
    for (const SwitchId pool : neighbours) pooled_.push_back({id, pool});
  }
  first_pooled_.push_back(static_cast<int>(pooled_.size()));
  for (Pooled& pooled : pooled_) pooled.reverse = between_pools(pooled.to, pooled.from) - singles_;
}

void LinkTable::find_families() {
  using Uplinks = std::vector<std::tuple<SwitchId, Rate, Time, double>>;
  std::map<Uplinks, int> known;
  Uplinks uplinks;
  families_.resize(switches_->count());
  for (SwitchId id = 0; id < switches_->count(); ++id) {
    if (!switches_->is_leaf(id)) continue;
    bool meets_leaf = false;
    uplinks.clear();
    for (const Trunk& trunk : switches_->trunks(id)) {
      meets_leaf = meets_leaf || switches_->is_leaf(trunk.to);
      for (int link = 0; link < trunk.links; ++link)
        uplinks.emplace_back(trunk.to, trunk.rate, trunk.latency, health(trunk.first + link));
    }
    families_[id] = meets_leaf ? family_count_ : known.try_emplace(uplinks, family_count_).first->second;
    if (families_[id] == family_count_) ++family_count_;
  }
}

LinkNumber LinkTable::between_pools(SwitchId from, SwitchId to) const {
  const SwitchId pool = switches_->pool_of(from);
  const auto found = std::ranges::lower_bound(pooled_.begin() + first_pooled_[pool],
                                              pooled_.begin() + first_pooled_[pool + 1],
                                              switches_->pool_of(to), {}, &Pooled::to);
  return singles_ + static_cast<int>(found - pooled_.begin());
}

std::pair<SwitchId, Trunk> LinkTable::trunk_of(LinkNumber number) const {
  SwitchId from = 0;
  for (SwitchId past = switches_->count(); past - from > 1;) {
    const SwitchId middle = std::midpoint(from, past);
    (switches_->first_link(middle) <= number ? from : past) = middle;
  }
  const std::vector<Trunk> trunks = switches_->trunks(from);
  return {from, *std::prev(std::ranges::upper_bound(trunks, number, {}, &Trunk::first))};
}

FabricLink LinkTable::link(LinkNumber number) const {
  if (number >= singles_) return {pooled_[number - singles_].from, pooled_[number - singles_].to};
  const auto [from, trunk] = trunk_of(number);
  return {from, trunk.to, number - trunk.first};
}

Rate LinkTable::rate(LinkNumber number) const {
  if (number < singles_) return trunk_of(number).second.rate * health(number);
  const Pooled& pooled = pooled_[number - singles_];
  Rate total;
  for (SwitchId id = pooled.from; id < switches_->count(); ++id) {
    if (switches_->pool_of(id) != pooled.from) continue;
    for (const Trunk& trunk : switches_->trunks(id)) {
      if (switches_->pool_of(trunk.to) != pooled.to) continue;
      for (int link = 0; link < trunk.links; ++link) total = total + trunk.rate * health(trunk.first + link);
    }
    if (switches_->is_leaf(id)) break;
  }
  return total;
}

}  // namespace collsim::inline hardware
