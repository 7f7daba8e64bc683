#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/study/explain/explain.hpp"
#include "sim/study/sweep.hpp"
#include "sim/study/topo.hpp"
#include "sim/study/tune.hpp"
#include "tools/report/launch.hpp"
#include "tools/report/report.hpp"
#include "tools/report/tune_files.hpp"
#include "validate/calibrate/calibrate_files.hpp"
#include "validate/check/accept/accept.hpp"
#include "validate/check/check.hpp"
#include "validate/run/prediction.hpp"

// The report of each of the library's answers. Those that take warnings to change may add to them.

namespace collsim::report {

/// Of `Experiment::as_written(...).predict(...)`.
Report report_of(const Experiment& experiment, const Prediction& prediction);
/// Of `explain`.
Report report_of(const Explanation& explanation);
Report report_of(const StepExplanation& explanation);
/// Of `tune`. The text is a shell script: all but its `export` and `unset` lines are comments.
Report report_of(const Tuning& tuning, const TuneFiles& files, const Warnings& warnings);
/// Of `inspect_topology`.
Report report_of(const ShownTopology& inspection);
/// Of `check::check_logs`. The text of a fleet has each run only with `detail`.
Report report_of(const check::Findings& findings, Launcher launcher, bool detail);
/// Of `check::plan_acceptance`. The text is a shell script.
Report report_of(const check::Acceptance& plan, Launcher launcher);
/// Of `calibrate::calibrate_files`.
Report report_of(const calibrate::FittedProfile& fit, Warnings& warnings);
/// Of `run::predict_cases`.
Report report_of(const logs::Measurements& measurements, const std::vector<std::optional<Time>>& predictions);
/// Its name and settings, on one line.
std::string describe_case(const logs::MeasuredCase& measured);

/// All that the report needs of a point, as JSON on one line, to be kept in a file or sent to another
/// process.
std::string point_record(const PointResult& point);
std::optional<std::string> error_in(const std::string& record);
/// A line about a point that has ended, for someone who waits for the others.
std::string describe_point(const SweepPoint& point, const std::string& record);
/// Those of the results of `run_sweep`.
std::vector<std::string> records_of(const std::vector<PointResult>& results);
/// `records` has one for each of the sweep's points.
Report report_of(const Sweep& sweep, const std::vector<std::string>& records, Warnings& warnings);
/// Throws InputError if nothing but the baseline could run. The report says why.
void require_a_point(const std::vector<std::string>& records);

}  // namespace collsim::report
