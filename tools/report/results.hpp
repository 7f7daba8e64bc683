#pragma once

#include "sim/reduce/run.hpp"
#include "sim/step/step.hpp"
#include "sim/timing/startup.hpp"
#include "tools/report/report.hpp"

// How every command speaks of a system and of the work on it.

namespace collsim::report {

/// The `results` of any document.
Json results_to_json(const std::vector<CallResult>& results, int ranks);
Json result_to_json(const CallResult& result, int ranks);
Json culprit_to_json(const Culprit& culprit);
/// The draws have a `busbw_GBps` if `call` is given.
Json seeds_to_json(const SeedSpread& seeds, const Call* call = nullptr, int ranks = 0);
Json stats_to_json(const Stats& stats);
/// Lines that say what machine, job and release a result is for.
std::vector<std::string> about_system(const System& system);
/// Those, as comments above a table.
std::string describe_system(const System& system);

Report report_startup(const System& system, const StartupTimes& times);
Json startup_to_json(const StartupTimes& times);
Report report_step(const System& system, const TrainingStepTimes& step);
/// Without the timeline.
Json step_to_json(const TrainingStepTimes& step);

/// In GB/s, and zero for a call of no bytes.
double algbw(const Call& call, Time time);
double busbw(const Call& call, Time time, int ranks);

/// "Ring/Simple".
template <class Chosen>
std::string pair_of(const Chosen& chosen) {
  return std::string(name(chosen.algorithm)).append("/").append(name(chosen.protocol));
}
/// "Ring/Simple/16".
std::string describe_choice(std::string_view algorithm, std::string_view protocol, int channels);
std::string describe_choice(const Choice& choice);
/// A bottleneck, after the kind that it was before if that is another: "channel -> nic (node0/net0 in)".
std::string describe_move(std::string_view from, std::string_view to, std::string_view part);
/// "nic (node0/net0 in)".
std::string describe_bottleneck(const CallResult& result);

}  // namespace collsim::report
