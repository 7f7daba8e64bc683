#pragma once

#include <deque>

#include "model/hardware/router.hpp"
#include "sim/reduce/exchange/pacing.hpp"
#include "sim/reduce/exchange/party.hpp"
#include "sim/timing/record/link_meters.hpp"

namespace collsim::inline reduce {

/// All that a bundle uses on its way.
struct Shipment {
  struct ProxyTurn {
    Resource* proxy;
    Time work;
  };

  Bytes size;  // of its largest message, which the paces are for
  Bytes chunk;
  bool crosses_network = false;
  int messages = 0;
  Pacing pacing;
  Route route;
  std::vector<ProxyTurn> sending_proxies;
  std::vector<ProxyTurn> receiving_proxies;
};

/// The links and proxies of an exchange, found by number.
class Roads {
 public:
  /// With `meters`, the links that bundles cross are listed there.
  Roads(Hardware& hardware, const ExchangeScope& scope, LinkMeters* meters);

  /// Makes the links of a party's machines, which at one instant must act before its carriers do.
  void prepare(const Party& party);
  void load(Shipment& shipment, Party& party, const Bundle& bundle);
  ByLimit<std::optional<Load>> busiest(Time end) const;

 private:
  /// The legs of a path that lie at one end of a bundle, or all.
  enum class PathPart { whole, first_half, second_half };

  /// Found on first use.
  struct OfMachine {
    std::vector<SharedLink*> links;
    std::vector<Resource*> proxies;  // by GPU
  };

  void add_end(Shipment& shipment, const Party& party, int team, const Cargo::AtEnd& end,
               std::vector<Shipment::ProxyTurn>& turns);
  /// Returns the longest detour.
  Time add_switches(Shipment& shipment, const Party& party, int from, const Bundle& bundle,
                    const Cargo& cargo, PathPart part);
  SharedLink& add_fabric_link(const FabricLeg& leg);

  Hardware& hardware_;
  LinkMeters* meters_;
  const Fabric* fabric_;
  std::optional<Router> router_;
  bool loads_fabric_ = true;
  std::vector<double> tier_weights_;  // by which the load on a tier's links is multiplied; empty for its own
  std::vector<OfMachine> machines_;
  std::vector<SharedLink*> fabric_links_;  // by number
  std::deque<SharedLink> used_fabric_links_;
};

}  // namespace collsim::inline reduce
