#pragma once

#include "tools/cli/command.hpp"
#include "validate/logs/case.hpp"

namespace collsim::cli {

/// One thing that `sim validate` can measure.
struct ValidationTarget {
  std::string name;
  std::string summary;
  std::vector<Flag> flags;  // its own; every target also has --quick
  /// Returns false in a process that only took part, such as a client or another MPI rank, and has nothing to
  /// report.
  bool (*run)(Invocation&, const logs::Recorder&);
};

ValidationTarget sockets_target();
ValidationTarget kernels_target();
ValidationTarget nccl_target();

}  // namespace collsim::cli
