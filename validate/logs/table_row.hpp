#pragma once

#include <optional>
#include <string>

#include "model/base/log_lines.hpp"
#include "validate/logs/nccl_tests.hpp"

namespace collsim::logs {

/// The row whose rounded bandwidths say most, of a run that has any.
const TestRow& fastest_row(const TestRun& run);
/// Into how many blocks of `count` elements the size divides.
std::int64_t blocks_of(const TestRow& row);
/// Whether busbw is this multiple of algbw, as far as two decimals tell.
bool has_bus_factor(const TestRow& row, double factor);

/// A row of nccl-tests' table, which is printed in three pieces: its head, its out-of-place half and its
/// in-place half. Other output, and a launcher's prefix, may come between them.
class RowInPieces {
 public:
  /// Empty unless the line holds `size count type`.
  static std::optional<RowInPieces> start(WordSpan line);

  /// Takes the halves that a later line holds. Returns whether there were any.
  bool resume(WordSpan line);

  const TestRow& row() const { return row_; }
  int halves() const { return halves_; }

 private:
  /// The figures among the words, without the launcher's prefixes.
  Words figures_of(WordSpan words) const;
  bool read_halves(WordSpan figures);
  bool read_half(WordSpan figures);

  TestRow row_;
  std::string prefix_;  // the last word of it
  int halves_ = 0;
  bool checked_ = false;  // the out-of-place half
};

}  // namespace collsim::logs
