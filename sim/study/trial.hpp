#pragma once

#include <map>
#include <string>

#include "sim/reduce/run.hpp"

namespace collsim::inline study {

/// NCCL's variables, by name.
using Environment = std::map<std::string, std::string, std::less<>>;

/// All that advice can change about how NCCL runs.
struct Setup {
  Environment environment;
  std::shared_ptr<const TunerRules> table;  // in place of the scenario's tuner

  bool operator==(const Setup&) const = default;
};

/// A scenario planned under another environment. The system refers to the scenario, so a trial stays put.
class Trial {
 public:
  /// Throws InputError if NCCL cannot run with it.
  Trial(Scenario scenario, const Environment& environment);
  Trial(Scenario scenario, const Setup& setup);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  const System& system() const { return system_; }
  const Plan& plan() const { return system_.plan(); }
  const Warnings& warnings() const { return warnings_; }
  /// Whether NCCL would clamp, misread or ignore the variable's value.
  bool warns_of(std::string_view variable) const;

 private:
  Warnings warnings_;
  Scenario scenario_;
  System system_;
};

/// A call, and all that the variables which `sim tune` searches can change about how it runs.
using Way = std::array<std::int64_t, 21>;
Way way_of(const Plan& plan, const Call& call, const Choice& choice);

/// The five collectives for which NCCL picks an algorithm and a protocol.
inline constexpr std::array collectives_with_a_choice{Collective::all_reduce, Collective::all_gather,
                                                      Collective::reduce_scatter, Collective::broadcast,
                                                      Collective::reduce};
/// As NCCL_ALGO and the tuner's table spell it: "allreduce".
std::string nccl_name(Collective collective);

/// The first call of the largest size of each collective.
std::vector<Call> largest_calls(const std::vector<Call>& calls);
/// The most proxies and socket threads that spin on one node, in a ring or in any of the calls. None without
/// sockets.
int busy_threads(const Plan& plan, const Cluster& cluster, const std::vector<Call>& calls);

}  // namespace collsim::inline study
