#include "sim/study/assigned_work.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/base/unit_text.hpp"
#include "model/hardware/wording.hpp"
#include "model/nccl/expert_layer.hpp"
#include "model/nccl/traffic.hpp"
#include "model/scenario/trace/record.hpp"
#include "sim/study/gain.hpp"

namespace collsim::inline study {
namespace {

template <class Range>
std::string comma_list(const Range& items) {
  return fmt::format("{}", fmt::join(items, ", "));
}

/// Shares are of the whole matrix, so a change anywhere in it shows in rank 0's row or column.
std::string sample_traffic(Call call) {
  call.size = 1_GiB;
  call.type = DataType::int8;
  std::string text;
  for (int peer = 0; peer < call.traffic->ranks(); ++peer) {
    text += fmt::format("{} {} ", call.traffic->message(call, 0, peer).size.count(),
                        call.traffic->message(call, peer, 0).size.count());
  }
  return text;
}

WorkOutline roughly(int count, int size = 1, int stride = 0) {
  return {static_cast<std::size_t>(stride), {1.0 * count, 1.0 * size}};
}

WorkOutline outline_of_calls(const std::vector<Call>& calls) {
  std::vector<std::pair<Collective, Bytes>> sorted;
  sorted.reserve(calls.size());
  for (const Call& call : calls) sorted.emplace_back(call.collective, call.size);
  std::ranges::sort(sorted);
  WorkOutline outline;
  std::string collectives;
  for (const auto& [collective, size] : sorted) {
    collectives += name(collective);
    outline.sizes.push_back(size.real());
  }
  outline.digest = std::hash<std::string>()(collectives);
  return outline;
}

bool all_within(const std::vector<double>& some, const std::vector<double>& others, double tolerance) {
  return std::ranges::equal(
      some, others, [&](double one, double other) { return std::abs(one - other) <= tolerance * other; });
}

}  // namespace

bool WorkOutline::is_near(const WorkOutline& other) const {
  return digest == other.digest && all_within(counts, other.counts, rank_tolerance) &&
         all_within(sizes, other.sizes, rounding_tolerance);
}

AssignedWork::AssignedWork(const Scenario& scenario) : is_workload_(scenario.workload != nullptr) {
  aspects_.push_back({Role::shape, "ranks", std::to_string(scenario.ranks()), "", roughly(scenario.ranks())});
  if (is_workload_) {
    add_workload(*scenario.workload);
    return;
  }
  add_split(scenario.split);
  add_calls("", scenario.calls);
  if (!scenario.startup)
    aspects_.push_back({Role::other, "iterations", std::to_string(scenario.job.iterations)});
}

void AssignedWork::add_calls(const std::string& prefix, const std::vector<Call>& calls) {
  constexpr std::size_t most_listed = 3;
  std::set<std::string_view> collectives;
  std::set<Bytes> sizes;
  for (const Call& call : calls) {
    collectives.insert(name(call.collective));
    sizes.insert(call.size);
  }
  // To three figures, so that nccl-tests' rounding makes no other size.
  std::vector<std::string> texts(sizes.size());
  std::ranges::transform(sizes, texts.begin(), describe_size);
  texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
  aspects_.push_back({Role::other, prefix + "collective", comma_list(collectives)});
  aspects_.push_back({Role::size, prefix + (is_workload_ ? "size" : "sizes"),
                      texts.size() <= most_listed
                          ? comma_list(texts)
                          : fmt::format("{} from {} to {}", texts.size(), texts.front(), texts.back()),
                      comma_list(texts), outline_of_calls(calls)});
  const Call& first = calls.front();
  aspects_.push_back({Role::other, prefix + "dtype (sizes are in bytes)", std::string(name(first.type))});
  if (std::ranges::any_of(calls, reduces, &Call::collective))
    aspects_.push_back({Role::other, prefix + "op", std::string(name(first.op))});
  if (std::ranges::any_of(calls, has_root, &Call::collective))
    aspects_.push_back({Role::other, prefix + "root", std::to_string(first.root)});
  if (const auto moved = std::ranges::find_if(calls, is_moe, &Call::collective); moved != calls.end())
    aspects_.push_back({Role::other, prefix + "moe", to_string(*moved->moe)});
  if (const auto uneven = std::ranges::find(calls, Collective::alltoallv, &Call::collective);
      uneven != calls.end()) {
    const Traffic::Burden& hottest = uneven->traffic->hottest();
    aspects_.push_back({Role::other, prefix + "traffic",
                        fmt::format("{:.3g} times the size at rank {}", hottest.relative, hottest.rank),
                        sample_traffic(*uneven)});
  }
}

void AssignedWork::add_split(const std::vector<std::vector<int>>& split) {
  Aspect& aspect = aspects_.emplace_back(Aspect{Role::shape, "communicators", "1"});
  if (split.empty()) return;
  const std::vector<int>& first = split.front();
  aspect.text = fmt::format("{} of {}", split.size(), count_of(static_cast<int>(first.size()), "rank"));
  if (first.size() > 1) aspect.text += fmt::format(" (0, {}{})", first[1], first.size() > 2 ? ", ..." : "");
  for (const std::vector<int>& ranks : split) aspect.detail += comma_list(ranks) + ';';
  aspect.near = roughly(static_cast<int>(split.size()), static_cast<int>(first.size()),
                        first.size() > 1 ? first[1] : 0);
}

/// Streams, dependencies and which ranks make up a group say how the work is done, so they are left out.
void AssignedWork::add_workload(const Workload& workload) {
  if (workload.recorded) {
    Aspect& trace =
        aspects_.emplace_back(Aspect{Role::other, "trace", workload.recorded->files->ranks.front().file});
    for (const RankRecord& rank : workload.recorded->files->ranks) trace.detail += rank.file + '\n';
    return;
  }
  std::set<int> used;
  for (const WorkloadCall& made : workload.calls) {
    if (!made.is_send) used.insert(made.group);
  }
  used.erase(0);                                          // all ranks
  std::map<std::string_view, std::size_t> communicators;  // A pipeline's stages each have a part of a group.
  for (const int number : used)
    communicators[workload.groups[number].name] += workload.groups[number].members.size();
  for (const int number : used) {
    const Group& group = workload.groups[number];
    if (const auto count = communicators.extract(group.name)) {
      aspects_.push_back({Role::shape, "group " + group.name,
                          fmt::format("{} of {}", count.mapped(), count_of(group.size(), "rank")), "",
                          roughly(static_cast<int>(count.mapped()), group.size())});
    }
  }
  std::map<int, std::set<std::vector<int>>> runs;  // by operation
  std::vector<Time> compute(workload.operations.size());
  for (const Task& task : workload.tasks) {
    runs[task.operation.value()].insert(task.repetition);
    compute[task.operation.value()] = task.compute;
  }
  for (const auto& [index, repetitions] : runs) {
    const Operation& operation = workload.operations[index];
    const std::string prefix = operation.name + " ";
    aspects_.push_back({Role::other, prefix + "runs", std::to_string(repetitions.size())});
    if (!operation.call) {
      aspects_.push_back({Role::compute, prefix + "compute", to_string(compute[index])});
    } else if (const WorkloadCall& made = workload.calls[*operation.call]; made.is_send) {
      aspects_.push_back({Role::size, prefix + "size", describe_size(made.size())});
    } else {
      aspects_.push_back({Role::other, prefix + "group", workload.groups[made.group].name});
      add_calls(prefix, {made.call});
    }
  }
}

std::size_t AssignedWork::digest() const {
  std::size_t sum = 0;  // so that the order of the operations does not count
  for (const Aspect& aspect : aspects_)
    sum += std::hash<std::string>()(fmt::format("{}\n{}\n{}", aspect.name, aspect.text, aspect.detail));
  return sum;
}

WorkOutline AssignedWork::outline() const {
  std::multimap<std::string_view, const Aspect*>
      by_name;  // so that the order of the operations does not count
  for (const Aspect& aspect : aspects_) by_name.emplace(aspect.name, &aspect);
  WorkOutline outline;
  std::string equal;
  for (const auto& [name, aspect] : by_name) {
    if (const std::optional<WorkOutline>& near = aspect->near) {
      equal += fmt::format("{}\n{}\n", name, near->digest);
      outline.counts.insert(outline.counts.end(), near->counts.begin(), near->counts.end());
      outline.sizes.insert(outline.sizes.end(), near->sizes.begin(), near->sizes.end());
    } else {
      equal += fmt::format("{}\n{}\n{}\n", name, aspect->text, aspect->detail);
    }
  }
  outline.digest = std::hash<std::string>()(equal);
  return outline;
}

std::vector<std::string> AssignedWork::changes_from(const AssignedWork& baseline) const {
  constexpr std::size_t most_changes = 16;
  std::map<std::string_view, const Aspect*> unmatched;
  for (const Aspect& aspect : baseline.aspects_) unmatched.emplace(aspect.name, &aspect);
  std::vector<std::string> changes;
  std::set<Role> changed;
  const auto report = [&](const Aspect& aspect, std::string_view before, std::string_view after) {
    changes.push_back(before == after ? fmt::format("{}: not the same, though also {}", aspect.name, after)
                                      : fmt::format("{}: {} -> {}", aspect.name, before, after));
    changed.insert(aspect.role);
  };
  for (const Aspect& aspect : aspects_) {
    const auto old = unmatched.extract(aspect.name);
    if (old.empty()) {
      report(aspect, "none", aspect.text);
    } else if (old.mapped()->text != aspect.text || old.mapped()->detail != aspect.detail) {
      report(aspect, old.mapped()->text, aspect.text);
    }
  }
  for (const auto& entry : unmatched) report(*entry.second, entry.second->text, "none");
  if (const std::size_t count = changes.size(); count > most_changes) {
    changes.resize(most_changes);
    changes.push_back(fmt::format("and {} more", count - most_changes));
  }
  if (!is_workload_ || !changed.contains(Role::shape)) return changes;
  std::vector<std::string_view> kept;
  for (const auto& [role, noun] :
       {std::pair(Role::compute, "compute times"), std::pair(Role::size, "sizes")}) {
    if (!changed.contains(role) && std::ranges::count(aspects_, role, &Aspect::role) > 0)
      kept.emplace_back(noun);
  }
  if (!kept.empty())
    changes.push_back(
        fmt::format("{} stay as written, and are not scaled to match", fmt::join(kept, " and ")));
  return changes;
}

}  // namespace collsim::inline study
