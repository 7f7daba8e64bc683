#include "model/scenario/trace/call_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "model/hardware/wording.hpp"
#include "model/scenario/trace/unmet_calls.hpp"

namespace collsim::inline scenario {
namespace {

bool is_listed_collective(const ListedKernel& kernel) {
  return kernel.calls.front().work == Operation::Work::collective;
}

/// Returns how many it took out.
std::size_t keep_common_collectives(std::vector<CallList>& lists) {
  using GroupKey = std::pair<std::string, std::vector<int>>;
  struct Sightings {
    int listed_ranks = 0;
    std::map<std::int64_t, int> of_call;
  };
  std::map<GroupKey, Sightings> groups;
  std::vector<std::vector<Sightings*>> of_list;
  for (const CallList& list : lists) {
    std::vector<Sightings*>& own = of_list.emplace_back();
    for (const ProcessGroup& group : list.header.groups) {
      own.push_back(&groups[{group.name, group.ranks}]);
      ++own.back()->listed_ranks;
    }
    for (const ListedKernel& kernel : list.kernels) {
      if (is_listed_collective(kernel)) ++own[kernel.calls.front().group.value()]->of_call[kernel.sequence];
    }
  }
  std::size_t dropped = 0;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    dropped += std::erase_if(lists[i].kernels, [&](const ListedKernel& kernel) {
      const Sightings& seen = *of_list[i][kernel.calls.front().group.value()];
      return is_listed_collective(kernel) && seen.of_call.at(kernel.sequence) < seen.listed_ranks;
    });
  }
  return dropped;
}

/// A message has no number that its two ends share. So they are paired from the first, or from the last where
/// a buffer has lost the first.
std::size_t keep_common_messages(std::vector<CallList>& lists, std::vector<UnmetCall>& unmet) {
  using Way = std::tuple<std::string, int, int>;  // the group, the sender and the receiver
  struct Ends {
    int sent = 0;
    int received = 0;
  };
  const auto way_of = [](const CallList& list, const RecordedCall& call) {
    const int own = list.header.rank.value();
    const int peer = call.peer.value_or(-1);
    const std::string& group = list.header.groups[call.group.value()].name;
    return call.work == Operation::Work::send ? Way(group, own, peer) : Way(group, peer, own);
  };
  const auto count = [](Ends& ends, const RecordedCall& call) {
    return ++(call.work == Operation::Work::send ? ends.sent : ends.received);
  };
  std::set<int> listed;
  std::map<Way, Ends> totals;
  for (const CallList& list : lists) {
    listed.insert(list.header.rank.value());
    for (const ListedKernel& kernel : list.kernels) {
      if (is_listed_collective(kernel)) continue;
      for (const RecordedCall& call : kernel.calls) count(totals[way_of(list, call)], call);
    }
  }
  const bool from_last = std::ranges::any_of(lists, &CallList::lacks_earliest);
  const bool are_whole = !from_last && std::ranges::none_of(lists, &CallList::lacks_latest);
  std::map<Way, Ends> passed;
  std::size_t dropped = 0;
  for (CallList& list : lists) {
    for (ListedKernel& kernel : list.kernels) {
      if (is_listed_collective(kernel)) continue;
      dropped += std::erase_if(kernel.calls, [&](const RecordedCall& call) {
        if (!listed.contains(call.peer.value_or(-1))) return false;
        const Way way = way_of(list, call);
        const Ends& total = totals.at(way);
        const int common = std::min(total.sent, total.received);
        const int number = count(passed[way], call);
        const int own = call.work == Operation::Work::send ? total.sent : total.received;
        if (are_whole && number == common + 1 && kernel.is_finished != true) {
          unmet.push_back({.group = std::get<0>(way),
                           .call = call,
                           .group_size = 2,
                           .waiting = {list.header.rank.value()},
                           .absent = {call.peer.value()},
                           .is_unfinished = kernel.is_finished.has_value()});
        }
        return from_last ? number <= own - common : number > common;
      });
    }
    std::erase_if(list.kernels, [](const ListedKernel& kernel) { return kernel.calls.empty(); });
  }
  return dropped;
}

bool has_untimed_lone_end(const std::vector<CallList>& lists) {
  std::set<std::optional<int>> listed;
  for (const CallList& list : lists) listed.insert(list.header.rank);
  return std::ranges::any_of(lists, [&](const CallList& list) {
    return std::ranges::any_of(list.kernels, [&](const ListedKernel& kernel) {
      return !is_listed_collective(kernel) && kernel.duration == Time() &&
             !listed.contains(kernel.calls.front().peer);
    });
  });
}

/// A lone send holds up only its own stream, or two stages that send to each other would never go on.
RankRecord in_a_row(CallList list) {
  RankRecord record = std::move(list.header);
  record.activities.emplace_back();
  std::map<std::pair<int, int>, int> streams;  // by group and peer
  std::map<int, int> last_on_stream;
  int last = 0;
  Time now;
  for (ListedKernel& kernel : list.kernels) {
    const RecordedCall first = kernel.calls.front();
    const bool is_lone = kernel.calls.size() == 1;
    const int stream =
        streams.try_emplace({first.group.value(), is_lone ? first.peer.value_or(-1) : -1}, streams.size())
            .first->second;
    Activity activity{.stream = stream,
                      .recorded = {now, now + kernel.duration},
                      .calls = std::move(kernel.calls),
                      .after = {{last, Time()}}};
    if (const auto before = last_on_stream.find(stream);
        before != last_on_stream.end() && before->second != last)
      activity.after.push_back({before->second, Time()});
    last_on_stream[stream] = static_cast<int>(record.activities.size());
    if (!is_lone || first.work != Operation::Work::send) last = last_on_stream[stream];
    record.activities.push_back(std::move(activity));
    now += kernel.duration;
  }
  Activity end{.recorded = {now, now}, .after = {{0, Time()}}};
  for (const auto& entry : last_on_stream) end.after.push_back({entry.second, Time()});
  record.activities.push_back(std::move(end));
  record.totals = {.nccl_kernels = static_cast<int>(list.kernels.size()),
                   .nccl_time = now,
                   .nccl_busy = now,
                   .exposed = now};
  return record;
}

}  // namespace

