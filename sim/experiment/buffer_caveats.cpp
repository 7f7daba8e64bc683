#include "sim/experiment/buffer_caveats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace collsim::inline experiment {
namespace {

void warn_of_idle_variables(const Job& job, const Settings& settings, Warnings& warnings) {
  const auto needs = [&](const char* variable, bool is_met, std::string_view what) {
    if (!is_met && settings.given.contains(variable))
      warnings.add(settings.where(variable), fmt::format("has no effect unless {}", what));
  };
  needs("NCCL_GRAPH_REGISTER", job.graph, "job.graph is true");
  needs("NCCL_LOCAL_REGISTER", job.buffers != BufferKind::plain, "job.buffers is registered or symmetric");
  for (const char* variable : {"NCCL_WIN_ENABLE", "NCCL_SYM_CTAS"})
    needs(variable, job.buffers == BufferKind::symmetric, "job.buffers is symmetric");
}

void warn_of_replaced_choices(const Plan& plan, Warnings& warnings) {
  constexpr std::string_view words = "does not apply where a symmetric kernel runs";
  for (const char* variable : {"NCCL_ALGO", "NCCL_PROTO", "NCCL_MIN_NCHANNELS", "NCCL_MAX_NCHANNELS"}) {
    if (plan.settings().given.contains(variable))
      warnings.add(plan.settings().where(variable), std::string(words));
  }
  if (plan.tuner() == Chooser::table) warnings.add(fmt::format("nccl.tuner {}", words));
}

}  // namespace

void add_buffer_caveats(const System& system, const std::vector<CallResult>& results, Warnings& warnings) {
  const Job& job = system.job();
  const Plan& plan = system.plan();
  warn_of_idle_variables(job, plan.settings(), warnings);
  if (job.graph && system.scenario().workload)
    warnings.add(
        "job.graph only registers the buffers in a workload, whose host takes the time that it states or a "
        "trace shows");
  if (job.buffers == BufferKind::plain) return;

  // The call that speaks for each collective is one that gains, or else the last.
  std::map<Collective, const CallResult*> telling;
  for (const CallResult& result : results) {
    const CallResult*& kept = telling[result.call.collective];
    if (kept == nullptr || !kept->choice.uses_callers_buffers()) kept = &result;
    if (is_symmetric(result.choice.algorithm)) warn_of_replaced_choices(plan, warnings);
  }
  for (const auto& [collective, result] : telling) {
    const Choice& choice = result->choice;
    if (job.buffers == BufferKind::symmetric && !is_symmetric(choice.algorithm)) {
      warnings.add(fmt::format("job.buffers: no symmetric kernel runs {}, as {}", name(collective),
                               plan.why_not_symmetric(result->call)
                                   .value_or("this release prefers its usual LL for small calls here")));
    }
    if (choice.uses_callers_buffers()) continue;
    if (const auto why = plan.why_not_registered(result->call, choice.algorithm, choice.protocol))
      warnings.add(
          fmt::format("job.buffers: registration has no effect on {}, as {}", name(collective), *why));
  }
}

}  // namespace collsim::inline experiment
