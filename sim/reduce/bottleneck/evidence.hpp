#pragma once

#include "model/nccl/choice.hpp"
#include "sim/timing/timing.hpp"

namespace collsim::inline reduce {

/// What one simulation says of the share of its time that a `Speedup` would save for each kind of part.
class Evidence {
 public:
  Evidence(const Timing& timing, const Choice& choice);

  /// The kinds that the call uses, likeliest first.
  std::vector<Limit> suspects() const;
  /// What can be counted on without trying.
  double least_saving(Limit kind) const;
  double most_saving(Limit kind) const;
  /// For when a trial has shown that the critical path misleads. It widens `most_saving`.
  void doubt_path() { trusts_path_ = false; }

 private:
  /// A part that is hardly ever idle may set the pace although the path shows little of it.
  double weight_of(Limit kind, double on_path) const;
  /// The share of the time that every other kind of part would still need.
  double floor_without(Limit kind) const;

  ByLimit<double> on_path_{};
  ByLimit<double> busy_{};
  double sm_busy_;
  /// Whether the rank that ends last, whose path and loads these are, stands for the mean that is printed.
  bool is_typical_;
  bool trusts_path_;
  bool fills_slots_;
};

}  // namespace collsim::inline reduce
