#pragma once

#include <array>
#include <string>

#include "sim/experiment/experiment.hpp"

namespace collsim::inline study {

/// All that advice can change about how NCCL runs.
struct Setup {
  Environment environment;
  std::shared_ptr<const TunerRules> table;  // in place of the scenario's tuner

  bool operator==(const Setup&) const = default;
};

/// A call, and all that the variables which `sim tune` searches can change about how it runs.
using Way = std::array<std::int64_t, 22>;
Way way_of(const Plan& plan, const Call& call, const Choice& choice);

/// The five collectives for which NCCL picks an algorithm and a protocol.
inline constexpr std::array collectives_with_a_choice{Collective::all_reduce, Collective::all_gather,
                                                      Collective::reduce_scatter, Collective::broadcast,
                                                      Collective::reduce};
/// As NCCL_ALGO and the tuner's table spell it: "allreduce".
std::string nccl_name(Collective collective);

/// The most proxies and socket threads that spin on one node, in a ring or in any of the calls. None without
/// sockets.
int busy_threads(const Plan& plan, const Cluster& cluster, const std::vector<Call>& calls,
                 const std::stop_token& stop);

}  // namespace collsim::inline study
