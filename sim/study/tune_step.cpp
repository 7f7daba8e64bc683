#include "sim/study/descent.hpp"
#include "sim/study/step_judge.hpp"
#include "sim/study/tune_searches.hpp"

namespace collsim::inline study {

// NCCL's defaults differ between communicators, so each of those that matter has its own search. It starts
// from the best setting so far, and judges by the whole step.
void tune_step(Tuning& tuning, const Experiment& as_written, const TuneOptions& options, Warnings& warnings) {
  Setting& baseline = tuning.baseline;
  tuning.other_calls = OtherCalls::none;
  baseline.step = as_written.predict_step(options, warnings);
  if (const Time fixed = baseline.step->workload->time_not_simulated();
      fixed > baseline.step->mean.communication / 2) {
    throw InputError(
        "the trace tells too little of most of the step's calls to simulate them, so no setting can be "
        "judged; record with record_shapes=True, and give one rank of each of a pipeline's stages");
  }
  StepJudge judge(as_written.scenario(), *baseline.step, baseline.environment, tuning.limits, options);
  const Appraisal written = judge.examine(baseline.environment);
  baseline.busy_threads = written.footprint.cores;
  Appraisal best = written;
  for (const CommunicatorShape& shape : judge.leading_shapes()) {
    const SearchSpace space(shape.scenario, best.environment, tuning.limits.channels, /*by_table=*/false);
    const auto appraise = [&](const std::vector<Environment>& environments) {
      return judge.judge(environments, shape, space);
    };
    std::vector<Appraisal> finalists =
        descend(space, appraise, {space.as_written(), space.defaults()}, approves_all).finalists;
    for (Appraisal& finalist : finalists) {
      if (finalist.score) judge.rescore(finalist);
    }
    best = finalists[cheapest_of_the_best(finalists).value_or(0)];
    list_searched(space, tuning.searched);
  }
  if (!best.can_score()) refuse_limits(best, tuning.limits);
  tuning.tried = judge.tried();
  if (!judge.shapes().empty()) tuning.notes = judge.shapes().front().space.notes(best.environment);
  if (!written.can_score()) note_exclusion(written, tuning.limits, tuning.notes);
  tuning.best = {best.environment, {}, best.footprint.cores, baseline.step};
  if (best.environment != baseline.environment)
    tuning.best.step = plan_best(tuning, as_written, warnings).predict_step(options, warnings);
}

}  // namespace collsim::inline study
