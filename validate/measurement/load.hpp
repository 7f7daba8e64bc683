#pragma once

#include "validate/measurement/case.hpp"
#include "validate/measurement/nccl_tests.hpp"

namespace collsim {

/// A file of measurements of either kind.
struct MeasuredFile {
  std::string path;
  std::optional<Measurements> validation;  // from `sim validate`
  std::vector<TestRun> runs;               // from nccl-tests
};

/// Tells the kind from the content. Throws InputError if it is neither. The path `-` is standard input.
MeasuredFile load_measured_file(const std::string& given, const Location& named_at, Warnings& warnings);

}  // namespace collsim
