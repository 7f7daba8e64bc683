#include "model/base/grouped_digits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace collsim::inline base {
namespace {

constexpr std::size_t most_groups = 5;  // up to 999 TB

/// What stands between two commas.
struct DigitGroup {
  std::string_view digits;  // that it starts with
  bool has_unit;            // or anything else after them
  bool follows_space;

  int number() const { return std::stoi(std::string(digits)); }
  bool can_lead() const { return !digits.empty() && digits.size() <= 3 && digits[0] != '0' && !has_unit; }
  bool can_follow() const { return digits.size() == 3 && (!follows_space || digits[0] == '0'); }
};

DigitGroup read_group(std::string_view piece) {
  const std::string_view text = trim(piece);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  return {digits, digits != text, piece.starts_with(' ')};
}

std::vector<DigitGroup> split_groups(std::string_view list) {
  std::vector<DigitGroup> groups;
  for (std::size_t start = 0; start <= list.size();) {
    const std::string_view piece = list.substr(start, list.find(',', start) - start);
    groups.push_back(read_group(piece));
    start += piece.size() + 1;
  }
  return groups;
}

/// Whether groups that could be one number are likelier that than several. `stand_alone` if they are all
/// that is written between two spaces, and `among_spaced` if the list has such spaces.
bool is_one_number(std::span<const DigitGroup> groups, bool stand_alone, bool among_spaced) {
  std::uint64_t whole = 0;
  for (const DigitGroup& group : groups) whole = 1000 * whole + group.number();
  const auto any_later = [&](auto test) { return std::ranges::any_of(groups.subspan(1), test); };
  // Sizes and counts are mostly a power of two times a small number.
  if (whole >> std::countr_zero(whole) <= 25 || whole % (1U << 20U) == 0) return true;
  if (any_later([](const DigitGroup& group) { return group.digits[0] == '0'; })) return true;
  const auto is_odd_value = [](const DigitGroup& group) {
    return group.number() % 4 != 0 && group.number() % 5 != 0;
  };
  return stand_alone && (among_spaced || (groups[0].digits.size() < 3 && any_later(is_odd_value)));
}

[[noreturn]] void refuse_groups(std::span<const DigitGroup> groups, const Location& where) {
  std::string written;
  for (const DigitGroup& group : groups) written.append(written.empty() ? "" : ",").append(group.digits);
  std::string plain = written;
  std::erase(plain, ',');
  throw InputError(where,
                   fmt::format("a comma separates values here, not thousands: for {} write {}, and for "
                               "several values put a space after each comma and no zero in front",
                               written, plain));
}

}  // namespace

bool could_be_thousands(std::string_view before, std::string_view after) {
  return read_group(before).can_lead() && read_group(after).can_follow();
}

void reject_grouped_digits(std::string_view list, const Location& where) {
  const std::vector<DigitGroup> groups = split_groups(list);
  const bool has_spaces = std::ranges::any_of(groups, &DigitGroup::follows_space);
  for (std::size_t first = 0; first < groups.size(); ++first) {
    if (!groups[first].can_lead()) continue;
    std::size_t end = first + 1;
    while (end < groups.size() && end - first < most_groups && groups[end].can_follow() &&
           !groups[end - 1].has_unit)
      ++end;
    for (; end > first + 1; --end) {
      const bool stand_alone =
          (first == 0 || groups[first].follows_space) && (end == groups.size() || groups[end].follows_space);
      const auto number = std::span(groups).subspan(first, end - first);
      if (is_one_number(number, stand_alone, has_spaces)) refuse_groups(number, where);
    }
  }
}

void reject_grouped_digits(const Value& list) {
  if (!list.is_list()) return;
  std::string text;
  for (const Value& item : list.items()) {
    if (!text.empty()) text += item.touches_comma() ? "," : ", ";
    const bool is_single = item.is_scalar() && item.as_text().find(',') == std::string::npos;
    text += is_single ? item.as_text() : "-";
  }
  reject_grouped_digits(text, list.where());
}

}  // namespace collsim::inline base
