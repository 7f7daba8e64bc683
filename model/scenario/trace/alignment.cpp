#include "model/scenario/trace/alignment.hpp"

#include <algorithm>
#include <map>

namespace collsim::inline scenario {

std::vector<Time> align_clocks(const Recording& recording,
                               const std::vector<RecordedCommunicator>& communicators) {
  constexpr std::size_t enough_calls = 100;
  const auto end_of = [&](const Entrance& one) {
    return recording.ranks[one.timeline].activities[one.activity].recorded.end;
  };
  // How much later calls end on each of a rank's peers.
  std::vector<std::map<int, std::vector<Time>>> later(recording.ranks.size());
  for (const RecordedCommunicator& communicator : communicators) {
    for (std::size_t call = 0; call < std::min(communicator.calls.size(), enough_calls); ++call) {
      const std::vector<Entrance>& all = communicator.calls[call];
      for (const Entrance& other : std::span(all).subspan(1)) {
        later[all.front().timeline][other.timeline].push_back(end_of(other) - end_of(all.front()));
        later[other.timeline][all.front().timeline].push_back(end_of(all.front()) - end_of(other));
      }
    }
  }
  std::vector<Time> offsets(later.size());
  std::vector<bool> is_placed(later.size());
  for (int first = 0; first < std::ssize(later); ++first) {
    if (is_placed[first]) continue;
    is_placed[first] = true;
    std::vector<int> joined{first};
    Time latest;
    for (std::size_t i = 0; i < joined.size(); ++i) {
      const int own = joined[i];
      for (auto& [peer, differences] : later[own]) {
        if (is_placed[peer]) continue;
        const auto median = differences.begin() + std::ssize(differences) / 2;
        std::ranges::nth_element(differences, median);
        offsets[peer] = offsets[own] - *median;
        latest = std::max(latest, offsets[peer]);
        is_placed[peer] = true;
        joined.push_back(peer);
      }
    }
    for (const int timeline : joined) offsets[timeline] -= latest;
  }
  return offsets;
}

}  // namespace collsim::inline scenario
