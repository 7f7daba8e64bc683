#include "model/base/ranges.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "model/base/grouped_digits.hpp"
#include "model/base/integer_text.hpp"

namespace collsim::inline base {

IndexRanges read_ranges(const Value& value, int limit, std::string_view noun) {
  IndexRanges ranges;
  std::string_view previous;
  for (const Value& item : value.items()) {
    for (const std::string_view piece : split(item.as_text(), ',')) {
      const std::vector<std::string_view> ends = split(piece, '-');
      // "0-1,023" is not 0, 1 and 23, while "099,100" is padded throughout.
      if (piece.starts_with('0') && previous.size() < 3 && could_be_thousands(previous, piece))
        item.fail(fmt::format("a comma separates values here, so for {0},{1} write {0}{1}", previous, piece));
      previous = ends.back();
      const std::optional<int> first = parse_integer(ends.front());
      const std::optional<int> last = parse_integer(ends.back());
      if (ends.size() > 2 || !first || !last || *first > *last || *last >= limit) {
        item.expected(fmt::format("{} numbers from 0 to {}, as in 3, 0-15 or [0-3, 8]", noun, limit - 1));
      }
      ranges.push_back({*first, *last});
    }
  }
  if (ranges.empty()) value.fail("the list is empty");
  IndexRanges sorted = ranges;
  std::ranges::sort(sorted, {}, &IndexRange::first);
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    if (sorted[i].first <= sorted[i - 1].last)
      value.fail(fmt::format("{} {} is listed twice", noun, sorted[i].first));
  }
  return ranges;
}

int total_size(const IndexRanges& ranges) {
  int total = 0;
  for (const IndexRange& range : ranges) total += range.size();
  return total;
}

std::vector<int> expand(const IndexRanges& ranges) {
  std::vector<int> numbers;
  for (const IndexRange& range : ranges) {
    for (int number = range.first; number <= range.last; ++number) numbers.push_back(number);
  }
  return numbers;
}

std::string to_string(const IndexRanges& ranges) {
  std::string text;
  for (const IndexRange& range : ranges) {
    text += (text.empty() ? "" : ", ") + std::to_string(range.first);
    if (range.size() > 1) text += fmt::format("-{}", range.last);
  }
  return text;
}

}  // namespace collsim::inline base
