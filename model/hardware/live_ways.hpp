#pragma once

#include "model/hardware/fabric.hpp"

namespace collsim::inline hardware {

/// Which ways out of a switch still lead to a leaf. Every kind of routing learns of dead links anywhere in
/// the fabric, and avoids them.
class LiveWays {
 public:
  explicit LiveWays(const Fabric& fabric)
      : fabric_(fabric), switches_(fabric.switches()), links_(fabric.links()) {}

  bool leads_to(SwitchId leaf, const Egress& way) const;
  /// Throws CannotRun if there is none.
  void require_path(SwitchId from, SwitchId to) const;
  /// Static routing's way, where there is a path. The destinations of a dead way are dealt out over the live
  /// ones, and no other destination moves.
  Egress static_way(SwitchId from, SwitchId leaf, int destination) const;

 private:
  bool reaches(SwitchId leaf, SwitchId from) const;

  const Fabric& fabric_;
  const Switches& switches_;
  const LinkTable& links_;
};

}  // namespace collsim::inline hardware
