#include "model/scenario/trace/logged_groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>

namespace collsim::inline scenario {
namespace {

struct LoggedWorld {
  int size = 0;
  std::vector<int> ranks;  // of each logged one
};

/// The first of the largest communicators is taken to be that of all ranks.
LoggedWorld find_world(const std::vector<LoggedRank>& ranks, std::vector<std::string>& assumptions) {
  LoggedWorld world;
  for (const LoggedRank& rank : ranks)
    world.size =
        std::max(world.size, std::ranges::max(rank.communicators, {}, &LoggedCommunicator::size).size);
  std::set<std::string> ids;
  for (const LoggedRank& rank : ranks) {
    const auto whole = std::ranges::find(rank.communicators, world.size, &LoggedCommunicator::size);
    if (whole == rank.communicators.end() || !whole->own) continue;
    world.ranks.push_back(whole->own.value());
    ids.insert(whole->id);
  }
  if (world.ranks.size() == ranks.size() && ids.size() == 1) return world;

  assumptions.emplace_back(
      "the logs are of one job, whose ranks follow its hosts' names and its GPUs' numbers, as they do not "
      "show the "
      "start of a communicator of all ranks (NCCL_DEBUG_SUBSYS=INIT,COLL)");
  std::vector<int> order(ranks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) {
    return std::tuple(ranks[i].host.size(), std::string_view(ranks[i].host), ranks[i].device);
  });
  world.ranks.resize(ranks.size());
  for (int place = 0; place < std::ssize(order); ++place) world.ranks[order[place]] = place;
  world.size = std::max(world.size, static_cast<int>(ranks.size()));
  return world;
}

/// The job's ranks in a communicator, in its order. `seen` has those that logged it, by their numbers in it.
/// The others are taken to be evenly spaced.
std::vector<int> members_from(const std::map<int, int>& seen, int size, int world_size) {
  std::vector<int> members;
  if (std::ssize(seen) == size) {
    for (const auto& entry : seen) members.push_back(entry.second);
    return members;
  }
  const int own = seen.begin()->first;
  const int rank = seen.begin()->second;
  const auto fits = [&](int stride) {
    return rank >= own * stride && rank + (size - 1 - own) * stride < world_size;
  };
  int stride = seen.size() > 1 ? (seen.rbegin()->second - rank) / (seen.rbegin()->first - own) : 0;
  for (int tried = 1; stride <= 0 && tried <= world_size / size; ++tried) {
    if (world_size % (tried * size) == 0 && rank / tried % size == own) stride = tried;
  }
  const bool is_even = stride > 0 && stride <= world_size / (size - 1) && fits(stride);
  const int first = is_even ? rank - own * stride : std::clamp(rank - own, 0, world_size - size);
  for (int member = 0; member < size; ++member) members.push_back(first + member * (is_even ? stride : 1));
  return members;
}

/// PyTorch makes an all-to-all of a send and a receive for each rank, its own included.
std::optional<RecordedCall> as_alltoall(std::span<const RecordedCall> batch, int own) {
  if (std::ranges::count(batch, own, &RecordedCall::peer) == 0) return std::nullopt;
  Bytes sent;
  Bytes received;
  for (const RecordedCall& call : batch)
    (call.work == Operation::Work::send ? sent : received) += std::min(call.size.value(), 1024_GiB);
  return RecordedCall{.collective = Collective::alltoall,
                      .size = std::max(sent, received),
                      .type = batch.front().type,
                      .group = batch.front().group};
}

/// The messages of one group call have one opCount. But NCCL counts only the calls that need a proxy, so
/// inside a node it may stand still, and there a batch ends where it would repeat a message.
std::vector<ListedKernel> join_batches(const LoggedRank& rank) {
  std::vector<bool> counts(rank.communicators.size());
  for (const LoggedCall& logged : rank.calls) {
    if (logged.op_count > 0) counts[logged.call.group.value()] = true;
  }
  std::vector<ListedKernel> kernels;
  std::set<std::pair<Operation::Work, std::optional<int>>> in_batch;
  const LoggedCall* last = nullptr;
  for (const LoggedCall& logged : rank.calls) {
    const RecordedCall& call = logged.call;
    const bool continues = last != nullptr && call.peer && last->call.peer &&
                           last->call.group == call.group && last->op_count == logged.op_count &&
                           (counts[call.group.value()] || !in_batch.contains({call.work, call.peer}));
    if (!continues) {
      kernels.emplace_back();
      in_batch.clear();
    }
    kernels.back().calls.push_back(call);
    in_batch.emplace(call.work, call.peer);
    last = &logged;
  }
  return kernels;
}

/// A lone collective raises its communicator's opCount by 1 at most.
bool has_lost_lines(const LoggedRank& rank) {
  struct Counter {
    std::int64_t last = -1;
    bool was_lone = true;
  };
  std::vector<Counter> counters(rank.communicators.size());
  for (const LoggedCall& logged : rank.calls) {
    Counter& counter = counters[logged.call.group.value()];
    if (counter.was_lone && logged.op_count - 1 > counter.last) return true;
    counter = {logged.op_count, !logged.call.peer && logged.op_count != counter.last};
  }
  return false;
}

class LoggedGroups {
 public:
  LoggedGroups(const std::vector<LoggedRank>& ranks, LoggedWorld world)
      : ranks_(ranks), world_(std::move(world)), of_rank_(ranks.size()) {
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      std::map<std::string, int> repeats;
      for (const LoggedCommunicator& communicator : ranks[i].communicators) {
        const int rank = world_.ranks[i];
        const int size = communicator.size;
        const int own = communicator.own.value_or(rank % size);
        // With no id, a rank's like communicators are told apart by their order.
        std::string id =
            communicator.id.empty()
                ? fmt::format("{} from {}", size, members_from({{own, rank}}, size, world_.size).front())
                : fmt::format("{} {}", size, communicator.id);
        id += fmt::format(" {}", repeats[id]++);
        Shared& shared =
            groups_.try_emplace(id, Shared{static_cast<int>(groups_.size()), size}).first->second;
        shared.seen.emplace(own, rank);
        of_rank_[i].push_back(&shared);
        is_guessed_ = is_guessed_ || (communicator.id.empty() && size > 1 && size < world_.size);
      }
    }
    for (auto& [id, shared] : groups_) {
      shared.members = members_from(shared.seen, shared.size, world_.size);
      is_guessed_ = is_guessed_ || (std::ssize(shared.seen) < shared.size && shared.size < world_.size);
    }
  }

