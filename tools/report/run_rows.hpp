#pragma once

#include <iosfwd>
#include <memory>
#include <optional>
#include <string>

#include "sim/timing/call_result.hpp"
#include "sim/timing/system.hpp"
#include "tools/report/report.hpp"

// The rows of `sim run`. Their columns follow from the scenario alone, so no row waits for a later one.

namespace collsim::report {

class CsvColumns;

/// What all the faults add to a call's time, as a share of the healthy time.
double slowdown(const CallResult& result);

class RunTable {
 public:
  /// The system must outlive it.
  explicit RunTable(const System& system);

  /// The next result's row, after any headings that are due.
  std::string lines_of(const CallResult& result);

 private:
  const System& system_;
  std::size_t size_width_ = 0;
  std::size_t count_width_ = 0;
  std::size_t algorithm_width_ = 0;
  std::size_t culprit_width_ = 0;
  std::optional<Collective> collective_;  // of the last row
};

/// Prints a run's report, and in a table or CSV each row as soon as it is given.
class RunPrinter {
 public:
  /// The system and the stream must outlive it.
  RunPrinter(const System& system, Format format, std::ostream& out);
  ~RunPrinter();

  /// For `RunOptions::ready`. Returns whether the format shows the row now. Throws if it cannot be written.
  bool add(const CallResult& result);
  /// Prints what the rows have left of the report.
  void finish(const Report& report, const Warnings& warnings);

 private:
  std::string csv_lines_of(const CallResult& result);

  const System& system_;
  Format format_;
  std::ostream& out_;
  RunTable table_;
  std::unique_ptr<CsvColumns> columns_;  // from the first row on
  std::size_t printed_ = 0;              // in bytes
};

}  // namespace collsim::report
