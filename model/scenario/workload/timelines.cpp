#include "model/scenario/workload/timelines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "model/scenario/workload/cycles.hpp"

namespace collsim::inline scenario {
namespace {

using Work = Operation::Work;

/// Of the runs times the timelines. A task takes some 300 bytes on its way through.
constexpr std::int64_t most_dealt_tasks = 2'000'000;

/// The runs in the order in which a stage issues them. With 1f1b, it is ahead by one forward pass for each
/// stage after it.
std::vector<int> order_of_issue(const WrittenStep& step, int stage) {
  std::vector<int> order(step.runs.size());
  std::iota(order.begin(), order.end(), 0);
  for (const WrittenStep::Interleaving& block : step.interleavings) {
    auto place = order.begin() + block.first;
    const auto issue = [&](int repetition, int offset, int count) {
      if (repetition < 0 || repetition >= block.repeat) return;
      std::iota(place, place + count, block.first + repetition * (block.forward + block.backward) + offset);
      place += count;
    };
    const int ahead = step.stages() - 1 - stage;
    for (int repetition = 0; repetition < block.repeat + ahead; ++repetition) {
      issue(repetition, 0, block.forward);
      issue(repetition - ahead, block.forward, block.backward);
    }
  }
  return order;
}

class RankDealer {
 public:
  RankDealer(const WrittenStep& step, std::span<const LateStart> late_starts)
      : step_(step), workload_{step.groups} {
    for (const WrittenStep::Action& action : step.actions) workload_.operations.push_back(action.operation);
    sort_ranks(late_starts);
    if (std::ssize(roles_) * std::ssize(step.runs) > most_dealt_tasks) {
      throw InputError(step.actions.front().operation.where,
                       fmt::format("{} operations on {} kinds of rank are past the limit of {} in all",
                                   step.runs.size(), roles_.size(), most_dealt_tasks));
    }
    for (int timeline = 0; timeline < std::ssize(roles_); ++timeline) issue(timeline);
    for (int run = 0; run < std::ssize(step.runs); ++run) {
      add_named(run);
      if (action_of(run).operation.work == Work::collective) join_collective(run);
    }
    join_messages();
    reject_cycles(workload_);
  }

  Workload take() { return std::move(workload_); }

 private:
  /// What tells ranks apart.
  struct Role {
    std::optional<int> stage;  // none outside the pipeline
    std::set<int> groups;      // that make calls
    Time delay;

    auto operator<=>(const Role&) const = default;
  };
  /// Those of a group's communicators that wait for each other, through the timelines that they share.
  struct Party {
    int group;
    std::set<int> timelines;
  };
  struct Messages {
    std::vector<int> sends;
    std::vector<int> receives;
  };

  const WrittenStep::Action& action_of(int run) const { return step_.actions[step_.runs[run].action]; }

  void sort_ranks(std::span<const LateStart> late_starts) {
    std::vector<Role> by_rank(step_.groups.front().size());
    for (const LateStart& late : late_starts) by_rank[late.rank].delay += late.delay;
    std::set<int> used;
    for (const WrittenStep::Action& action : step_.actions) {
      if (action.operation.work == Work::collective) used.insert(action.group);
    }
    for (const int group : used) {
      for (const std::vector<int>& ranks : step_.groups[group].members) {
        for (const int rank : ranks) by_rank[rank].groups.insert(group);
      }
    }
    for (const std::vector<int>& ranks :
         step_.pipeline ? step_.groups[*step_.pipeline].members : RankSets()) {
      for (int stage = 0; stage < std::ssize(ranks); ++stage) by_rank[ranks[stage]].stage = stage;
    }
    std::map<Role, int> known;
    for (int rank = 0; rank < std::ssize(by_rank); ++rank) {
      const auto [entry, is_new] = known.try_emplace(by_rank[rank], known.size());
      if (is_new) {
        roles_.push_back(by_rank[rank]);
        workload_.timelines.push_back({rank});
      }
      workload_.timelines[entry->second].ranks.push_back(rank);
      timeline_of_.push_back(entry->second);
    }
  }

  bool takes_part(const Role& role, const WrittenStep::Action& action) const {
    if (!action.on_stage.empty() && !(role.stage && action.on_stage[*role.stage])) return false;
    if (action.neighbour != 0)
      return role.stage && *role.stage + action.neighbour >= 0 &&
             *role.stage + action.neighbour < step_.stages();
    return action.operation.work == Work::compute || role.groups.contains(action.group);
  }

  /// NCCL runs a communicator's collectives one at a time, in the order of issue, whatever their streams.
  void issue(int timeline) {
    const Role& role = roles_[timeline];
    std::vector<std::optional<int>>& task_of = task_of_.emplace_back(step_.runs.size());
    std::map<std::string_view, int> last_on_stream;
    std::map<int, int> last_on_group;
    for (const int run : order_of_issue(step_, role.stage.value_or(step_.stages() - 1))) {
      const WrittenStep::Action& action = action_of(run);
      if (!takes_part(role, action)) continue;
      const auto index = static_cast<int>(workload_.tasks.size());
      Task task{timeline, step_.runs[run].action, action.compute, {}, step_.runs[run].repetition};
      const auto follow = [&](auto& last, const auto& key) {
        const auto [entry, is_first] = last.try_emplace(key, index);
        if (!is_first) task.after.push_back({std::exchange(entry->second, index)});
      };
      follow(last_on_stream, action.operation.stream);
      if (action.operation.work == Work::collective) follow(last_on_group, action.group);
      if (const int own = role.stage.value_or(0); action.operation.work == Work::send) {
        messages_[{own, own + action.neighbour}].sends.push_back(index);
      } else if (action.operation.work == Work::receive) {
        messages_[{own + action.neighbour, own}].receives.push_back(index);
      }
      workload_.tasks.push_back(std::move(task));
      task_of[run] = index;
    }
  }

