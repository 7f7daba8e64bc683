#pragma once

#include "validate/logs/case.hpp"
#include "validate/logs/nccl_tests.hpp"
#include "validate/logs/published_runs.hpp"

namespace collsim::logs {

/// A file of measurements of any kind.
struct MeasuredFile {
  std::string path;
  std::optional<Measurements> validation;  // from `sim validate`
  std::vector<TestRun> runs;               // from nccl-tests
  std::vector<PublishedRun> published;
};

/// Tells the kind from the content. Throws InputError if it is none of them. The path `-` is standard input.
MeasuredFile load_measured_file(const std::string& given, const Location& named_at, Warnings& warnings);

}  // namespace collsim::logs
