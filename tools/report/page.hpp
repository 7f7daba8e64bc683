#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/input/builtin.hpp"
#include "tools/report/report.hpp"

namespace collsim {

struct CallResult;
struct CheckedRun;
struct RunOptions;
struct Sweep;
class System;

/// A report as one HTML file that needs nothing else. The scripts in page/ draw it from the report's JSON
/// document and from the detail that is added here.
class Page {
 public:
  explicit Page(std::string_view command);
  ~Page();

  /// Its hardware. Some of the calls are simulated again, for the load on the links and for a timeline.
  void add_system(const System& system, const std::vector<CallResult>& results, const RunOptions& options);
  /// Its grid, and its baseline with the largest call.
  void add_sweep(const Sweep& sweep, const System& baseline, const RunOptions& options);

  /// The choices and the suspects' curves of each run, and the healthy system of the first few.
  void add_check(const std::vector<CheckedRun>& runs, int jobs);

  std::string to_html(const Report& report, const Warnings& warnings) const;

 private:
  std::unique_ptr<Json> data_;
};

/// The sources in page/, sorted by name.
std::span<const BuiltinFile> page_files();

}  // namespace collsim
