// What a SearchSpace forbids, and what it has to say of what it allows.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/study/knobs.hpp"

namespace collsim::inline study {

std::optional<std::string> SearchSpace::objection(const Experiment& trial,
                                                  const Environment& environment) const {
  const Plan plan = trial.plan().judged_by(nullptr);
  for (const Knob& knob : knobs_) {
    for (const std::string& variable : knob.variables) {
      const auto given = environment.find(variable);
      if (!knob.in_force || given == environment.end() || std::ranges::count(written_, *given) > 0) continue;
      const bool is_misread = plan.settings().given.contains(variable) &&
                              trial.warnings().about(plan.settings().where(variable)) != nullptr;
      if (is_misread || given->second != std::to_string(knob.in_force(plan)))
        return fmt::format("NCCL would not use {} as it is given", variable);
    }
  }
  return hazard(trial, environment);
}

std::optional<std::string> SearchSpace::hazard(const Experiment& trial,
                                               const Environment& environment) const {
  const Plan plan = trial.plan().judged_by(nullptr);
  for (const auto& entry : written_) {
    if (is_required(entry.first) && !environment.contains(entry.first))
      return fmt::format("it lacks {}, which {} needs", entry.first, plugin_->name);
  }

  const auto list = environment.find("NCCL_PROTO");
  const PluginVariable* vendors_list = vendors("NCCL_PROTO");
  const bool is_own_list =
      list != environment.end() && (vendors_list == nullptr || list->second != vendors_list->value);
  for (const Collective collective : collectives_with_a_choice) {
    // No switch multiplies, so this call needs an algorithm that runs everything.
    const std::vector<Candidate> candidates =
        plan.candidates({collective, 1_MiB, DataType::int8, ReduceOp::prod});
    if (candidates.empty()) return fmt::format("some calls of {} would fail", name(collective));
    const bool is_forced =
        is_own_list && plan.settings().protocols[static_cast<std::size_t>(collective)].listed;
    for (const Candidate& candidate : candidates) {
      if (network_ && plugin_ && !plugin_->carries(candidate.protocol))
        return fmt::format("it allows protocols that {} cannot carry", plugin_->name);
      if (candidate.protocol == Protocol::ll128 && is_forced && !ll128_is_safe_)
        return "it forces LL128 on paths where that can corrupt data";
    }
  }
  return std::nullopt;
}

std::vector<std::string> SearchSpace::notes(const Environment& environment) const {
  std::vector<std::string> notes;
  std::vector<std::string_view> required;
  for (const auto& entry : environment) {
    if (is_required(entry.first)) required.emplace_back(entry.first);
  }
  if (!required.empty()) {
    const bool checked =
        std::ranges::count(plugin_->variables, PluginVariable::Role::enforced, &PluginVariable::role) > 0;
    notes.push_back(fmt::format("{} needs {}, whatever their speed{}.", plugin_->name,
                                fmt::join(required, ", "),
                                checked ? "; its checker stops a job that departs from its profile" : ""));
  }
  if (!lists_per_collective_ && environment.contains("NCCL_ALGO")) {
    notes.emplace_back(
        "Before NCCL 2.24, NCCL_ALGO applies to every collective. Those that lack the algorithm run on "
        "Ring.");
  }
  const auto protocols = environment.find("NCCL_PROTO");
  if (protocols == environment.end() || vendors("NCCL_PROTO") != nullptr) return notes;
  if (!lists_per_collective_) notes.emplace_back("Before NCCL 2.24, NCCL_PROTO applies to every collective.");
  if (protocols->second.find("LL128") != std::string::npos) {
    notes.emplace_back(
        "NCCL trusts LL128 on these paths. Naming it turns that check off, so do not reuse this on other "
        "hardware.");
  }
  return notes;
}

}  // namespace collsim::inline study