std::vector<RankRecord> records_of_lists(std::vector<CallList> lists, std::vector<UnmetCall>& unmet,
                                         std::vector<std::string>& assumptions) {
  if (std::ranges::any_of(lists, &CallList::lacks_latest))
    assumptions.push_back(fmt::format("a rank's first {} calls stand for all", most_listed_calls));
  unmet = take_unmet_collectives(lists);
  std::size_t dropped = keep_common_collectives(lists);
  dropped += keep_common_messages(lists, unmet);
  if (std::ranges::all_of(lists, [](const CallList& list) { return list.kernels.empty(); })) {
    if (!unmet.empty() && unmet.front().is_unfinished && !unmet.front().absent_lack_files) {
      throw InputError(
          {lists.front().header.file},
          fmt::format(
              "the ranks have no call in common, as rank {} never made the one in which rank {} waits",
              unmet.front().absent.front(), unmet.front().waiting.front()));
    }
    throw InputError({lists.front().header.file},
                     dropped > 0
                         ? "the files have no call in common, so they are not of one run or one moment; "
                           "one file alone can be read"
                         : "it lists no call of NCCL among several ranks");
  }
  if (dropped > 0) {
    assumptions.push_back(fmt::format("only the calls that all their ranks list count, which leaves out {}",
                                      count_of(static_cast<int>(dropped), "record")));
  }
  if (has_untimed_lone_end(lists))
    assumptions.emplace_back(
        "a message whose other end has no file is an exchange of its size, with a peer that is ready");
  std::vector<RankRecord> records;
  records.reserve(lists.size());
  for (CallList& list : lists) records.push_back(in_a_row(std::move(list)));
  return records;
}

}  // namespace collsim::inline scenario
