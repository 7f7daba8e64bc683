#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/study/gain_range.hpp"
#include "tools/report/report.hpp"

// How every command shows the range of a time or of a gain.

namespace collsim::report {

/// `time_low_us`, `time_high_us`, `range_basis` and `range_widened_by`.
Json range_to_json(const TimeRange& range);
/// From an object that has those.
TimeRange range_from_json(const Json& object);
/// `NAME_low`, `NAME_high` and `NAME_within_noise`, which are null without a range.
Json gain_range_to_json(const std::string& name, const std::optional<GainRange>& range);

/// "-12%..+15%".
std::string describe_range(Time time, const TimeRange& range);
/// "1.10..1.45".
std::string describe_range(const GainRange& range);

/// Why some ranges are wider than the measured error, each reason once.
class RangeNotes {
 public:
  void add(const TimeRange& range);
  void add(std::span<const CallResult> results);

  std::vector<std::string> sentences() const;
  /// Those, as comments below a table.
  std::string to_comment() const;
  /// The reason for each key of `range_widened_by`.
  Json to_json() const;

 private:
  std::size_t ranges_ = 0;
  std::vector<std::pair<std::string, std::size_t>> counts_;  // by key, in the order met
};

}  // namespace collsim::report
