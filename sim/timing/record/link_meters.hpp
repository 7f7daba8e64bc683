#pragma once

#include <deque>
#include <unordered_set>

#include "sim/engine/shared_link.hpp"
#include "sim/timing/record/record.hpp"

namespace collsim::inline timing {

/// The links that a simulation's routes cross, each with its description.
class LinkMeters {
 public:
  struct Meter {
    const SharedLink* link;
    LinkLoad description;

    LinkLoad read() const {
      LinkLoad load = description;
      load.bytes = link->carried();
      load.busy = link->total().busy();
      return load;
    }
  };

  /// `describe` is called once for a link.
  template <class Describe>
  void add(const SharedLink& link, Describe describe) {
    if (known_.insert(&link).second) meters_.push_back({&link, describe()});
  }

  const std::deque<Meter>& all() const { return meters_; }

 private:
  std::deque<Meter> meters_;
  std::unordered_set<const SharedLink*> known_;
};

}  // namespace collsim::inline timing
