#pragma once

#include <utility>

#include "sim/experiment/edit.hpp"
#include "tools/cli/command.hpp"
#include "tools/report/report.hpp"

namespace collsim::cli {

/// The flags of every command that takes a scenario: the file, --set, nccl-tests' own, --jobs and --format.
std::vector<Flag> scenario_flags(std::vector<Flag> own);

/// The scenario file, if there is one, with the flags laid over it.
Value scenario_document(Invocation& invocation);
/// The same where the file has another flag, and the result may lack a topology.
Value partial_scenario(const Invocation& invocation, std::string_view file_flag);

Flag exact_flag();

/// For the commands that can estimate start-up: the flag, and the document with that flag laid over it too.
Flag startup_flag();
Value job_document(Invocation& invocation);

/// Splits "key.path=value".
std::pair<std::string, std::string> split_assignment(const std::string& text, const std::string& flag);
/// Those of --set.
Edits set_flags(const Invocation& invocation);

int job_count(const Invocation& invocation);
report::Format output_format(const Invocation& invocation);

}  // namespace collsim::cli
