#include "model/scenario/trace/meetings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "model/hardware/wording.hpp"

namespace collsim::inline scenario {
namespace {

/// Each size is simulated. Past so many of one collective on one group, as where tokens are routed, those
/// within a step of `size_grain` are taken at their mean.
constexpr std::size_t most_distinct_sizes = 12;
constexpr double size_grain = 1.25;

/// A call whose ranks have been paired.
struct PairedCall {
  const RecordedCommunicator* communicator;
  std::optional<int> group;
  std::span<const Entrance> entrances;
  std::optional<Bytes> size;  // none if it must keep its recorded time
  /// Of a message: that the same two kernels send as much back.
  bool is_exchange = false;

  const RecordedCall& first() const { return *entrances.front().call; }
};

/// An all-to-all lasts as long as that of its busiest rank.
std::optional<Bytes> size_of_call(const RecordedCommunicator& communicator,
                                  std::span<const Entrance> entrances, bool is_timed) {
  // Without the other end, a message's recorded time cannot be told from the wait for it.
  const bool lacks_end = entrances.size() < 2 && (is_timed || communicator.ranks.empty());
  if (communicator.is_pair ? lacks_end : !entrances.front().call->collective) return std::nullopt;
  std::optional<Bytes> size;
  for (const Entrance& entrance : entrances)
    size = std::max(size, size_of(*entrance.call, static_cast<int>(communicator.ranks.size())));
  return size;
}

void merge_near_sizes(std::vector<PairedCall>& calls) {
  std::map<std::tuple<std::optional<int>, std::optional<Collective>>,
           std::map<Bytes, std::vector<PairedCall*>>>
      kinds;
  for (PairedCall& call : calls) {
    if (call.size) kinds[{call.group, call.first().collective}][*call.size].push_back(&call);
  }
  for (const auto& [kind, sizes] : kinds) {
    if (sizes.size() <= most_distinct_sizes) continue;
    for (auto from = sizes.begin(); from != sizes.end();) {
      const auto to = sizes.upper_bound(from->first.scaled(size_grain));
      std::vector<PairedCall*> near;
      double sum = 0;
      for (; from != to; ++from) {
        near.insert(near.end(), from->second.begin(), from->second.end());
        sum += from->first.real() * static_cast<double>(from->second.size());
      }
      for (PairedCall* call : near) call->size = (1_B).scaled(sum / static_cast<double>(near.size()));
    }
  }
}

/// A batch that sends to a peer and receives as much from it is one call, whose two ways share the threads.
void merge_exchanges(std::vector<PairedCall>& calls) {
  using Kernel = std::pair<int, int>;
  std::map<std::tuple<Kernel, Kernel, Bytes>, PairedCall*> unanswered;
  for (PairedCall& call : calls) {
    if (!call.communicator->is_pair || !call.size) continue;
    if (call.entrances.size() < 2) {
      call.is_exchange = true;  // As that, it needs no partner in the replay.
      continue;
    }
    const Kernel from(call.entrances[0].timeline, call.entrances[0].activity);
    const Kernel to(call.entrances[1].timeline, call.entrances[1].activity);
    if (const auto opposite = unanswered.extract({to, from, *call.size})) {
      opposite.mapped()->is_exchange = true;
      call.entrances = {};
    } else {
      unanswered[{from, to, *call.size}] = &call;
    }
  }
  std::erase_if(calls, [](const PairedCall& call) { return call.entrances.empty(); });
}

/// What the calls of one operation share.
struct OperationKey {
  std::string_view kind;
  std::optional<int> group;
  std::optional<Bytes> size;
  DataType type;

  auto operator<=>(const OperationKey&) const = default;
};

class MeetingMaker {
 public:
  MeetingMaker(Workload& workload, std::span<const int> first_task)
      : workload_(workload), files_(*workload.recorded.value().files), first_task_(first_task) {}

  void add(const PairedCall& paired) {
    Meeting meeting{.recorded = Time::never()};
    if (paired.size) meeting.call = workload_.add_call(to_plan(paired, *paired.size));
    std::optional<std::pair<Operation::Work, int>> last;  // Nearly always, all ranks have one operation.
    for (const Entrance& entrance : paired.entrances) {
      const Activity& kernel = files_.ranks[entrance.timeline].activities[entrance.activity];
      meeting.recorded = std::min(meeting.recorded, kernel.recorded.length());
      meeting.channels = std::max(meeting.channels, kernel.channels);
      meeting.tasks.push_back(first_task_[entrance.timeline] + entrance.activity);
      if (!last || last->first != entrance.call->work)
        last = {entrance.call->work, operation_of(paired, entrance, meeting.call)};
      std::optional<int>& operation = workload_.tasks[meeting.tasks.back()].operation;
      operation = operation.value_or(last->second);
    }
    workload_.meetings.push_back(std::move(meeting));
  }

