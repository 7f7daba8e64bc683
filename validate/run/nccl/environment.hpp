#pragma once

#include <string>
#include <vector>

#include "validate/run/nccl/grid.hpp"

namespace collsim::run {

/// The variables in this process's environment that would steer NCCL, and that a validation removes.
std::vector<std::string> ignored_nccl_variables();

/// Sets up the environment of a Child for one start of NCCL.
class NcclEnvironment {
 public:
  /// `interfaces` has the names of those for NCCL's sockets, with commas.
  NcclEnvironment(const NcclSetting& setting, bool loopback, const std::string& interfaces);

  /// The node as NCCL saw it, as a topology on one line. Only rank 0 has it, once it has joined.
  std::string detected_topology() const;

 private:
  std::string dump_;
};

}  // namespace collsim::run
