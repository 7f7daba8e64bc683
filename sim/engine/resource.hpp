#pragma once

#include <algorithm>

#include "model/base/units.hpp"
#include "sim/engine/limit.hpp"

namespace collsim::inline engine {

/// Something that serves one piece of work at a time, in order of arrival, as a thread does. The end of a
/// piece of work is therefore known when it starts.
class Resource {
 public:
  explicit Resource(Limit kind) : kind_(kind) {}

  Limit kind() const { return kind_; }
  Time busy() const { return busy_; }
  /// When all work so far is done.
  Time free_at() const { return free_at_; }

  /// Returns when the work ends.
  Time reserve(Time now, Time duration) {
    busy_ += duration;
    return free_at_ = std::max(free_at_, now) + duration;
  }

 private:
  Time free_at_;
  Time busy_;
  Limit kind_;
};

/// What each message of a connection asks of a resource.
struct Demand {
  Resource* resource;
  Pace pace;
  Time per_message;

  Time of(Bytes size) const { return per_message + size * pace; }
};

/// The end of work on several parts at once, and which of them ended last.
struct Finish {
  Time at;
  Limit limit;

  void include(Time end, Limit kind) {
    if (end > at) *this = {end, kind};
  }
};

}  // namespace collsim::inline engine
