#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/base/value.hpp"
#include "model/hardware/import/debug_log.hpp"

namespace collsim::inline nccl {

class Plan;

/// What a scenario's `nccl.file` names: an nccl.conf, a shell script or an NCCL log.
struct SettingsFile {
  std::string path;
  Value nccl;  // `env` and perhaps `version`, as a scenario would write them
  std::optional<DebugLog> log;
};

/// Takes `file` out of a scenario's `nccl`, and lays that file's keys under the others. With no `file`, it is
/// the log that the topology came from, if any. Returns null if there is neither.
std::shared_ptr<const SettingsFile> take_settings_file(Value& nccl, const std::string& log_of_topology,
                                                       Warnings& warnings);

/// Warns of each way in which a plan differs from the one in the log that its settings came from, if any.
void compare_with_log(const Plan& plan, Warnings& warnings);

}  // namespace collsim::inline nccl
