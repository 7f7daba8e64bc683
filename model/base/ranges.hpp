#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/base/value.hpp"

namespace collsim::inline base {

/// Consecutive numbers, both ends included.
struct IndexRange {
  int first;
  int last;

  int size() const { return last - first + 1; }
};
using IndexRanges = std::vector<IndexRange>;

/// Numbers below `limit` in the order written, none twice: `3`, `0-15`, `"0-3,8"` or a list of those.
/// `noun` says what they number.
IndexRanges read_ranges(const Value& value, int limit, std::string_view noun);
int total_size(const IndexRanges& ranges);
std::vector<int> expand(const IndexRanges& ranges);
/// "0-3, 8".
std::string to_string(const IndexRanges& ranges);

}  // namespace collsim::inline base
