#pragma once

#include <vector>

namespace collsim::check {

/// The level and the noise of the healthy ones among like runs. Times are logarithms.
class Peers {
 public:
  /// Of at least one time. A fault only ever slows a run, so the level holds while a third of them are
  /// healthy.
  explicit Peers(std::vector<double> times);

  double level() const { return level_; }
  double noise() const { return noise_; }
  /// log(the density of this time with a fault / its density without).
  double weight_of(double time) const;

 private:
  double level_ = 0;
  double noise_;
  double freedom_ = 0;  // of Student's t, as the noise is itself an estimate
};

}  // namespace collsim::check
