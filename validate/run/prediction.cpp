#include "validate/run/prediction.hpp"

#include "model/base/parallel.hpp"
#include "model/base/yaml.hpp"
#include "sim/reduce/fastest.hpp"
#include "sim/reduce/run.hpp"

namespace collsim::run {

void check_calibration(const Value& path) {
  CostProfile::builtin().apply_file(load_yaml(path.as_path(), path.where()));
}

std::vector<std::optional<Time>> predict_cases(const std::vector<logs::MeasuredCase>& cases,
                                               const Value& calibration, int jobs, Warnings& warnings) {
  std::vector<std::optional<Time>> times(cases.size());
  std::vector<Warnings> of_profile(cases.size());
  parallel_for(cases.size(), jobs, [&](std::size_t i) {
    if (cases[i].scenario.is_null()) return;
    Value document = cases[i].scenario;
    document.put("sizes", {Value::Kind::scalar, {}, std::to_string(cases[i].size.count())});
    if (!calibration.is_null()) document.put("calibration", calibration);
    const Scenario scenario = read_scenario(document, of_profile[i]);
    Warnings of_settings;  // A validation tries odd settings on purpose.
    const System system(scenario, fastest_on, of_settings);
    times[i] = run_calls(system, scenario.calls, {}).front().timing.value().time;
  });
  for (const Warnings& found : of_profile) warnings.add(found);
  return times;
}

}  // namespace collsim::run
