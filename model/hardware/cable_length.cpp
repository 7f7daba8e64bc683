#include "model/hardware/cable_length.hpp"

#include "model/base/unit_text.hpp"

namespace collsim::inline hardware {
namespace {

/// Single-mode fibre has a group index of about 1.468.
constexpr Time light_a_kilometre = Time::from_whole_ps(4'900'000);
constexpr double most_kilometres = 40'000;
constexpr Time most_latency = light_a_kilometre * static_cast<int>(most_kilometres);

std::optional<double> parse_kilometres(std::string_view text) {
  const bool kilo = text.ends_with("km");
  if (!text.ends_with('m')) return std::nullopt;
  const std::optional<double> number = parse_number(text.substr(0, text.size() - (kilo ? 2 : 1)));
  return number && !kilo ? *number / 1000 : number;
}

Time within_limit(Time latency, const Value& value) {
  if (latency > most_latency) value.expected("at most " + to_string(most_latency));
  return latency;
}

}  // namespace

KeyType cable_length() {
  return written_as("length", "[0-9.eE+-]+ *k?m", {"30m", "100km"}).limited_to("up to 40000km");
}

Time read_cable_length(const Value& length, bool or_time) {
  if (const std::optional<Time> time = parse_time(length.as_text()); time && or_time)
    return within_limit(*time, length);
  const std::optional<double> kilometres = parse_kilometres(lower_case(trim(length.as_text())));
  if (!kilometres || *kilometres < 0 || *kilometres > most_kilometres)
    length.expected("a length of fibre with its unit, from 0m to 40000km");
  return light_a_kilometre.scaled(*kilometres);
}

std::optional<Time> read_link_latency(const Value& map) {
  const Value* length = map.find("length");
  const Value* latency = map.find("latency");
  if (length != nullptr && latency != nullptr) latency->fail("'length' is set too; keep one of the two");
  if (length != nullptr) return read_cable_length(*length);
  return latency != nullptr ? std::optional(within_limit(latency->as_time(), *latency)) : std::nullopt;
}

}  // namespace collsim::inline hardware
