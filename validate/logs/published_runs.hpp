#pragma once

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "model/base/value.hpp"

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

/// docs/calibration.md gives the format.
std::vector<PublishedRun> read_published_runs(const Value& document);

}  // namespace collsim::logs
