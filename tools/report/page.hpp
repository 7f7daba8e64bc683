#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/builtin.hpp"
#include "sim/study/sweep.hpp"
#include "tools/report/report.hpp"
#include "validate/check/result.hpp"

namespace collsim::report {

/// A report as one HTML file that needs nothing else. The scripts in page/ draw it from the report's JSON
/// document and from the detail that is added here.
class Page {
 public:
  explicit Page(std::string_view command);
  ~Page();

  /// Its hardware. Some of the calls are simulated again, for the load on the links and for a timeline.
  void add_system(const System& system, const std::vector<CallResult>& results, const RunOptions& options);
  /// Its grid, and its baseline with the largest call.
  void add_sweep(const Sweep& sweep, const RunOptions& options);

  /// The choices and the suspects' curves of each run, and the healthy system of the first few.
  void add_check(const std::vector<check::CheckedRun>& runs, const RunOptions& options);

  std::string to_html(const Report& report, const Warnings& warnings) const;

 private:
  /// `add_system` for calls that are yet to be timed.
  void add_calls(const System& system, const std::vector<Call>& calls, RunOptions options);

  std::unique_ptr<Json> data_;
};

/// What the page draws of a system, as `SystemDetail` in page/data.d.ts describes it. Its size is bounded,
/// whatever that of the cluster.
Json system_to_json(const System& system, const std::vector<CallResult>& results, const RunOptions& options);

/// Turns the `workload` of a run's document into `TimedWorkload` in page/data.d.ts, whose timelines are
/// bounded.
void fit_workload_to_page(Json& workload);

/// The sources in page/, sorted by name.
std::span<const BuiltinFile> page_files();

}  // namespace collsim::report
