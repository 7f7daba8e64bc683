#include "model/scenario/trace/communicators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

namespace collsim::inline scenario {
namespace {

std::string describe_recorded(const RecordedCall& call, int ranks) {
  const std::string_view kind = call.work == Operation::Work::send      ? "send"
                                : call.work == Operation::Work::receive ? "receive"
                                : call.collective                       ? name(*call.collective)
                                                                        : "call";
  const std::optional<Bytes> size = size_of(call, ranks);
  return size ? fmt::format("{} of {} bytes", kind, size->count()) : std::string(kind);
}

/// The ranks of an all-to-all, a gather or a scatter may state different sizes.
bool are_one_call(const RecordedCall& a, const RecordedCall& b) {
  if (!a.size || !b.size) return true;  // A kernel's name may be another collective's.
  return a.collective == b.collective && (a.size == b.size || a.collective >= Collective::alltoall);
}

class CallPairer {
 public:
  CallPairer(const Recording& recording, int world_size) : recording_(recording), everyone_(world_size) {
    std::iota(everyone_.begin(), everyone_.end(), 0);
    for (int timeline = 0; timeline < std::ssize(recording.ranks); ++timeline) {
      streams_.clear();
      places_.clear();
      const std::vector<Activity>& activities = recording.ranks[timeline].activities;
      for (int activity = 0; activity < std::ssize(activities); ++activity) {
        for (const RecordedCall& call : activities[activity].calls) add({timeline, activity, &call});
      }
    }
  }

  bool guessed_groups() const { return guessed_groups_; }
  std::vector<RecordedCommunicator> take() { return std::move(found_); }

 private:
  /// A rank's place in a communicator's calls.
  struct Place {
    std::size_t communicator;
    std::size_t next = 0;
  };

  void add(const Entrance& entrance) {
    const RecordedCall& call = *entrance.call;
    const RankRecord& rank = recording_.ranks[entrance.timeline];
    const int stream = call.group ? 0 : rank.activities[entrance.activity].stream.value();
    const std::tuple key(call.group, stream, call.work, call.peer);
    if (!places_.contains(key)) places_.emplace(key, Place{find_communicator(rank, call, stream)});
    Place& place = places_.at(key);
    RecordedCommunicator& communicator = found_[place.communicator];
    if (place.next == communicator.calls.size()) communicator.calls.emplace_back();
    std::vector<Entrance>& others = communicator.calls[place.next++];
    if (!others.empty() && !are_one_call(*others.front().call, call)) {
      const auto ranks = static_cast<int>(communicator.ranks.size());
      throw InputError(
          {rank.file},
          fmt::format("its call {} on group {} is {}, where {} has {}. The ranks cannot be paired, as the "
                      "files are sampled or of different runs; one file alone can be replayed",
                      place.next, quote(communicator.title()), describe_recorded(call, ranks),
                      recording_.ranks[others.front().timeline].file,
                      describe_recorded(*others.front().call, ranks)));
    }
    others.insert(call.work == Operation::Work::send ? others.begin() : others.end(), entrance);
  }

  std::size_t find_communicator(const RankRecord& rank, const RecordedCall& call, int stream) {
    const ProcessGroup group = call.group ? rank.groups[*call.group] : ProcessGroup{"0", "default_pg"};
    RecordedCommunicator made{group.name, group.description, group.ranks.empty() ? everyone_ : group.ranks};
    const int own = rank.rank.value();
    if (!std::ranges::binary_search(made.ranks, own) || made.ranks.back() >= std::ssize(everyone_))
      throw InputError({rank.file}, fmt::format("the ranks of its group {} do not fit rank {} of {}",
                                                quote(made.title()), own, everyone_.size()));
    int apart = 0;  // from others that look the same
    if (call.work != Operation::Work::collective) {
      made.is_pair = true;
      const bool has_peer =
          call.peer && call.peer != own && std::ranges::binary_search(made.ranks, *call.peer);
      const int peer = call.peer.value_or(own);
      made.ranks = has_peer ? std::vector{std::min(own, peer), std::max(own, peer)} : std::vector<int>();
      made.upwards = (own < peer) == (call.work == Operation::Work::send);
      apart = has_peer ? 0 : static_cast<int>(found_.size());
    } else if (!call.group) {
      // PyTorch gives each group a stream.
      guessed_groups_ = true;
      apart = streams_.try_emplace(stream, streams_.size() + 1).first->second;
    }
    const auto [entry, is_new] =
        known_.try_emplace({made.name, made.ranks, made.is_pair, made.upwards, apart}, found_.size());
    if (is_new) found_.push_back(std::move(made));
    return entry->second;
  }

  const Recording& recording_;
  std::vector<int> everyone_;
  std::vector<RecordedCommunicator> found_;
  std::map<std::tuple<std::string, std::vector<int>, bool, bool, int>, std::size_t> known_;
  bool guessed_groups_ = false;
  // Of the rank that is being added.
  std::map<int, int> streams_;
  std::map<std::tuple<std::optional<int>, int, Operation::Work, std::optional<int>>, Place> places_;
};

}  // namespace

int RecordedCommunicator::stride() const {
  const int step = ranks.size() > 1 ? ranks[1] - ranks[0] : 1;
  return std::ranges::adjacent_find(ranks, [&](int a, int b) { return b - a != step; }) == ranks.end() ? step
                                                                                                       : 0;
}

std::vector<RecordedCommunicator> pair_calls(const Recording& recording, int world_size,
                                             std::vector<std::string>& assumptions) {
  CallPairer pairer(recording, world_size);
  if (pairer.guessed_groups())
    assumptions.emplace_back(
        "where the trace names no process group, each of NCCL's streams is a group of all ranks");
  return pairer.take();
}

std::optional<Bytes> size_of(const RecordedCall& call, int ranks) {
  const bool gathers = call.collective == Collective::all_gather || call.collective == Collective::gather;
  constexpr Bytes largest = 1024_GiB;
  if (!call.size || *call.size > largest) return std::nullopt;
  const Bytes size = call.size_is_of_input && gathers ? *call.size * ranks : *call.size;
  return size <= largest ? std::optional(size) : std::nullopt;
}

}  // namespace collsim::inline scenario
