#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "sim/engine/stamp.hpp"

namespace collsim::inline engine {

/// Anything that can be busy. It serves work whole, first come first served, so it can never be overfull and
/// the end of a piece of work is known when it starts.
class Resource {
 public:
  explicit Resource(Limit kind) : kind_(kind) {}

  Limit kind() const { return kind_; }
  Time busy() const { return busy_; }
  Time free_at() const { return free_at_; }

  /// Serving work whole would let the first of several simultaneous transfers finish as if it were alone,
  /// where hardware interleaves them. So no transfer ends sooner than its bytes take at this pace.
  Pace shared_pace() const { return shared_pace_; }
  void add_sharer(Pace pace) { shared_pace_ = shared_pace_ + pace; }

  /// Returns when the work ends.
  Time reserve(Time now, Time duration) {
    busy_ += duration;
    return free_at_ = std::max(free_at_, now) + duration;
  }

 private:
  Time free_at_;
  Time busy_;
  Pace shared_pace_;
  Limit kind_;
};

/// The sharers that one call adds to its resources, for as long as it runs.
class Sharers {
 public:
  void add_sharer(Resource& resource, Pace pace) { sharers_.emplace_back(&resource, pace); }
  void enter() const {
    for (const auto& [resource, pace] : sharers_) resource->add_sharer(pace);
  }
  void leave() const {
    for (const auto& [resource, pace] : sharers_) resource->add_sharer(pace * -1);
  }

 private:
  std::vector<std::pair<Resource*, Pace>> sharers_;
};

/// What a transfer asks of one resource.
struct Leg {
  Resource* resource;
  Pace pace;
  Time per_message;
};

using Route = std::vector<Leg>;

/// The end of work on several resources at once, and which of them ended last.
struct Finish {
  Time at;
  Limit limit;

  void include(Time end, Limit kind) {
    if (end > at) *this = {end, kind};
  }
  /// Bytes flow through all legs at once, so the slowest decides.
  void include(std::span<const Leg> route, Time now, Bytes size) {
    for (const Leg& leg : route) {
      Resource& resource = *leg.resource;
      const Time served = resource.reserve(now, leg.per_message + size * leg.pace);
      include(std::max(served, now + size * resource.shared_pace()), resource.kind());
    }
  }
};

}  // namespace collsim::inline engine
