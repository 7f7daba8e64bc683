#include "sim/study/appraisal.hpp"

#include <cmath>
#include <tuple>

namespace collsim::inline study {
namespace {

/// How much faster many threads on a channel must be to be worth their risk.
constexpr double clear_win = 1.25;

int most_channels(const Plan& plan, const std::vector<Call>& calls) {
  int most = 0;
  for (const Call& call : largest_calls(calls)) {
    if (is_point_to_point(call.collective) && !call.moe) most = std::max(most, plan.choose(call).channels);
    for (const Candidate& candidate : plan.by_estimate(call)) {
      const bool nvls = candidate.algorithm == Algorithm::nvls || candidate.algorithm == Algorithm::nvls_tree;
      most = std::max(most, nvls ? plan.nvls_channels() : plan.channels());
    }
  }
  return most;
}

int usual_threads(const SearchSpace& space) {
  const auto knob = std::ranges::find(space.knobs(), Knob::Kind::threads, &Knob::kind);
  return knob == space.knobs().end() ? 1 : std::max(1, static_cast<int>(knob->options[knob->start].amount));
}

}  // namespace

int cores_of_node(const Cluster& cluster) {
  int cores = 0;
  for (const DeviceId cpu : cluster.machine.all<Cpu>()) cores += cluster.machine.devices[cpu].as<Cpu>().cores;
  return cores / cluster.nodes_per_machine;
}

void Appraisal::weigh(const Experiment& trial, const SearchSpace& space, const TuneLimits& limits,
                      const std::stop_token& stop) {
  const Plan& plan = trial.plan();
  const Scenario& scenario = trial.scenario();
  const SocketPlan sockets = plan.sockets().value_or(SocketPlan());
  footprint = {std::max({footprint.threads_per_channel, sockets.threads, usual_threads(space)}),
               SearchSpace::changes(environment),
               std::max(footprint.cores, busy_threads(plan, scenario.cluster, scenario.calls, stop)),
               std::max(footprint.channels, most_channels(plan, scenario.calls)),
               plan.settings().buffer.value_or(4_MiB).count(),
               std::max(footprint.sockets, sockets.sockets)};
  has_many_threads_per_channel = has_many_threads_per_channel || sockets.has_many_threads_per_channel;
  excess = std::max(0, footprint.cores - limits.cores.value_or(footprint.cores)) +
           std::max(0, footprint.channels - limits.channels);
}

void Appraisal::score_by(std::span<const Time> times) {
  double logarithms = 0;
  for (const Time time : times) logarithms += std::log(std::max(time, Time::from_whole_ps(1)).us());
  score = std::exp(logarithms / static_cast<double>(times.size())) *
          (has_many_threads_per_channel ? clear_win : 1);
}

std::optional<std::size_t> cheapest_of_the_best(std::span<const Appraisal> appraisals, double margin) {
  double best = HUGE_VAL;
  for (const Appraisal& appraisal : appraisals) best = std::min(best, appraisal.score.value_or(best));
  std::optional<std::size_t> pick;
  const auto rank = [&](std::size_t i) { return std::tie(appraisals[i].footprint, appraisals[i].score); };
  for (std::size_t i = 0; i < appraisals.size(); ++i) {
    if (!appraisals[i].score || *appraisals[i].score > best * margin) continue;
    if (!pick || rank(i) < rank(*pick)) pick = i;
  }
  return pick;
}

}  // namespace collsim::inline study
