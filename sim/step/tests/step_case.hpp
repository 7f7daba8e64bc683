#pragma once

#include "sim/experiment/tests/case.hpp"

namespace collsim {

/// Two nodes with one NIC of 50 GB/s each. A ring all-reduce of 500 MB between two ranks sends that much each
/// way, in 10 ms.
inline const std::string one_nic = R"(
topology: {preset: hgx-h100, nodes: 2, network: {nics_per_node: 1}}
job: {gpus_per_node: 2}
nccl: {env: {NCCL_ALGO: Ring, NCCL_PROTO: Simple, NCCL_NET_GDR_LEVEL: SYS}}
costs: {pcie: {root_complex_efficiency: 1}}
)";

/// The same with one rank on each.
inline const std::string rank_a_node = "job: {gpus_per_node: 1}";

inline TrainingStepTimes step_of(std::initializer_list<std::string> layers, bool exact = false) {
  Case test(layers);
  return run_step(test.system, {{exact}}, test.warnings);
}

}  // namespace collsim
