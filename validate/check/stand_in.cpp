#include "validate/check/stand_in.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "sim/parallel.hpp"
#include "validate/check/range.hpp"

namespace collsim {
namespace {

/// Past so many ranks, fewer sizes are tried.
constexpr int cheap_ranks = 16;

/// Leaves a job its first so many machines.
void keep_machines(const System& system, int machines, KeyChanges& change) {
  if (system.layout().machines <= machines) return;
  std::vector<int> nodes(static_cast<std::size_t>(machines) * system.cluster().nodes_per_machine);
  std::iota(nodes.begin(), nodes.end(), 0);
  if (!system.job().nodes.empty())
    std::copy_n(system.job().nodes.begin(), std::min(nodes.size(), system.job().nodes.size()), nodes.begin());
  change.emplace_back("job.nodes", std::to_string(nodes.size()));
  change.emplace_back("job.placement", fmt::format("[{}]", fmt::join(nodes, ",")));
}

KeyChanges shrinking(const System& system, Collective collective) {
  constexpr int most_ranks = 32;
  const Layout& layout = system.layout();
  KeyChanges change;
  if (layout.ranks() > cheap_ranks / 2) {
    const int calls = has_root(collective) ? 4 : layout.ranks() > cheap_ranks ? 1 : 2;
    change.emplace_back("job.iterations", std::to_string(std::min(system.job().iterations, calls)));
  }
  // NCCL treats two nodes unlike any more. Whole NVLink domains are too large to keep four of.
  const int fewest = system.cluster().nodes_per_machine > 1 ? 2 : 4;
  keep_machines(system, std::max(fewest, most_ranks / layout.ranks_per_machine()), change);
  return change;
}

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

/// The call that is as far from latency on fewer ranks. Except in a tree, that keeps each rank's part.
Call scaled_call(const CheckedPoint& point, int ranks, int fewer) {
  Call call = point.call;
  if (fewer == ranks) return call;
  call.root %= fewer;
  if (has_blocks(call.collective) || (point.algorithm == Algorithm::ring && !has_root(call.collective)))
    call.size = round_up(ceil_div(call.size, ranks), element_size(call.type)) * fewer;
  return call;
}

}  // namespace

KeyChanges economies(const System& system, const Call& call) {
  constexpr int quick_ranks = 64;
  constexpr int most_domains = 4;
  KeyChanges change;
  const Choice choice = system.plan().choose(call);
  // Rings and all-to-all are extrapolated from a few nodes already.
  if (system.layout().ranks() <= quick_ranks ||
      (choice.algorithm != Algorithm::tree && choice.algorithm != Algorithm::nvls_tree))
    return change;
  if (call.size < large_size) return change;
  change.emplace_back("job.iterations", "1");
  // A tree of NVLink domains is too low to fold and too wide to simulate. Its rate does not depend on its
  // height.
  if (system.cluster().nodes_per_machine > 1 && system.layout().machines > most_domains) {
    keep_machines(system, most_domains, change);
    change.emplace_back("nccl.env.NCCL_ALGO", name(choice.algorithm));
    change.emplace_back("nccl.env.NCCL_PROTO", name(choice.protocol));
  }
  return change;
}

StandIn::StandIn(const PlannedScenario& healthy, const std::vector<CheckedPoint>& points,
                 const RunOptions& options)
    : points_(points), progress_(options.progress) {
  Warnings unwanted;
  healthy_ = std::make_unique<PlannedScenario>(
      changed(healthy.document, shrinking(healthy.system, points.front().call.collective)), unwanted);
  const int ranks = system().layout().ranks();
  probes_ = pick_probes(points, ranks);
  for (const std::size_t probe : probes_)
    calls_.push_back(scaled_call(points[probe], healthy.system.layout().ranks(), ranks));
  times_.resize(calls_.size());
  parallel_for(calls_.size(), options.jobs,
               [&](std::size_t i) { times_[i] = healthy_->time_of(calls_[i], progress_); });
}

std::vector<Time> StandIn::times_with(const KeyChanges& change, std::size_t count) const {
  try {
    Warnings unwanted;
    const PlannedScenario faulty(changed(healthy_->document, change), unwanted);
    std::vector<Time> times;
    for (std::size_t i = 0; i < count; ++i)
      times.push_back(
          points_[probes_[i]].predicted.scaled(ratio(faulty.time_of(calls_[i], progress_), times_[i])));
    return times;
  } catch (const InputError&) {
    return {};  // As with NVLS off under NCCL_ALGO=NVLS. The job did run, so this is not what it had.
  }
}

}  // namespace collsim
