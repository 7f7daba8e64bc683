#pragma once

#include "validate/measurement/case.hpp"
#include "validate/measurement/nccl_tests.hpp"

namespace collsim {

/// How the names of these cases start.
inline constexpr std::string_view nccl_tests_prefix = "nccl-tests/";

/// The rows of a run as cases. Each has `scenario`, with all that the run says about its job laid over it.
/// Adds a warning for each thing assumed. A run that the model does not cover gives a warning and no cases.
std::vector<MeasuredCase> cases_of_run(const TestRun& run, const Value& scenario, Warnings& warnings);

}  // namespace collsim