 private:
  WorkloadCall to_plan(const PairedCall& paired, Bytes size) const {
    const int group = paired.group.value();
    const RecordedCall& recorded = paired.first();
    if (paired.communicator->is_pair && !paired.is_exchange)
      return one_way_call(group, std::max(size, 1_B), paired.communicator->upwards);
    Call call{.collective = recorded.collective.value_or(Collective::sendrecv), .type = recorded.type};
    const Bytes grain =
        element_size(call.type) * (has_blocks(call.collective) ? workload_.groups[group].size() : 1);
    call.size = std::max(round_up(size, grain), grain);
    return {group, call};
  }

  int operation_of(const PairedCall& paired, const Entrance& entrance, std::optional<int> call) {
    const RecordedCall& recorded = *entrance.call;
    const Operation::Work work = paired.is_exchange ? Operation::Work::collective : recorded.work;
    const std::string_view kind = paired.is_exchange                 ? name(Collective::sendrecv)
                                  : work == Operation::Work::send    ? "send"
                                  : work == Operation::Work::receive ? "receive"
                                  : recorded.collective              ? name(*recorded.collective)
                                                                     : "call";
    // The stages of a pipeline have a group for each two.
    const bool is_pair = paired.communicator->is_pair;
    const OperationKey key{kind, is_pair ? std::nullopt : paired.group,
                           call ? std::optional(workload_.calls[*call].size()) : std::nullopt,
                           is_pair ? DataType::int8 : recorded.type};
    const auto [entry, is_new] = operations_.try_emplace(key, workload_.operations.size());
    if (!is_new) return entry->second;
    const RankRecord& rank = files_.ranks[entrance.timeline];
    workload_.operations.push_back({name_of(key),
                                    {rank.file},
                                    std::to_string(rank.activities[entrance.activity].stream.value()),
                                    work,
                                    call});
    return entry->second;
  }

  /// Where its kind and rough size are taken, it also says what sets it apart.
  std::string name_of(const OperationKey& key) {
    std::string text = fmt::format("{} {}", key.kind, key.size ? describe_size(*key.size) : "as recorded");
    const OperationKey& first = first_with_name_.try_emplace(text, key).first->second;
    if (key.size != first.size) text = fmt::format("{} {}B", key.kind, key.size.value().count());
    if (key.type != first.type) text += fmt::format(" of {}", name(key.type));
    if (key.group && key.group != first.group) text += " on " + workload_.groups[*key.group].name;
    const int earlier = names_[text]++;
    return earlier > 0 ? fmt::format("{} ({})", text, earlier + 1) : text;
  }

  Workload& workload_;
  const Recording& files_;
  std::span<const int> first_task_;
  std::map<OperationKey, int> operations_;
  std::map<std::string, OperationKey> first_with_name_;
  std::map<std::string, int> names_;
};

void note_guesses(const std::vector<PairedCall>& calls, Recorded& recorded, Warnings& warnings) {
  int unsized = 0;
  int unpaired = 0;
  bool has_alltoall = false;
  for (const PairedCall& call : calls) {
    has_alltoall = has_alltoall || (call.size && call.first().collective == Collective::alltoall);
    if (!call.size) ++(call.communicator->is_pair && call.entrances.size() < 2 ? unpaired : unsized);
  }
  if (has_alltoall)
    recorded.assumptions.emplace_back("an all-to-all is even, at the size of its busiest rank");
  if (unsized > 0) {
    warnings.add(fmt::format(
        "the trace lacks the size of {} of its {} calls. These keep their recorded times, whatever the "
        "cluster and the settings; record with record_shapes=True, and outside CUDA graphs",
        unsized, calls.size()));
  }
  if (unpaired > 0) {
    warnings.add(fmt::format(
        "the traces lack the other end of {}. These keep their recorded times, with their waiting; "
        "give one rank of each of the pipeline's stages",
        count_of(unpaired, "message")));
  }
}

}  // namespace

void add_meetings(Workload& workload, std::span<const int> first_task,
                  const std::vector<RecordedCommunicator>& communicators, const std::vector<Family>& families,
                  const Resizing& resizing, Warnings& warnings) {
  std::vector<std::optional<int>> group_of(communicators.size());
  for (const Family& family : families) {
    for (const int communicator : family.communicators) group_of[communicator] = workload.groups.size();
    workload.groups.push_back(resizing.resized(family));
  }
  std::vector<PairedCall> calls;
  for (std::size_t i = 0; i < communicators.size(); ++i) {
    for (const std::vector<Entrance>& entrances : communicators[i].calls) {
      const Entrance& first = entrances.front();
      const bool is_timed =
          workload.recorded.value().tasks[first_task[first.timeline] + first.activity].length() > Time();
      calls.push_back(
          {&communicators[i], group_of[i], entrances, size_of_call(communicators[i], entrances, is_timed)});
    }
  }
  merge_exchanges(calls);
  merge_near_sizes(calls);
  note_guesses(calls, workload.recorded.value(), warnings);
  std::ranges::stable_sort(calls, {}, [](const PairedCall& call) {
    return std::pair(call.entrances.front().timeline, call.entrances.front().activity);
  });
  MeetingMaker maker(workload, first_task);
  for (const PairedCall& call : calls) maker.add(call);
}

}  // namespace collsim::inline scenario
