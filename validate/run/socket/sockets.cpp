#include "validate/run/socket/sockets.hpp"

#include <algorithm>
#include <future>
#include <iterator>
#include <map>

namespace collsim::run::net {
namespace {

/// A rank that fails closes its sockets, which makes the others fail too. This throws the cause if it can.
void wait_for_all(std::vector<std::future<void>>& ranks) {
  std::exception_ptr effect;
  for (std::future<void>& rank : ranks) {
    try {
      rank.get();
    } catch (const PeerError&) {
      if (!effect) effect = std::current_exception();
    }
  }
  if (effect) std::rethrow_exception(effect);
}

/// The root gets a thread too, so that pinning it leaves the caller free.
void run_as_threads(const std::vector<Trial>& trials, const SocketOptions& options,
                    const logs::Recorder& recorder) {
  std::vector<std::future<void>> ranks;
  std::vector<std::future<void>> followers;
  const auto start_followers = [&](const UniqueId& id) {
    for (int rank = 1; rank < trials.front().ranks; ++rank) {
      followers.push_back(std::async(std::launch::async, [&options, id, rank] {
        follow_sockets(Group::join(id, rank, options.attachment), options);
      }));
    }
  };
  ranks.push_back(
      std::async(std::launch::async, [&] { lead_sockets(trials, options, start_followers, recorder); }));
  ranks.front().wait();
  std::ranges::move(followers, std::back_inserter(ranks));
  wait_for_all(ranks);
}

}  // namespace

void validate_sockets(const std::vector<Trial>& trials, const SocketOptions& options,
                      const logs::Recorder& recorder) {
  std::map<int, std::vector<Trial>> by_ranks;
  for (const Trial& trial : trials) by_ranks[trial.ranks].push_back(trial);
  for (const auto& [ranks, same] : by_ranks) run_as_threads(same, options, recorder);
}

}  // namespace collsim::run::net
