#include <algorithm>
#include <numeric>

#include "model/hardware/fabric.hpp"
#include "sim/reduce/choose.hpp"
#include "sim/reduce/forecast.hpp"
#include "sim/reduce/repetition.hpp"

namespace collsim::inline reduce {
namespace {

using Set = CommunicatorGroup::Set;

/// The machines after which the fabric repeats, or else those of the leaves or pods that the job fills and
/// that no set of this size leaves.
std::optional<int> enclosure(const System& job, int set_machines) {
  if (const std::optional<int> period = find_repetition(job).period) return period;
  if (!why_nodes_differ(job).empty()) return std::nullopt;
  const int per_machine = job.cluster().nodes_per_machine;
  for (const Tier& tier : job.cluster().fabric->switches().tiers()) {
    if (tier.nodes % (set_machines * per_machine) == 0 && job.scenario().nodes() % tier.nodes == 0)
      return tier.nodes / per_machine;
  }
  return std::nullopt;
}

std::vector<Set> independent_sets(const System& job, const CommunicatorGroup& group) {
  if (job.cluster().loopback || (!job.job().late_starts.empty() && !job.scenario().workload))
    return {group.everyone()};
  const Set& first = group.sets().front();
  if (!job.cluster().fabric || first.machines == group.job_machines() ||
      std::ranges::max(group.sets(), {}, &Set::machines).machines == 1)
    return group.sets();
  // Sets meet in the fabric, but only within the stretch after which both they and its leaves repeat.
  Set stretch = group.everyone();
  const std::optional<int> period = enclosure(job, first.machines);
  if (period && group.has_one_kind_of_set() && first.in_a_row)
    stretch.members = group.members_on_first(std::lcm(*period, first.machines));
  return {stretch};
}

bool cut_alike(const Choice& a, const Choice& b) {
  const auto cut = [](const Choice& c) {
    return std::tie(c.algorithm, c.protocol, c.shares, c.chunk, c.warps, c.network_protocol, c.network_chunk,
                    c.registered, c.nics);
  };
  return cut(a) == cut(b);
}

ReducedCall reduce_set(const System& job, const CommunicatorGroup& group, const Set& set, const Call& call,
                       const std::function<Choice(const Plan&)>& choose, const SimulationOptions& options) {
  Subsets subsets;
  for (const int member : set.members) subsets.push_back(group.subset(member));
  const Layout& first = subsets.front()->plan.layout();
  const Choice choice = choose(subsets.front()->plan);
  if (is_moe(call.collective)) {  // Each communicator routes its tokens by its own layout.
    ReducedCall reduced = reduce_call(job.with_subsets(subsets, false), call, choice, options);
    reduced.own_choices = true;
    return reduced;
  }
  const bool alike = std::ranges::all_of(subsets, [&](const auto& other) {
    const Layout& layout = other->plan.layout();
    return layout.ranks() == first.ranks() && layout.machines == first.machines &&
           layout.paired_rings == first.paired_rings && cut_alike(choose(other->plan), choice);
  });
  // The shortcuts shrink one schedule, and the others can follow only if they are cut the same way.
  if (!alike)
    return {job.with_subsets(subsets, false),
            {first, call, choice},
            {.fewer_iterations = !options.exact},
            /*own_choices=*/true};
  // A period of more than one machine counts the cluster's, so the set must leave none out.
  const bool regular = set.regular && (set.in_a_row || !first.paired_rings);
  const System system = job.with_subsets(subsets, regular);
  ReducedCall reduced = reduce_call(system, call, choice, options);
  if (options.exact || subsets.size() == 1 || reduced.reduction.period) return reduced;

  // Communicators that differ in pace run their loops to the end, which the choice has not counted on.
  ReducedCall whole_loop = reduced;
  whole_loop.reduction.fewer_iterations = false;
  const double steps = count_steps(whole_loop);
  if (steps > effort_for_overlaps(options.effort))
    reduced.reduction =
        choose_reduction(system, reduced.whole,
                         {.record = options.record, .effort = options.effort * count_steps(reduced) / steps});
  return reduced;
}

/// The machines after which a call's traffic repeats, on hardware that does.
int period_of(const System& job, const GroupCall& call) {
  const CommunicatorGroup& group = *call.group;
  const Set& set = group.sets().front();
  const int machines = job.layout().machines;
  if (!group.has_one_kind_of_set()) return machines;
  // Shifting part of the job along a fabric would move its ends to other leaves.
  bool shifts = set.regular && (!job.cluster().fabric || set.machines == machines);
  bool paired = false;
  for (const int member : set.members) {
    const Plan& plan = group.subset(member)->plan;
    shifts =
        shifts && outline_of(plan.layout(), call.call, plan.choose(call.call)).symmetry == Symmetry::shift;
    paired = paired || plan.layout().paired_rings;
  }
  if (shifts && set.machines > 1) return paired ? 2 : 1;
  return set.in_a_row ? set.machines : machines;
}

}  // namespace

std::vector<ReducedCall> reduce_group_call(const System& job, const CommunicatorGroup& group,
                                           const Call& call, const std::function<Choice(const Plan&)>& choose,
                                           const SimulationOptions& options) {
  const std::vector<Set> sets = options.exact ? std::vector{group.everyone()} : independent_sets(job, group);
  std::size_t simulated = 0;
  for (const Set& set : sets) simulated += set.members.size();
  std::vector<ReducedCall> parts;
  for (const Set& set : sets) {
    ReducedCall& part = parts.emplace_back(reduce_set(job, group, set, call, choose, options));
    part.reduction.fewer_communicators = simulated < group.size();
    part.ranks = set.ranks;
  }
  return parts;
}

std::optional<int> period_of_overlap(const System& job, std::span<const GroupCall> calls,
                                     const std::set<int>& overlapping) {
  const int machines = job.layout().machines;
  int period = job.cluster().loopback ? machines : find_repetition(job).period.value_or(machines);
  for (const int index : overlapping) period = std::lcm(period, period_of(job, calls[index]));
  // A set is then either folded onto the period, or lies whole inside it.
  const auto fits = [&](int index) {
    const Set& set = calls[index].group->sets().front();
    return (period == 1 || set.in_a_row) && (set.machines % period == 0 || period % set.machines == 0);
  };
  const bool repeats = period < machines && machines % period == 0 && std::ranges::all_of(overlapping, fits);
  return repeats ? std::optional(period) : std::nullopt;
}

double count_overlap_steps(const System& job, const GroupCall& call, std::optional<int> period) {
  const System first = job.with_subsets({call.group->subset(0)}, /*regular=*/true);
  const double share = period ? 1.0 * *period / job.layout().machines : 1;
  return count_steps({first, {first.layout(), call.call, call.choice}}) *
         static_cast<double>(call.group->size()) * share;
}

}  // namespace collsim::inline reduce