  bool is_guessed() const { return is_guessed_; }

  CallList list_of_rank(std::size_t index) const {
    const LoggedRank& rank = ranks_[index];
    const std::vector<const Shared*>& own = of_rank_[index];
    CallList list{.header = {.file = rank.file,
                             .rank = world_.ranks[index],
                             .world_size = world_.size,
                             .nccl = rank.nccl,
                             .kind = RecordKind::nccl_log},
                  .kernels = join_batches(rank),
                  .lacks_latest = rank.lacks_latest};
    for (const Shared* shared : own) {
      list.header.groups.push_back({fmt::format("comm{}", shared->number), "", shared->members});
      std::ranges::sort(list.header.groups.back().ranks);
    }
    std::vector<std::int64_t> collectives(own.size());
    for (ListedKernel& kernel : list.kernels) {
      const int group = kernel.calls.front().group.value();
      for (RecordedCall& call : kernel.calls) {
        if (call.peer) call.peer = own[group]->members[*call.peer];
      }
      if (const auto alltoall = as_alltoall(kernel.calls, world_.ranks[index])) kernel.calls = {*alltoall};
      if (kernel.calls.front().collective) kernel.sequence = collectives[group]++;
    }
    return list;
  }

 private:
  struct Shared {
    int number;
    int size;
    std::map<int, int> seen;
    std::vector<int> members;
  };

  const std::vector<LoggedRank>& ranks_;
  LoggedWorld world_;
  std::map<std::string, Shared> groups_;
  std::vector<std::vector<const Shared*>> of_rank_;
  bool is_guessed_ = false;
};

}  // namespace

std::vector<CallList> lists_of_logged(std::vector<LoggedRank> ranks, std::vector<std::string>& assumptions) {
  if (std::ranges::any_of(ranks, has_lost_lines)) {
    assumptions.emplace_back(
        "the calls of the rank that has most stand for all, as the logs lack some; give each process a file "
        "of its own (NCCL_DEBUG_FILE=nccl.%h.%p.log)");
    ranks = {*std::ranges::max_element(ranks, {}, [](const LoggedRank& rank) { return rank.calls.size(); })};
  }
  const LoggedGroups groups(ranks, find_world(ranks, assumptions));
  if (groups.is_guessed())
    assumptions.emplace_back(
        "where the logs do not show all members of a communicator, they are evenly spaced");
  std::vector<CallList> lists;
  lists.reserve(ranks.size());
  for (std::size_t i = 0; i < ranks.size(); ++i) lists.push_back(groups.list_of_rank(i));
  return lists;
}

std::optional<int> count_ranks_per_host(const std::vector<LoggedRank>& ranks) {
  std::vector<std::string> unwanted;
  const int world = find_world(ranks, unwanted).size;
  const bool has_all = std::ssize(ranks) == world;
  std::map<std::pair<std::string_view, std::string_view>, int> counts;
  int most = 0;
  for (const LoggedRank& rank : ranks)
    most = std::max(most, ++counts[{rank.host, has_all ? std::string_view() : rank.file}]);
  return (has_all || most > 1) && world % most == 0 ? std::optional(most) : std::nullopt;
}

}  // namespace collsim::inline scenario
