// The list of algorithms. Each has a file of its own, which defines its Recipe.

#pragma once

#include <stdexcept>

#include "model/nccl/rails.hpp"
#include "model/schedule/schedule.hpp"

namespace collsim::inline schedule {

/// How to outline an algorithm's schedule, and how to make it.
struct Recipe {
  Outline (*outline)(const Layout&, const Call&, const Choice&);
  std::unique_ptr<Schedule> (*make)(const Layout&, const Call&, const Choice&, const RankSelection&);
};

/// A step that receives on all of a lane's inputs and sends on all of its outputs.
inline Step on_all_ports(const Lane& lane, const Span& data, Buffers reads, Buffers writes) {
  const auto all = [](const std::vector<int>& ports) { return PortRange{0, static_cast<int>(ports.size())}; };
  return {data, all(lane.inputs), reads, writes, all(lane.outputs)};
}

/// The same for a lane that reads the input buffer if it receives nothing, and writes the output buffer if it
/// sends nothing.
inline Step passing_on(const Lane& lane, const Span& data) {
  return on_all_ports(lane, data, lane.inputs.empty() ? input : no_buffer,
                      lane.outputs.empty() ? output : no_buffer);
}

/// `Kind` is a Schedule that is made from these four arguments. It may hide Schedule::outline with its own.
template <class Kind>
constexpr Recipe recipe_of{&Kind::outline,
                           [](const Layout& layout, const Call& call, const Choice& choice,
                              const RankSelection& selection) -> std::unique_ptr<Schedule> {
                             return std::make_unique<Kind>(layout, call, choice, selection);
                           }};

extern const Recipe local_copy_recipe, transfer_recipe, ring_recipe, tree_recipe, nvls_recipe, pat_recipe,
    p2p_recipe, symmetric_recipe, collnet_chain_recipe, sharp_rails_recipe, hierarchical_all_reduce_recipe,
    hierarchical_alltoall_recipe, ring_alltoall_recipe, bruck_recipe, deepep_recipe,
    deepep_low_latency_recipe;

inline const Recipe& recipe_for(const Layout& layout, const Call& call, Algorithm algorithm) {
  if (layout.ranks() == 1) return local_copy_recipe;
  if (call.collective == Collective::transfer) return transfer_recipe;
  switch (algorithm) {
    case Algorithm::ring: return ring_recipe;
    case Algorithm::tree: return tree_recipe;
    case Algorithm::collnet_direct: return sharp_rails_recipe;
    case Algorithm::collnet_chain: return collnet_chain_recipe;
    case Algorithm::nvls: return uses_sharp(layout, algorithm) ? sharp_rails_recipe : nvls_recipe;
    case Algorithm::nvls_tree: return nvls_recipe;
    case Algorithm::pat: return pat_recipe;
    case Algorithm::p2p: return p2p_recipe;
    case Algorithm::symmetric:
    case Algorithm::symmetric_multicast: return symmetric_recipe;
    case Algorithm::deepep: return deepep_recipe;
    case Algorithm::deepep_low_latency: return deepep_low_latency_recipe;
    case Algorithm::hierarchical_all_reduce: return hierarchical_all_reduce_recipe;
    case Algorithm::hierarchical_alltoall: return hierarchical_alltoall_recipe;
    case Algorithm::ring_alltoall: return ring_alltoall_recipe;
    case Algorithm::bruck: return bruck_recipe;
  }
  throw std::logic_error("an algorithm has no schedule");
}

}  // namespace collsim::inline schedule
