#include "validate/check/stand_in.hpp"

#include <algorithm>
#include <numeric>

#include "model/base/parallel.hpp"

namespace collsim::check {
namespace {

/// Past so many ranks, fewer sizes are tried.
constexpr int cheap_ranks = 16;

/// How often a diagnosis times the probes, in runs of the healthy job. A faulty one takes longer.
constexpr double usual_changes = 30;

/// The largest point, and others at growing distances below it. The smallest sizes all say much the same, and
/// so do the largest.
std::vector<std::size_t> pick_probes(const std::vector<CheckedPoint>& points, int ranks) {
  std::vector<std::size_t> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return points[i].call.size; });
  const Bytes largest = points[order.front()].call.size;
  const double least_step = points.size() <= 8        ? 1
                            : ranks > 2 * cheap_ranks ? 8
                            : ranks > cheap_ranks     ? 4
                                                      : 2;
  std::vector<std::size_t> probes{order.front()};
  for (const std::size_t i : order) {
    const Bytes size = points[i].call.size;
    const bool plateau = size >= 256_MiB && ranks > cheap_ranks / 2 && points.size() > 8;
    const double step = size < 64_KiB && largest > 1_MiB ? 32 : std::max(least_step, plateau ? 4.0 : 1.0);
    // nccl-tests rounds sizes, so a step may fall a little short.
    if (ratio(points[probes.back()].call.size, size) > std::max(1.0, 0.9 * step)) probes.push_back(i);
  }
  return probes;
}

/// The part of a change that NCCL would plan otherwise for, and that does not name the stand-in's nodes.
Edits seen_by_nccl(Edits change) {
  std::erase_if(change, [](const Edit& edit) {
    const std::string& key = edit.key;
    return key == "faults" || key.starts_with("job.") || key.starts_with("topology.fabric");
  });
  return change;
}

}  // namespace

Edits edits_for(const SmallerJob& job) {
  Edits edits;
  if (job.iterations) edits.emplace_back("job.iterations", *job.iterations);
  if (!job.nodes.empty()) {
    edits.emplace_back("job.nodes", static_cast<int>(job.nodes.size()));
    edits.emplace_back("job.placement", Literal::list(job.nodes));
  }
  if (job.forced) {
    edits.push_back(set_variable("NCCL_ALGO", name(job.forced->first)));
    edits.push_back(set_variable("NCCL_PROTO", name(job.forced->second)));
  }
  return edits;
}

StandIn::StandIn(const Experiment& healthy, const std::vector<CheckedPoint>& points,
                 const RunOptions& options)
    : real_(healthy),
      points_(points),
      progress_(options.progress),
      healthy_(
          healthy.with(edits_for(smaller_job_for_faults(healthy.system(), points.front().call.collective)))) {
  probes_ = pick_probes(points, system().layout().ranks());
  if (options.announce) {
    std::vector<Call> calls;
    calls.reserve(probes_.size());
    for (std::size_t i = 0; i < probes_.size(); ++i) calls.push_back(probe(i).call);
    options.announce(forecast_calls(system(), calls, /*exact=*/false).times(usual_changes), "slow runs");
  }
  times_.resize(probes_.size());
  parallel_for(probes_.size(), options.jobs,
               [&](std::size_t i) { times_[i] = estimate(system(), real_.plan(), probe(i).call); });
}

bool StandIn::is_smaller() const { return system().layout().ranks() < real_.system().layout().ranks(); }

Time StandIn::estimate(const System& small, const Plan& real, Call call) const {
  const SimulationOptions options{.progress = progress_};
  const auto time_of = [&](const Choice& choice) { return run_call(small, call, choice, options).time(); };
  if (!is_smaller()) return time_of(small.plan().choose(call, options.stop()));

  // A tree takes much the same time on any number of ranks. The others take a step for each, on its part.
  const Choice wanted = real.choose(call, options.stop());
  const int ranks = real.layout().ranks();
  const int fewer = small.layout().ranks();
  const bool by_parts =
      has_blocks(call.collective) || (wanted.algorithm == Algorithm::ring && !has_root(call.collective));
  if (by_parts) call.size = round_up(ceil_div(call.size, ranks), element_size(call.type)) * fewer;
  call.root %= fewer;
  const bool possible =
      std::ranges::any_of(small.plan().candidates(call, options.stop()), [&](const Candidate& candidate) {
        return candidate.algorithm == wanted.algorithm && candidate.protocol == wanted.protocol;
      });
  const Time time = time_of(possible ? small.plan().choose(call, wanted.algorithm, wanted.protocol)
                                     : small.plan().choose(call, options.stop()));
  return by_parts ? time.scaled((ranks - 1.0) / (fewer - 1.0)) : time;
}

std::vector<Time> StandIn::times_with(const Edits& change, std::size_t count) const {
  try {
    const Experiment faulty = with_failures(healthy_, change);
    const Edits seen = seen_by_nccl(change);
    const Experiment real = is_smaller() && !seen.empty() ? real_.with(seen) : real_;
    std::vector<Time> times;
    for (std::size_t i = 0; i < count; ++i)
      times.push_back(
          probe(i).predicted.scaled(ratio(estimate(faulty.system(), real.plan(), probe(i).call), times_[i])));
    return times;
  } catch (const CannotRun&) {
    return {};  // As with NVLS off under NCCL_ALGO=NVLS. The job did run, so this is not what it had.
  }
}

}  // namespace collsim::check
