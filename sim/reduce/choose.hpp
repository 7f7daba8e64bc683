// Decides what is left out of a simulation.

#pragma once

#include <functional>
#include <set>
#include <span>

#include "sim/reduce/reduction.hpp"
#include "sim/timing/communicator_group.hpp"

namespace collsim::inline reduce {

/// For a call on the system's communicators, which all cut it alike.
Reduction choose_reduction(const System& system, const Problem& whole, const SimulationOptions& options);

inline ReducedCall reduce_call(const System& system, const Call& call, const Choice& choice,
                               const SimulationOptions& options) {
  const Problem whole{system.layout(), call, choice};
  return {system, whole, options.exact ? Reduction() : choose_reduction(system, whole, options)};
}

/// For a call that all of a group's communicators make at once: the sets of them that can be simulated each
/// by itself, and that stand for all. `choose` gives NCCL's choice on a communicator.
std::vector<ReducedCall> reduce_group_call(const System& job, const CommunicatorGroup& group,
                                           const Call& call, const std::function<Choice(const Plan&)>& choose,
                                           const SimulationOptions& options);

/// A call that every communicator of a group makes.
struct GroupCall {
  const CommunicatorGroup* group;
  Call call;
  Choice choice;  // of the first communicator
};

/// The machines that stand for all where the calls of several groups overlap, if there are such.
/// `overlapping` has indices into `calls`.
std::optional<int> period_of_overlap(const System& job, std::span<const GroupCall> calls,
                                     const std::set<int>& overlapping);
/// The event engine's steps for one run of a call in such an overlap.
double count_overlap_steps(const System& job, const GroupCall& call, std::optional<int> period);
/// The most steps that it is given for communicators that slow each other.
inline double effort_for_overlaps(double effort) { return 25 * effort; }

}  // namespace collsim::inline reduce
