#include "model/base/unit_text.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "model/base/spelling.hpp"

namespace collsim::inline base {
namespace {

struct Measure {
  double number;
  std::string_view unit;
};

std::optional<Measure> split_measure(std::string_view text) {
  text = trim(text);
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number)) return std::nullopt;
  return Measure{number, trim(text.substr(static_cast<std::size_t>(rest - text.data())))};
}

/// The factor of "", "k", "Mi" and so on; a prefix without an "i" counts in powers of `plain_base`.
std::optional<double> prefix_factor(std::string_view prefix, double plain_base) {
  if (prefix.empty()) return 1;
  const std::string lower = lower_case(prefix);
  const std::size_t power = std::string_view("kmgt").find(lower[0]);
  const bool binary = lower.substr(1) == "i";
  if (power == std::string_view::npos || (lower.size() > 1 && !binary)) return std::nullopt;
  return std::pow(binary ? 1024 : plain_base, static_cast<double>(power + 1));
}

bool drop_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

constexpr double largest_count = 4e18;  // within a signed 64-bit integer

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  const auto measure = split_measure(text);
  if (!measure || !measure->unit.empty()) return std::nullopt;
  return measure->number;
}

std::optional<Bytes> parse_bytes(std::string_view text) {
  auto measure = split_measure(text);
  if (!measure || measure->number < 0) return std::nullopt;
  // "Gb" could be bits, but "gib" could not.
  const bool spelt_out =
      drop_suffix(measure->unit, "B") || (measure->unit.ends_with("ib") && drop_suffix(measure->unit, "b"));
  const auto factor = prefix_factor(measure->unit, spelt_out ? 1000 : 1024);
  if (!factor || measure->number * *factor > largest_count) return std::nullopt;
  if (*factor == 1 && measure->number != std::floor(measure->number)) return std::nullopt;
  return Bytes(std::llround(measure->number * *factor));
}

std::optional<Rate> parse_rate(std::string_view text) {
  auto measure = split_measure(text);
  if (!measure || measure->number <= 0) return std::nullopt;
  std::string_view& unit = measure->unit;
  if (!drop_suffix(unit, "/s") && !drop_suffix(unit, "/sec") && !drop_suffix(unit, "ps")) return std::nullopt;
  const bool bits = drop_suffix(unit, "b") || drop_suffix(unit, "bit");
  if (!bits && !drop_suffix(unit, "B")) return std::nullopt;
  const auto factor = prefix_factor(unit, 1000);
  if (!factor) return std::nullopt;
  return Rate::from_bytes_per_second(measure->number * *factor / (bits ? 8 : 1));
}

std::optional<Time> parse_time(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, double>, 7> picoseconds_in{
      {{"ps", 1}, {"ns", 1e3}, {"us", 1e6}, {"µs", 1e6}, {"μs", 1e6}, {"ms", 1e9}, {"s", 1e12}}};
  const auto measure = split_measure(text);
  if (!measure || measure->number < 0) return std::nullopt;
  for (const auto& [unit, ps] : picoseconds_in) {
    if (measure->unit == unit && measure->number * ps <= largest_count)
      return Time::from_ps(measure->number * ps);
  }
  return std::nullopt;
}

std::string to_string(Bytes size) {
  static constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  std::int64_t count = size.count();
  std::size_t unit = 0;
  for (; count != 0 && count % 1024 == 0 && unit + 1 < units.size(); ++unit) count /= 1024;
  return fmt::format("{}{}", count, units[unit]);
}

std::string to_string(Time time) { return fmt::format("{:g}us", time.us()); }
std::string to_string(Rate rate) { return fmt::format("{:g}GB/s", rate.gigabytes()); }
std::string to_bit_string(Rate rate) { return fmt::format("{:g}Gb/s", rate.gigabits()); }

}  // namespace collsim::inline base
