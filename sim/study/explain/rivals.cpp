#include "sim/study/explain/rivals.hpp"

#include <algorithm>

#include "sim/reduce/screening.hpp"

namespace collsim::inline study {
namespace {

/// At the other sizes, a rival that NCCL rates so many times slower than its pick is not simulated.
constexpr double hopeless = 3;

/// Returns what `timer`, which is called as `run_call` is, gives for an algorithm and protocol that NCCL did
/// not pick.
auto as_rival(const Experiment& experiment, const Call& call, const Candidate& rival,
              const SimulationOptions& options, const auto& timer) {
  const System& system = experiment.system();
  if (system.split() == nullptr)
    return timer(system, call, system.plan().choose(call, rival.algorithm, rival.protocol), options);
  // Each group of a split makes its own choice, so all are left just this one.
  Environment environment = experiment.variables();
  if (!is_what_if(rival.algorithm)) environment["NCCL_ALGO"] = name(rival.algorithm);
  environment["NCCL_PROTO"] = name(rival.protocol);
  const Experiment forced(experiment.scenario(), environment);
  return timer(forced.system(), call, forced.plan().choose(call, options.stop()), options);
}

void list_rivals(const System& system, Contest& contest) {
  const Plan& plan = system.plan();
  const Call& call = contest.pick.call;
  const bool only_simple = plan.network_kind() == NetworkKind::tcpx && system.layout().nodes() > 1;
  for (const Candidate& candidate : plan.candidates(call)) {
    Rival& rival = contest.rivals.emplace_back(
        Rival{candidate, plan.choose(call, candidate.algorithm, candidate.protocol).channels});
    if (contest.rivals.size() == 1) {
      rival.time = contest.pick.time();
    } else if (only_simple && candidate.protocol != Protocol::simple) {
      rival.why_not = "TCPX runs only Simple";
    }
  }
}

void time_rival(const Experiment& experiment, const Call& call, Rival& rival,
                const SimulationOptions& options) {
  try {
    rival.time = as_rival(experiment, call, rival.candidate, options, run_call).time();
  } catch (const CannotRun& error) {
    rival.why_not = error.what();
  }
}

/// Screens the rivals, and times in full those that could still be the winner.
void time_hopefuls(const Experiment& experiment, Contest& contest, const SimulationOptions& options) {
  const Call& call = contest.pick.call;
  std::vector<std::pair<ScreenedTime, Rival*>> hopefuls;
  for (Rival& rival : contest.rivals) {
    const bool has_hope = rival.candidate.estimate < contest.rivals[0].candidate.estimate.scaled(hopeless);
    if (rival.time || !rival.why_not.empty() || !has_hope) continue;
    try {
      hopefuls.emplace_back(as_rival(experiment, call, rival.candidate, options, screen_call), &rival);
    } catch (const CannotRun& error) {
      rival.why_not = error.what();
    }
  }
  std::ranges::stable_sort(hopefuls, {}, [](const auto& hopeful) { return hopeful.first.least(); });
  Time to_beat = contest.pick.time().scaled(1 / least_gain);
  for (const auto& [screened, rival] : hopefuls) {
    if (!screened.is_rough) {
      rival->time = screened.time;
    } else if (screened.least() < to_beat) {
      time_rival(experiment, call, *rival, options);
    }
    to_beat = std::min(to_beat, rival->time.value_or(to_beat));
  }
}

}  // namespace

void run_rivals(const Experiment& experiment, std::vector<Contest>& contests, const Call& focus,
                bool all_sizes, const RunOptions& options) {
  std::vector<std::pair<Contest*, Rival*>> work;  // with no rival, for all the hopefuls
  for (auto contest = contests.rbegin(); contest != contests.rend(); ++contest) {
    list_rivals(experiment.system(), *contest);
    if (contest->pick.call.size != focus.size) {
      if (all_sizes && contest->rivals.size() > 1) work.emplace_back(&*contest, nullptr);
      continue;
    }
    for (Rival& rival : contest->rivals) {
      if (!rival.time && rival.why_not.empty()) work.emplace_back(&*contest, &rival);
    }
  }
  share_work(work.size(), options, [&](std::size_t i) {
    const auto [contest, rival] = work[i];
    if (rival == nullptr) return time_hopefuls(experiment, *contest, options);
    time_rival(experiment, contest->pick.call, *rival, options);
  });
}

}  // namespace collsim::inline study
