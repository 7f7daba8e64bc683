#include "tools/report/answers.hpp"

#include "tools/report/calibrate_report.hpp"
#include "tools/report/check_report.hpp"
#include "tools/report/explain_report.hpp"
#include "tools/report/run_report.hpp"
#include "tools/report/startup_report.hpp"
#include "tools/report/step_report.hpp"
#include "tools/report/sweep_report.hpp"
#include "tools/report/topology_report.hpp"
#include "tools/report/tune_report.hpp"

namespace collsim::report {

Report report_of(const Experiment& experiment, const Prediction& prediction) {
  if (prediction.startup) return report_startup(experiment.system(), *prediction.startup);
  if (prediction.step) return report_step(experiment.system(), *prediction.step);
  return report_run(experiment.system(), prediction.results);
}

Report report_of(const Explanation& explanation) {
  return report_explanation(explanation.experiment.system(), explanation);
}

Report report_of(const Tuning& tuning, const TuneFiles& files, const Warnings& warnings) {
  return report_tune(tuning.experiment.system(), tuning, files, warnings);
}

Report report_of(const Inspection& inspection) { return report_topology(inspection); }

Report report_of(const std::vector<check::CheckedRun>& runs) { return report_check(runs); }

Report report_of(const calibrate::FittedProfile& fit, Warnings& warnings) {
  add_fit_caveats(fit.dataset, fit.calibration, warnings);
  return report_calibration(fit.dataset, fit.calibration);
}

std::vector<std::string> records_of(const std::vector<PointResult>& results) {
  std::vector<std::string> records(results.size());
  std::ranges::transform(results, records.begin(), point_record);
  return records;
}

Report report_of(const Sweep& sweep, const std::vector<std::string>& records, Warnings& warnings) {
  return report_sweep(sweep.baseline().system(), sweep, records, warnings);
}

void require_a_point(const std::vector<std::string>& records) {
  if (std::all_of(records.begin() + 1, records.end(), error_in))
    throw InputError("no point of the sweep can run");
}

}  // namespace collsim::report
