#pragma once

#include <map>
#include <string>

#include "model/hardware/router.hpp"
#include "sim/engine/shared_link.hpp"

namespace collsim::inline timing {

/// The links between switches that one simulation uses. The others are never made.
class FabricLinks {
 public:
  struct Used {
    explicit Used(EventLoop& loop) : link(loop, Limit::fabric) {}

    SharedLink link;
    int flows = 0;
  };

  FabricLinks(const Fabric& fabric, int seed, EventLoop& loop)
      : fabric_(fabric), router_(fabric, seed), loop_(loop) {}

  Router& router() { return router_; }
  /// Counts one more flow on a link.
  SharedLink& use(const FabricLink& link);

  const std::map<FabricLink, Used>& used() const { return used_; }
  /// "leaf0 -> spine3, 2 flows".
  std::string describe(const FabricLink& link) const;
  bool crosses(const FabricDamage& damage) const;

 private:
  const Fabric& fabric_;
  Router router_;
  EventLoop& loop_;
  std::map<FabricLink, Used> used_;
};

}  // namespace collsim::inline timing