  /// A rank waits for its own run of what is named, or for everyone's if it has none. The ends of a pipeline
  /// have no neighbour to wait for.
  void add_named(int run) {
    for (const std::vector<std::optional<int>>& own : task_of_) {
      const std::optional<int>& task = own[run];
      if (!task) continue;
      std::vector<Dependency>& after = workload_.tasks[*task].after;
      for (const int named : step_.runs[run].after) {
        const bool is_own = own[named] || action_of(named).neighbour != 0;
        for (const auto& other : is_own ? std::span(&own, 1) : std::span(std::as_const(task_of_))) {
          if (const std::optional<int>& awaited = other[named]) after.push_back({*awaited});
        }
      }
    }
  }

  std::vector<Party> find_parties(int group) {
    const Group& whole = step_.groups[group];
    std::vector<std::set<int>> joined;
    for (const std::vector<int>& ranks : whole.members) {
      std::set<int> timelines;
      for (const int rank : ranks) timelines.insert(timeline_of_[rank]);
      std::erase_if(joined, [&](const std::set<int>& other) {
        if (std::ranges::find_first_of(other, timelines) == other.end()) return false;
        timelines.insert(other.begin(), other.end());
        return true;
      });
      joined.push_back(std::move(timelines));
    }
    if (joined.size() == 1) return {{group, joined.front()}};
    std::ranges::sort(joined);
    std::vector<Party> parties;
    for (const std::set<int>& timelines : joined) {
      parties.push_back({static_cast<int>(workload_.groups.size()), timelines});
      std::erase_if(workload_.groups.emplace_back(whole).members, [&](const std::vector<int>& ranks) {
        return !timelines.contains(timeline_of_[ranks.front()]);
      });
    }
    return parties;
  }

  void add_meeting(std::vector<int> tasks, const WorkloadCall& made) {
    const int call = workload_.add_call(made);
    for (const int task : tasks) {
      std::optional<int>& first = workload_.operations[workload_.tasks[task].operation.value()].call;
      first = first.value_or(call);
    }
    workload_.meetings.push_back({std::move(tasks), call});
  }

  void join_collective(int run) {
    const WrittenStep::Action& action = action_of(run);
    if (!parties_.contains(action.group)) parties_[action.group] = find_parties(action.group);
    for (const Party& party : parties_[action.group]) {
      std::vector<int> tasks;
      for (const int timeline : party.timelines) {
        if (const std::optional<int>& task = task_of_[timeline][run]) tasks.push_back(*task);
      }
      if (tasks.empty()) continue;
      if (tasks.size() < party.timelines.size()) {
        throw InputError(action.operation.where,
                         "its group has ranks in other `stages` too, which would never make the call");
      }
      add_meeting(std::move(tasks), {party.group, action.call});
    }
  }

  /// Between two stages, the n-th send pairs with the n-th receive.
  void join_messages() {
    std::map<int, int> groups;  // by the lower stage
    for (const auto& [stages, messages] : messages_) {
      const auto [from, to] = stages;
      const auto& [sends, receives] = messages;
      if (sends.size() != receives.size()) {
        const int task = sends.size() > receives.size() ? sends.back() : receives.back();
        throw InputError(workload_.operations[workload_.tasks[task].operation.value()].where,
                         fmt::format("stage {} sends {} messages to stage {}, which receives {}", from,
                                     sends.size(), to, receives.size()));
      }
      const auto [group, is_new] = groups.try_emplace(std::min(from, to), workload_.groups.size());
      if (is_new) add_pairs(group->first);
      for (std::size_t i = 0; i < sends.size(); ++i) {
        const Bytes size = step_.actions[workload_.tasks[sends[i]].operation.value()].call.size;
        add_meeting({sends[i], receives[i]}, one_way_call(group->second, size, from < to));
      }
    }
  }

  void add_pairs(int lower_stage) {
    Group pairs = step_.groups[step_.pipeline.value()];
    for (std::vector<int>& ranks : pairs.members) ranks = {ranks[lower_stage], ranks[lower_stage + 1]};
    workload_.groups.push_back(std::move(pairs));
  }

  const WrittenStep& step_;
  Workload workload_;
  std::vector<Role> roles_;                               // by timeline
  std::vector<int> timeline_of_;                          // by rank
  std::vector<std::vector<std::optional<int>>> task_of_;  // by timeline and run
  std::map<int, std::vector<Party>> parties_;             // by group
  std::map<std::pair<int, int>, Messages> messages_;      // by the stages that send and receive
};

}  // namespace

Workload deal_to_ranks(const WrittenStep& step, std::span<const LateStart> late_starts) {
  return RankDealer(step, late_starts).take();
}

}  // namespace collsim::inline scenario
