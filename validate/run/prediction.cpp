#include "validate/run/prediction.hpp"

#include "model/base/parallel.hpp"
#include "model/base/yaml.hpp"
#include "sim/experiment/experiment.hpp"

namespace collsim::run {

void check_calibration(const Value& path) {
  CostProfile::builtin().apply_file(load_yaml(path.as_path(), path.where()));
}

std::vector<std::optional<Time>> predict_cases(const std::vector<logs::MeasuredCase>& cases,
                                               const Value& calibration, int jobs, Warnings& warnings) {
  std::vector<std::optional<Time>> times(cases.size());
  std::vector<Warnings> of_profile(cases.size());
  Progress shared;
  parallel_for(cases.size(), jobs, [&](std::size_t i) {
    if (cases[i].scenario.is_null()) return;
    Value document = edited(cases[i].scenario, {{"sizes", cases[i].size}});
    if (!calibration.is_null()) document.put("calibration", calibration);
    Warnings of_settings;  // A validation tries odd settings on purpose.
    const Experiment experiment(document, read_scenario(document, of_profile[i]), of_settings);
    times[i] = experiment.predict_call(experiment.scenario().calls.front(), {.progress = &shared})
                   .timing.value()
                   .time;
  });
  for (const Warnings& found : of_profile) warnings.add(found);
  return times;
}

}  // namespace collsim::run
