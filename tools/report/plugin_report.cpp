#include "tools/report/plugin_report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "model/nccl/plugin.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

std::string describe_tuner(const Plan& plan) {
  const std::string tuner = printable(plan.tuner_name());
  switch (plan.tuner()) {
    case Chooser::table: return fmt::format("# tuner: the table {} picks\n", tuner);
    case Chooser::vendor_tuner: return fmt::format("# tuner: that of {} picks, where it has a rule\n", tuner);
    case Chooser::closed_tuner:
      return fmt::format("# tuner: {} has a closed one, taken to pick the fastest\n", tuner);
    default: return "";
  }
}

}  // namespace

std::string describe_plugins(const Plan& plan) {
  const Settings& settings = plan.settings();
  if (!settings.plugin) return describe_tuner(plan);
  std::string values;
  for (const auto& [variable, value] : settings.defaults) values += fmt::format(" {}={}", variable, value);
  return fmt::format("# plugin: {}{}{}\n{}", settings.plugin->name, values.empty() ? "" : ", with", values,
                     describe_tuner(plan));
}

Json plugin_to_json(const Plan& plan) {
  const Settings& settings = plan.settings();
  if (!settings.plugin) return {};
  return {{"name", settings.plugin->name}, {"env", settings.defaults}};
}

}  // namespace collsim::report
