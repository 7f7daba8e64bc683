#include "sim/experiment/moe_caveats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/nccl/expert_routing.hpp"
#include "model/scenario/workload/workload.hpp"

namespace collsim::inline experiment {
namespace {

/// SWITCH_RANKS and SWITCH_RDMA_RANKS in csrc/kernels/legacy/launch.cuh.
constexpr std::array built_gpu_counts{2, 4, 8};
constexpr std::array built_node_counts{2, 3, 4, 6, 8, 12, 16, 18, 20};

void warn_of_shape(const ExpertRouting& routing, Warnings& warnings) {
  std::size_t fewest = routing.ranks();
  std::size_t most = 0;
  for (int node = 0; node < routing.nodes(); ++node) {
    fewest = std::min(fewest, routing.ranks_of(node).size());
    most = std::max(most, routing.ranks_of(node).size());
  }
  const bool is_built = routing.nodes() == 1 ? std::ranges::count(built_gpu_counts, routing.ranks()) > 0
                                             : fewest == 8 && most == 8 &&
                                                   std::ranges::count(built_node_counts, routing.nodes()) > 0;
  if (is_built) return;
  warnings.add(
      "DeepEP V1 builds its normal kernels for 2, 4 or 8 GPUs, and for some counts of up to 20 nodes of 8; "
      "this applies their scheme to another shape");
}

bool runs_only_deepep(const Scenario& scenario) {
  if (!scenario.workload) return std::ranges::all_of(scenario.calls, is_moe, &Call::collective);
  return std::ranges::all_of(scenario.workload->calls,
                             [](const WorkloadCall& made) { return is_moe(made.call.collective); });
}

}  // namespace

// The published runs have 4,096 tokens with the normal kernels, and under 300 experts. These bounds lie about
// four times beyond them.
bool counts_may_matter(const ExpertLayer& layer) {
  return layer.kernel == ExpertKernel::normal ? layer.tokens < 1024 : layer.experts > 1024;
}

void add_moe_caveats(const System& system, const CallResult& result, Warnings& warnings) {
  if (!result.choice.routing) return;
  if (result.choice.algorithm == Algorithm::deepep) warn_of_shape(*result.choice.routing, warnings);
  if (counts_may_matter(*result.call.moe)) {
    warnings.add(
        result.choice.algorithm == Algorithm::deepep
            ? "with so few tokens, DeepEP's normal kernels may take much longer: their fixed time and the "
              "exchange of counts before them are not modelled"
            : "with so many experts, DeepEP's low-latency kernels may take much longer: a rank sends a count "
              "for each expert, which is not modelled");
  }
  if (result.choice.algorithm == Algorithm::deepep_low_latency && system.plan().planes() > 1 &&
      result.choice.routing->nodes() > 1) {
    warnings.add(
        "DeepEP's low-latency kernels send from each GPU's own NIC; on separate planes, this takes them "
        "to reach the receiver's plane through another GPU's NIC, as PXN does");
  }
  const Settings& settings = system.scenario().nccl;
  if (!runs_only_deepep(system.scenario())) return;
  for (const auto& entry : settings.given) {
    warnings.add(
        settings.where(entry.first),
        "DeepEP does not read NCCL's variables; here they only decide which NICs and NVLinks there are");
  }
}

}  // namespace collsim::inline experiment
