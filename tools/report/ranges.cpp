#include "tools/report/ranges.hpp"

#include <fmt/core.h>

#include "sim/experiment/range/unbacked.hpp"
#include "tools/report/json.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {

Json range_to_json(const TimeRange& range) {
  return {{"time_low_us", range.low.us()},
          {"time_high_us", range.high.us()},
          {"range_basis", range.basis},
          {"range_widened_by", range.widened_by}};
}

TimeRange range_from_json(const Json& object) {
  return {Time::from_us(object.at("time_low_us")), Time::from_us(object.at("time_high_us")),
          text_at(object, "range_basis"), object.at("range_widened_by").get<std::vector<std::string>>()};
}

Json gain_range_to_json(const std::string& name, const std::optional<GainRange>& range) {
  return {{name + "_low", range ? Json(range->low) : Json()},
          {name + "_high", range ? Json(range->high) : Json()},
          {name + "_within_noise", range ? Json(range->within_noise()) : Json()}};
}

std::string describe_range(Time time, const TimeRange& range) {
  if (time == Time()) return "-";
  return fmt::format("-{}..+{}", percent(1 - ratio(range.low, time)), percent(ratio(range.high, time) - 1));
}

std::string describe_range(const GainRange& range) { return fixed(range.low) + ".." + fixed(range.high); }

void RangeNotes::add(const TimeRange& range) {
  ++ranges_;
  for (const std::string& key : range.widened_by) {
    const auto known = std::ranges::find_if(counts_, [&](const auto& count) { return count.first == key; });
    ++(known != counts_.end() ? *known : counts_.emplace_back(key, 0)).second;
  }
}

void RangeNotes::add(std::span<const CallResult> results) {
  for (const CallResult& result : results) {
    if (result.range) add(*result.range);
  }
}

std::vector<std::string> RangeNotes::sentences() const {
  std::vector<std::string> lines;
  lines.reserve(counts_.size());
  for (const auto& [key, count] : counts_) {
    const char* subject = ranges_ == 1      ? "The range is"
                          : count < ranges_ ? "Some ranges are"
                                            : "The ranges are";
    lines.push_back(fmt::format("{} wider because {}.", subject, unbacked(key).reason));
  }
  return lines;
}

std::string RangeNotes::to_comment() const {
  std::string text;
  for (const std::string& sentence : sentences()) text += wrap(sentence, "# ", "#   ");
  return text;
}

Json RangeNotes::to_json() const {
  Json reasons = Json::object();
  for (const auto& count : counts_) reasons[count.first] = unbacked(count.first).reason;
  return reasons;
}

}  // namespace collsim::report
