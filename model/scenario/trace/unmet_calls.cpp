#include "model/scenario/trace/unmet_calls.hpp"

#include <algorithm>
#include <iterator>
#include <map>

namespace collsim::inline scenario {
namespace {

/// One rank's collectives on one group.
struct ListedMember {
  CallList* list;
  int group;  // among the rank's
  std::map<std::int64_t, const ListedKernel*> calls;

  int rank() const { return list->header.rank.value(); }
  std::int64_t last() const { return calls.empty() ? -1 : calls.rbegin()->first; }
};

/// The ranks of an all-to-all, a gather or a scatter may state different sizes.
bool are_like_calls(const RecordedCall& a, const RecordedCall& b) {
  return a.collective == b.collective && (a.size == b.size || a.collective >= Collective::alltoall);
}

/// The call that the most ranks are stuck in is taken to be the one that was meant.
std::optional<UnmetCall> find_mismatch(const std::vector<ListedMember>& members, std::int64_t sequence) {
  std::vector<std::pair<int, const RecordedCall*>> stuck;
  for (const ListedMember& member : members) {
    const auto own = member.calls.find(sequence);
    if (own != member.calls.end() && own->second->is_finished == false)
      stuck.emplace_back(member.rank(), &own->second->calls.front());
  }
  const auto count_like = [&](const auto& one) {
    return std::ranges::count_if(
        stuck, [&](const auto& other) { return are_like_calls(*one.second, *other.second); });
  };
  if (stuck.empty() || count_like(stuck.front()) == std::ssize(stuck)) return std::nullopt;
  UnmetCall unmet{.call = *std::ranges::max_element(stuck, {}, count_like)->second, .is_unfinished = true};
  for (const auto& [rank, call] : stuck) {
    const bool agrees = are_like_calls(*call, unmet.call);
    (agrees ? unmet.waiting : unmet.absent).push_back(rank);
    if (!agrees && !unmet.instead) unmet.instead = *call;
  }
  return unmet;
}

std::optional<UnmetCall> find_absence(const std::vector<ListedMember>& members) {
  const std::int64_t reached = std::ranges::min_element(members, {}, &ListedMember::last)->last();
  UnmetCall unmet;
  for (const ListedMember& member : members) {
    const auto next = member.calls.upper_bound(reached);
    if (next == member.calls.end()) {
      unmet.absent.push_back(member.rank());
      continue;
    }
    const ListedKernel& kernel = *next->second;
    unmet.call = kernel.calls.front();
    if (kernel.is_finished == true) {
      // Unless it has a root, it cannot end without all ranks, so the others' dumps are only older.
      if (!has_root(unmet.call.collective.value())) return std::nullopt;
      continue;
    }
    unmet.is_unfinished = kernel.is_finished.has_value();
    unmet.waiting.push_back(member.rank());
  }
  return unmet.waiting.empty() ? std::nullopt : std::optional(unmet);
}

/// A process that has died leaves no dump. If many have none, the user has more likely left them out.
std::optional<UnmetCall> find_standstill(const std::vector<ListedMember>& members,
                                         const std::vector<int>& ranks) {
  for (const auto& entry : members.front().calls) {
    const auto is_stuck = [&](const ListedMember& member) {
      const auto own = member.calls.find(entry.first);
      return own != member.calls.end() && own->second->is_finished == false;
    };
    if (!std::ranges::all_of(members, is_stuck)) continue;
    UnmetCall unmet{.call = entry.second->calls.front(), .is_unfinished = true, .absent_lack_files = true};
    unmet.waiting.reserve(members.size());
    for (const ListedMember& member : members) unmet.waiting.push_back(member.rank());
    std::ranges::sort(unmet.waiting);
    if (members.size() * 4 >= ranks.size() * 3)
      std::ranges::set_difference(ranks, unmet.waiting, std::back_inserter(unmet.absent));
    return unmet;
  }
  return std::nullopt;
}

}  // namespace

std::vector<UnmetCall> take_unmet_collectives(std::vector<CallList>& lists) {
  if (std::ranges::any_of(lists, &CallList::lacks_latest)) return {};
  std::map<std::pair<std::string, std::vector<int>>, std::vector<ListedMember>> groups;
  for (CallList& list : lists) {
    std::vector<ListedMember> own;
    own.reserve(list.header.groups.size());
    for (int group = 0; group < std::ssize(list.header.groups); ++group) own.push_back({&list, group});
    for (const ListedKernel& kernel : list.kernels) {
      const RecordedCall& call = kernel.calls.front();
      if (call.collective) own[call.group.value()].calls.emplace(kernel.sequence, &kernel);
    }
    for (ListedMember& member : own) {
      const ProcessGroup& group = list.header.groups[member.group];
      const bool belongs = group.ranks.empty() || std::ranges::binary_search(group.ranks, member.rank());
      if (belongs && !(member.calls.empty() && list.lacks_earliest))
        groups[{group.name, group.ranks}].push_back(std::move(member));
    }
  }
  std::vector<UnmetCall> found;
  std::vector<std::pair<const std::vector<ListedMember>*, std::int64_t>> cuts;
  for (const auto& [group, members] : groups) {
    std::optional<UnmetCall> unmet;
    for (const auto& [sequence, kernel] : members.front().calls) {
      if (kernel->is_finished == false) unmet = find_mismatch(members, sequence);
      if (!unmet) continue;
      cuts.emplace_back(&members, sequence);
      break;
    }
    if (!unmet) unmet = find_absence(members);
    if (!unmet) unmet = find_standstill(members, group.second);
    if (!unmet) continue;
    unmet->group = group.first;
    unmet->group_size = static_cast<int>(group.second.empty() ? members.size() : group.second.size());
    found.push_back(*std::move(unmet));
  }
  for (const auto& cut : cuts) {
    for (const ListedMember& member : *cut.first) {
      std::erase_if(member.list->kernels, [&](const ListedKernel& kernel) {
        const RecordedCall& call = kernel.calls.front();
        return call.collective && call.group == member.group && kernel.sequence >= cut.second;
      });
    }
  }
  return found;
}

}  // namespace collsim::inline scenario
