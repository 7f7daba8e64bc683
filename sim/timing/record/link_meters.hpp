#pragma once

#include <deque>
#include <unordered_map>

#include "sim/engine/resource.hpp"
#include "sim/timing/record/record.hpp"

namespace collsim::inline timing {

/// Counts the bytes on links. A meter is one more leg of a route, so no transport knows of it, and a
/// simulation without meters pays nothing. It takes minus a picosecond for each byte, and so never holds a
/// transfer up.
class LinkMeters {
 public:
  struct Meter {
    const Resource* link;
    LinkLoad description;
    Resource counter{link->kind()};

    LinkLoad read() const {
      LinkLoad load = description;
      load.bytes = Bytes(-counter.busy().ps());
      load.busy = link->busy();
      return load;
    }
  };

  /// `load` is the bytes on the link for each byte of payload. `describe` is called once for a link.
  template <class Describe>
  void attach(Route& route, const Resource& link, double load, Describe describe) {
    Meter*& meter = by_link_[&link];
    if (meter == nullptr) meter = &meters_.emplace_back(Meter{&link, describe()});
    route.push_back({&meter->counter, Pace(Rate::from_bytes_per_second(1e12)) * -load});
  }

  const std::deque<Meter>& all() const { return meters_; }

 private:
  std::deque<Meter> meters_;
  std::unordered_map<const Resource*, Meter*> by_link_;
};

}  // namespace collsim::inline timing
