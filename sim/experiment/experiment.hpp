#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/scenario/faults.hpp"
#include "sim/experiment/edit.hpp"
#include "sim/reduce/forecast.hpp"
#include "sim/step/step.hpp"
#include "sim/timing/record/record.hpp"
#include "sim/timing/startup.hpp"

namespace collsim::inline experiment {

/// NCCL's variables, by name.
using Environment = std::map<std::string, std::string, std::less<>>;

/// The answer to a scenario's question: its calls, or in their place its workload's step or its start-up.
struct Prediction {
  std::vector<CallResult> results;
  std::optional<TrainingStepTimes> step;
  std::optional<StartupTimes> startup;
};

struct TracedCall {
  CallResult result;
  CallRecord record;
};

/// A scenario, read and planned as NCCL would plan it. It never changes, so copies cost nothing and threads
/// may share it. Whatever takes options throws Cancelled soon after `options.progress->cancel()`.
class Experiment {
 public:
  /// Throws InputError for a document that is wrong, or a job that NCCL could not start.
  Experiment(const Value& document, Warnings& warnings, Scope scope = Scope::whole_job);
  /// The same for a document that has been read already.
  Experiment(Value document, Scenario scenario, Warnings& warnings);
  /// The same for one that a user asks about. It also warns of a `sweep` key and of sizes too large for a
  /// GPU.
  static Experiment as_written(const Value& document, Warnings& warnings, Scope scope = Scope::whole_job);

  // Each of these three asks "what if?", and throws CannotRun if the job cannot be changed so.

  /// Reads the document again, with edits.
  Experiment with(const Edits& edits) const;
  /// With these variables in place of the scenario's, and a table in place of its tuner if one is given. No
  /// hardware is built and no file is read, so a search can make hundreds. The result has no document.
  Experiment(Scenario scenario, const Environment& variables,
             std::shared_ptr<const TunerRules> table = nullptr);
  /// With only some of its faults. The result has no document.
  Experiment with_faults(const std::function<bool(const Fault&)>& keep) const;

  const Value& document() const { return planned_->document; }
  const Scenario& scenario() const { return planned_->scenario; }
  const System& system() const { return planned_->system; }
  const Plan& plan() const { return system().plan(); }
  /// All that had been warned of when it was planned.
  const Warnings& warnings() const { return planned_->warnings; }
  /// The modelled variables that it sets.
  Environment variables() const;
  /// Its first collective at `size`, or at its largest size if that is null.
  Call call_at(const Value& size) const;

  /// The work of `predict`.
  Forecast forecast(bool exact) const;
  /// All that is shown to a user: the times, their ranges, bottlenecks and culprits, and the caveats.
  Prediction predict(const RunOptions& options, Warnings& warnings) const;
  /// One call, with what happens in it.
  TracedCall trace(const Call& call, const RunOptions& options) const;

  // Parts of that, for less work.

  /// With no range, bottleneck, culprit or caveat.
  CallResult predict_call(const Call& call, const SimulationOptions& options) const;
  /// With no culprit.
  TrainingStepTimes predict_step(const RunOptions& options, Warnings& warnings) const;
  StartupTimes predict_startup(const RunOptions& options, Warnings& warnings) const;

 private:
  /// The system refers to the scenario, so this stays put.
  struct Planned {
    Planned(Value written, Scenario read, Warnings& found);

    Value document;
    Scenario scenario;
    System system;
    Warnings warnings;
  };

  std::shared_ptr<const Planned> planned_;
};

/// The first call of the largest size of each collective.
std::vector<Call> largest_calls(const std::vector<Call>& calls);

}  // namespace collsim::inline experiment
