#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "model/nccl/link_budget.hpp"
#include "model/nccl/search_result.hpp"

namespace collsim::inline nccl {

/// Packs as many channels into a node as fit on given terms, by a depth-first search. The search is cut off
/// after a number of steps, so the order of its tries and the way that it counts them are part of the result.
class ChannelPacker {
 public:
  struct Goal {
    SearchTerms terms;
    int least_channels;
    int most_channels;
  };
  struct Outcome {
    int steps_left;
    bool complete;  // it found the most channels that the goal allows
  };

  /// `networked` says that the job has other nodes, so channels start and end at NICs.
  ChannelPacker(const Machine& machine, const View& view, const std::vector<NetDevice>& nics,
                const SearchRules& rules, bool networked);

  /// Replaces `best` whenever it finds something better.
  Outcome pack(const Goal& goal, int steps, SearchResult& best);

 private:
  enum class Order { free, by_index, as_before };

  void start_channel();
  void start_at_nics();
  void start_at_nic(int nic);
  void enter(int nic, int gpu, Order order);
  void visit(int gpu, int position, Order order);
  void leave_or_advance(int gpu, int position, Order order);
  void advance(int gpu, int position, Order order);
  void finish_channel();
  bool beats_best() const;
  bool may_leave_by(int nic, int position) const;
  bool leaves_at(int position) const;
  std::vector<int> ranked_successors(int gpu, int position) const;
  const std::vector<int>& nics_to_try(std::optional<int> gpu);

  /// Runs `then` with the claim reserved, if the terms allow it and it fits.
  void with(const LinkBudget::Claim& claim, PathType worst, int megabytes, const auto& then);
  bool take_step();
  bool is_tree() const;
  bool visited(int gpu) const { return (visited_[gpu] >> channel_ & 1U) != 0; }
  Itinerary& itinerary() { return itineraries_[channel_]; }

  const View& view_;
  const std::vector<NetDevice>& nics_;
  const SearchRules& rules_;
  bool networked_;
  bool switched_;
  int gpus_;
  LinkBudget budget_;
  std::vector<int> entry_left_;               // MB/s, by NetDevice::hardware
  std::vector<std::vector<int>> first_gpus_;  // for each NIC, where a channel from it may start
  std::map<PathType, std::vector<std::vector<int>>> nic_orders_;

  Goal goal_{};
  int intra_ = 0;  // the goal's rates in MB/s
  int inter_ = 0;
  SearchResult* best_ = nullptr;
  int steps_ = 0;
  bool complete_ = false;
  int channel_ = 0;  // the one being built, and so the number of finished ones
  int hops_ = 0;
  std::vector<Itinerary> itineraries_;
  std::vector<std::uint64_t> visited_;  // for each GPU, a bit for each channel
};

}  // namespace collsim::inline nccl
