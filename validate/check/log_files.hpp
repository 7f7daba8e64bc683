#pragma once

#include <vector>

#include "validate/logs/nccl_tests.hpp"

namespace collsim::check {

/// The runs of nccl-tests in some files and folders. Other files in a folder are passed over with a warning.
std::vector<logs::TestRun> read_logs(const Value& paths, int jobs, Warnings& warnings);

}  // namespace collsim::check
