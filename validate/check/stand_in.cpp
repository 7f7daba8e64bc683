#include "validate/check/stand_in.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "model/base/parallel.hpp"
#include "validate/check/range.hpp"

namespace collsim::check {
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
    // Ranks far from a fault end the last call early, which a few calls make up for.
    const int calls = has_root(collective) ? 4 : layout.ranks_per_machine() > cheap_ranks ? 1 : 3;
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

/// The part of a change that NCCL would plan otherwise for, and that does not name the stand-in's nodes.
KeyChanges seen_by_nccl(KeyChanges change) {
  std::erase_if(change, [](const auto& entry) {
    const std::string& key = entry.first;
    return key == "faults" || key.starts_with("job.") || key.starts_with("topology.fabric");
  });
  return change;
}

}  // namespace

KeyChanges economies(const System& system, const Call& call) {
  constexpr int quick_ranks = 64;
  constexpr int most_domains = 4;
  KeyChanges change;
  const Choice choice = system.plan().choose(call);
  // Rings and all-to-all are extrapolated from a few nodes already.
  if (system.layout().ranks() <= quick_ranks || call.size < large_size ||
      (choice.algorithm != Algorithm::tree && choice.algorithm != Algorithm::nvls_tree))
    return change;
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
    : real_(healthy), points_(points), progress_(options.progress) {
  Warnings unwanted;
  healthy_ = std::make_unique<PlannedScenario>(
      changed(healthy.document, shrinking(healthy.system, points.front().call.collective)), unwanted);
  probes_ = pick_probes(points, system().layout().ranks());
  times_.resize(probes_.size());
  parallel_for(probes_.size(), options.jobs,
               [&](std::size_t i) { times_[i] = estimate(system(), real_.system.plan(), i); });
}

bool StandIn::is_smaller() const { return system().layout().ranks() < real_.system.layout().ranks(); }

Time StandIn::estimate(const System& small, const Plan& real, std::size_t probe) const {
  Call call = points_[probes_[probe]].call;
  const auto time_of = [&](const Choice& choice) {
    return run_call(small, call, choice, {.progress = progress_}).timing.value().time;
  };
  if (!is_smaller()) return time_of(small.plan().choose(call));

  // A tree takes much the same time on any number of ranks. The others take a step for each, on its part.
  const Choice wanted = real.choose(call);
  const int ranks = real.layout().ranks();
  const int fewer = small.layout().ranks();
  const bool by_parts =
      has_blocks(call.collective) || (wanted.algorithm == Algorithm::ring && !has_root(call.collective));
  if (by_parts) call.size = round_up(ceil_div(call.size, ranks), element_size(call.type)) * fewer;
  call.root %= fewer;
  const bool possible = std::ranges::any_of(small.plan().candidates(call), [&](const Candidate& candidate) {
    return candidate.algorithm == wanted.algorithm && candidate.protocol == wanted.protocol;
  });
  const Time time = time_of(possible ? small.plan().choose(call, wanted.algorithm, wanted.protocol)
                                     : small.plan().choose(call));
  return by_parts ? time.scaled((ranks - 1.0) / (fewer - 1.0)) : time;
}

std::vector<Time> StandIn::times_with(const KeyChanges& change, std::size_t count) const {
  try {
    Warnings unwanted;
    const PlannedScenario faulty(changed(healthy_->document, change), unwanted);
    std::optional<PlannedScenario> replanned;
    if (const KeyChanges seen = seen_by_nccl(change); is_smaller() && !seen.empty())
      replanned.emplace(changed(real_.document, seen), unwanted);
    const Plan& real = (replanned ? *replanned : real_).system.plan();
    std::vector<Time> times;
    for (std::size_t i = 0; i < count; ++i)
      times.push_back(
          points_[probes_[i]].predicted.scaled(ratio(estimate(faulty.system, real, i), times_[i])));
    return times;
  } catch (const InputError&) {
    return {};  // As with NVLS off under NCCL_ALGO=NVLS. The job did run, so this is not what it had.
  }
}

}  // namespace collsim::check
