#pragma once

#include "validate/check/check.hpp"

namespace collsim::check {

/// Whether files and folders are a job's traces. Throws InputError if only some are.
bool are_traces(const Value& paths);

/// Holds the calls in PyTorch's traces, a flight recorder's dumps or NCCL's logs against a healthy cluster,
/// and blames the ranks that are late or missing.
Findings check_traces(const Value& paths, const Value& scenario, const CheckOptions& options,
                      Warnings& warnings);

}  // namespace collsim::check
