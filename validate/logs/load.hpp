#pragma once

#include "validate/logs/case.hpp"
#include "validate/logs/nccl_tests.hpp"

namespace collsim::logs {

/// Firm is a healthy run on known hardware. Loose is one whose wiring or method is in doubt.
enum class Grade { firm, loose };
inline constexpr std::array<std::string_view, 2> grade_names{"firm", "loose"};

/// The times that someone measured with nccl-tests, and the scenario that describes their run.
struct PublishedRun {
  std::string name;
  std::optional<Grade> grade;  // if the fit is to take it for one cluster among many
  bool fit = true;             // or only to compare with
  Value scenario;              // with one collective and no sizes
  std::vector<std::pair<Bytes, Time>> points;
};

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
