#include "sim/study/explain/rivals.hpp"

#include <algorithm>
#include <span>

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
  // No setting of NCCL_ALGO takes a call from a symmetric kernel.
  const std::optional<Candidate> symmetric = plan.symmetric_kernel(call);
  for (const Candidate& candidate : symmetric ? std::vector{*symmetric} : plan.candidates(call)) {
    Rival& rival = contest.rivals.emplace_back(
        Rival{candidate, plan.choose(call, candidate.algorithm, candidate.protocol).channels});
    if (contest.rivals.size() == 1) {
      rival.time = contest.pick.time();
      rival.seed = contest.pick.seed;
    } else if (only_simple && candidate.protocol != Protocol::simple) {
      rival.why_not = "TCPX runs only Simple";
    }
  }
}

void time_rival(const Experiment& experiment, const Call& call, Rival& rival,
                const SimulationOptions& options) {
  try {
    const CallResult result = as_rival(experiment, call, rival.candidate, options, run_call);
    rival.time = result.time();
    rival.seed = result.seed;
  } catch (const CannotRun& error) {
    rival.why_not = error.what();
  }
}

std::optional<int> seed_of(const Candidate& candidate, std::span<const Rival> timed) {
  const auto same = std::ranges::find_if(timed, [&](const Rival& rival) {
    return rival.candidate.algorithm == candidate.algorithm && rival.candidate.protocol == candidate.protocol;
  });
  return same != timed.end() ? same->seed : std::nullopt;
}

/// Screens the rivals, and times in full those that could still be the winner.
void time_hopefuls(const Experiment& experiment, Contest& contest, const Contest& focus,
                   const SimulationOptions& options) {
  const Call& call = contest.pick.call;
  std::vector<std::pair<ScreenedTime, Rival*>> hopefuls;
  for (Rival& rival : contest.rivals) {
    const bool has_hope = rival.candidate.estimate < contest.rivals[0].candidate.estimate.scaled(hopeless);
    if (rival.time || !rival.why_not.empty() || !has_hope) continue;
    // The flows of a smaller call are among those of a larger one.
    const std::optional<int> seed =
        call.size < focus.pick.call.size ? seed_of(rival.candidate, focus.rivals) : std::nullopt;
    const auto screen = [&](const auto&... arguments) { return screen_call(arguments..., seed); };
    try {
      hopefuls.emplace_back(as_rival(experiment, call, rival.candidate, options, screen), &rival);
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

void run_rivals(const Experiment& experiment, std::vector<Contest>& contests, std::size_t focus,
                bool all_sizes, const RunOptions& options) {
  for (Contest& contest : contests) list_rivals(experiment.system(), contest);
  std::vector<Rival>& rivals = contests[focus].rivals;
  share_work(rivals.size(), options, [&](std::size_t i) {
    if (!rivals[i].time && rivals[i].why_not.empty())
      time_rival(experiment, contests[focus].pick.call, rivals[i], options);
  });
  if (!all_sizes) return;
  share_work(contests.size(), options, [&](std::size_t from_last) {
    const std::size_t size = contests.size() - 1 - from_last;
    if (size != focus) time_hopefuls(experiment, contests[size], contests[focus], options);
  });
}

}  // namespace collsim::inline study
