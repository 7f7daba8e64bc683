#include "model/scenario/trace/families.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace collsim::inline scenario {
namespace {

/// Pairs are alike if they join the same two blocks of ranks, as the stages of a pipeline are.
auto likeness(const RecordedCommunicator& communicator) {
  const int stride = communicator.stride();
  const int place = stride == 0            ? communicator.ranks.front()
                    : communicator.is_pair ? communicator.ranks.front() / stride
                                           : -1;
  return std::tuple(std::string_view(communicator.description), communicator.ranks.size(), stride,
                    communicator.is_pair, place);
}

/// The communicators that a framework would make beside one, with it.
RankSets usual_siblings(const RecordedCommunicator& communicator, int world_size) {
  const int stride = communicator.stride();
  const auto size = static_cast<int>(communicator.ranks.size());
  const int first = communicator.ranks.front();
  if (stride == 0) return {};
  const bool tiles =
      !communicator.is_pair && world_size % (stride * size) == 0 && first % (stride * size) < stride;
  const int from = tiles ? 0 : first - first % stride;
  const int to = tiles ? world_size : from + stride * size;
  if (!tiles && (!communicator.is_pair || to > world_size)) return {};
  std::vector<int> ranks;
  for (int rank = from; rank < to; ++rank) ranks.push_back(rank);
  return deal(ranks, size, stride);
}

}  // namespace

std::vector<Family> find_families(const std::vector<RecordedCommunicator>& communicators,
                                  const Recording& recording, int world_size) {
  std::vector<Family> families;
  std::vector<std::set<int>> taken;  // the ranks of each
  for (int index = 0; index < std::ssize(communicators); ++index) {
    const RecordedCommunicator& communicator = communicators[index];
    const std::vector<int>& ranks = communicator.ranks;
    if (ranks.empty()) continue;
    // A pair's two ways are one communicator.
    const auto is_known = [&](std::size_t i) {
      return communicator.is_pair && std::ranges::count(families[i].group.members, ranks) > 0;
    };
    const auto has_room = [&](std::size_t i) {
      return std::ranges::none_of(ranks, [&](int rank) { return taken[i].contains(rank); });
    };
    std::size_t own = 0;
    while (own < families.size() &&
           !(likeness(communicators[families[own].communicators.front()]) == likeness(communicator) &&
             (is_known(own) || has_room(own))))
      ++own;
    if (own == families.size()) {
      families.push_back({{communicator.title()}});
      taken.emplace_back();
    }
    if (!is_known(own)) families[own].group.members.push_back(ranks);
    families[own].communicators.push_back(index);
    taken[own].insert(ranks.begin(), ranks.end());
  }
  std::vector<bool> is_recorded(world_size);
  for (const RankRecord& rank : recording.ranks) is_recorded[rank.rank.value()] = true;
  for (std::size_t i = 0; i < families.size(); ++i) {
    RankSets& members = families[i].group.members;
    for (std::vector<int>& ranks :
         usual_siblings(communicators[families[i].communicators.front()], world_size)) {
      if (std::ranges::none_of(ranks, [&](int rank) { return is_recorded[rank] || taken[i].contains(rank); }))
        members.push_back(std::move(ranks));
    }
    std::ranges::sort(members);
  }
  return families;
}

}  // namespace collsim::inline scenario
