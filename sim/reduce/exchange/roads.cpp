#include "sim/reduce/exchange/roads.hpp"

#include <algorithm>

#include "sim/timing/fabric_links.hpp"

namespace collsim::inline reduce {

Roads::Roads(Hardware& hardware, const ExchangeScope& scope, LinkMeters* meters)
    : hardware_(hardware),
      meters_(meters),
      fabric_(hardware.system().cluster().fabric.get()),
      machines_(hardware.system().cluster().machines) {
  if (meters != nullptr) hardware.measure_with(*meters);
  if (fabric_ == nullptr) return;
  const System& system = hardware.system();
  router_.emplace(make_router(system));
  loads_fabric_ = scope.fabric != ExchangeScope::FabricLoad::none;
  if (scope.fabric == ExchangeScope::FabricLoad::of_all) {
    for (const Tier& tier : fabric_->switches().tiers())
      tier_weights_.push_back(
          std::min(tier.nodes / system.cluster().nodes_per_machine, system.layout().machines));
  }
  fabric_links_.resize(fabric_->links().count());
}

void Roads::prepare(const Party& party) {
  for (int team = 0; team < party.teams.simulated(); ++team)
    hardware_.link_at(party.cargoes.machine_of(party.teams.first_simulated() + team), 0);
}

void Roads::load(Shipment& shipment, Party& party, const Bundle& bundle) {
  shipment.route.clear();
  const Cargo* cargo = &party.cargoes.of(bundle.from, bundle);
  add_end(shipment, party, bundle.from, cargo->sending, shipment.sending_proxies);
  Time detour;
  if (const int source = party.teams.after(bundle.to, -bundle.distance); source == bundle.from) {
    detour = add_switches(shipment, party, source, bundle, *cargo, PathPart::whole);
  } else {
    // It leaves the window as the sender's does, and comes back in as the receiver's does.
    add_switches(shipment, party, bundle.from, bundle, *cargo, PathPart::first_half);
    cargo = &party.cargoes.of(source, bundle);
    detour = add_switches(shipment, party, source, bundle, *cargo, PathPart::second_half);
  }
  add_end(shipment, party, bundle.to, cargo->receiving, shipment.receiving_proxies);

  shipment.size = cargo->largest.data.size;
  shipment.chunk = std::min(shipment.size, cargo->largest.chunk);
  shipment.crosses_network = cargo->way.sending->crosses_network();
  shipment.messages = cargo->messages;
  shipment.pacing = pace_cargo(party, bundle, *cargo, detour);
}

void Roads::add_end(Shipment& shipment, const Party& party, int team, const Cargo::AtEnd& end,
                    std::vector<Shipment::ProxyTurn>& turns) {
  turns.clear();
  const int machine = party.cargoes.machine_of(team);
  auto& [links, proxies] = machines_[machine];
  for (const auto& [place, pace, load] : end.links) {
    if (place >= std::ssize(links)) links.resize(place + 1);
    if (links[place] == nullptr) links[place] = &hardware_.link_at(machine, place);
    shipment.route.push_back({links[place], pace, {}, load});
  }
  for (const auto& [offset, work, of_cores] : end.proxies) {
    const int rank = party.teams.rank(team, 0) + offset;
    const DeviceId gpu = party.gpus[party.teams.order().place_of(rank)].device;
    if (gpu >= std::ssize(proxies)) proxies.resize(gpu + 1);
    if (proxies[gpu] == nullptr) proxies[gpu] = &hardware_.turn_to(party.system, {}).proxy_of(rank);
    turns.push_back({proxies[gpu], work});
    if (of_cores > Time())
      turns.push_back({&hardware_.turn_to(party.system, {}).cores_of_rank(rank).all(), of_cores});
  }
}

Time Roads::add_switches(Shipment& shipment, const Party& party, int from, const Bundle& bundle,
                         const Cargo& cargo, PathPart part) {
  if (!router_) return {};
  const double speed = cargo.way.sending->network().fabric.efficiency * party.system.speed_of(Limit::fabric);
  Time detour;
  for_each_stream(party, from, bundle, cargo,
                  [&](Endpoint out, Endpoint in, std::uint64_t hash, double load) {
                    const FabricPath& path = router_->route(out, in, hash);
                    detour = std::max(detour, detour_of(party.system, path));
                    if (!loads_fabric_) return;
                    const std::size_t half = path.legs.size() / 2;
                    const std::size_t end = part == PathPart::first_half ? half : path.legs.size();
                    for (std::size_t index = part == PathPart::second_half ? half : 0; index < end; ++index) {
                      const FabricLeg& leg = path.legs[index];
                      SharedLink*& link = fabric_links_[leg.link];
                      if (link == nullptr) link = &add_fabric_link(leg);
                      const std::size_t tier = std::min(index, path.legs.size() - 1 - index);
                      const double weight = tier_weights_.empty() ? 1 : tier_weights_[tier];
                      shipment.route.push_back(
                          {link, Pace(leg.rate * (speed / load)) * weight, {}, load * leg.share * weight});
                    }
                  });
  return detour;
}

SharedLink& Roads::add_fabric_link(const FabricLeg& leg) {
  SharedLink& added = used_fabric_links_.emplace_back(hardware_.loop(), Limit::fabric,
                                                      collision_efficiency(hardware_.system()));
  if (meters_ == nullptr) return added;
  meters_->add(added, [&] {
    const FabricLink link = fabric_->links().link(leg.link);
    return LinkLoad{fabric_->name(link), Limit::fabric, {}, {}, link, leg.rate * leg.share};
  });
  return added;
}

ByLimit<std::optional<Load>> Roads::busiest(Time end) const {
  ByLimit<std::optional<Load>> loads = hardware_.busiest(end);
  if (used_fabric_links_.empty()) return loads;
  const auto most = std::ranges::max_element(fabric_links_, {}, [](const SharedLink* link) {
    return link != nullptr ? link->total().busy() : Time();
  });
  const Resource& total = (*most)->total();
  const auto number = static_cast<LinkNumber>(most - fabric_links_.begin());
  loads[Limit::fabric] = Load{fabric_->name(fabric_->links().link(number)), total.busy(),
                              ratio(total.busy(), std::max(end, total.free_at()))};
  return loads;
}

}  // namespace collsim::inline reduce
