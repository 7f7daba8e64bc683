#pragma once

#include <vector>

#include "sim/reduce/exchange/teams.hpp"
#include "sim/timing/hosts.hpp"

namespace collsim::inline reduce {

/// Ends a list of bundles or batches.
inline constexpr int end_of_list = -1;

/// What one team sends to another in one batch: a part of each of its members' messages, or a phase of PAT.
struct Bundle {
  int from;
  int to;
  /// In teams. Where `to` stands in for a team that is not simulated, this leads from `from` to its true
  /// receiver, and to `to` from its true sender.
  int distance;
  int round;  // its first
  int channel;
  int part;
  int send_batch = 0;
  int receive_batch = 0;
  int next_send = end_of_list;  // of those batches
  int next_receive = end_of_list;
  // Whether its round also has a message the other way.
  bool paired_at_sender = false;
  bool paired_at_receiver = false;
};

/// What one channel of a team does at once.
struct Batch {
  int queue;  // in Batches::queues
  int next = end_of_list;
  int first_send = end_of_list;
  int first_receive = end_of_list;
  int sends = 0;
  int receives = 0;
  // Of each member.
  int rounds = 0;
  int remote_sends = 0;
  int remote_receives = 0;
};

/// The batches of one channel of one team.
struct BatchQueue {
  int team;
  int channel;
  int first = end_of_list;
  int last = end_of_list;
};

/// NCCL's batches of one communicator's call, made without a look at each pair of ranks.
class Batches {
 public:
  /// With `sampled`, a team sends to only so many of NCCL's groups, from all over the job.
  Batches(const Problem& problem, const Teams& teams, std::optional<int> sampled);

  const std::vector<Bundle>& bundles() const { return bundles_; }
  const std::vector<Batch>& batches() const { return batches_; }
  /// By simulated team and then by channel. Many are empty.
  const std::vector<BatchQueue>& queues() const { return queues_; }
  int channels() const { return channels_; }
  /// For the whole call, by simulated team and then by member.
  const std::vector<Launched>& posts() const { return posts_; }

  bool is_remote(int team, int other) const { return nodes_[team] != nodes_[other]; }
  /// Calls `visit(sending member, receiving member, part)` for each message that a bundle from a team has.
  template <class Visit>
  void for_each_message(int from, const Bundle& bundle, Visit visit) const;

 private:
  void deal_listed(const std::vector<std::pair<int, int>>& messages);
  void deal_all(std::optional<int> sampled);
  /// Adds the parts of the messages that begin in one round. `turn` is that round's place among those that
  /// are simulated, and they stand for `weight` times as many.
  void deal(int from, int distance, int round, int turn, double weight);
  void deal_phases();
  void deal_phase(int channel, int distance, const MessagePart& message, bool is_new_peer);
  void add(const Bundle& added);
  bool count_posts(const Bundle& bundle, double weight);
  int batch_for(int team, const Bundle& bundle);

  const Problem& problem_;
  const Teams& teams_;
  int ranks_;
  int channels_;
  std::vector<int> nodes_;  // by team
  std::vector<Bundle> bundles_;
  std::vector<Batch> batches_;
  std::vector<BatchQueue> queues_;
  std::vector<int> last_rounds_;  // by queue
  std::vector<Launched> posts_;
  std::vector<MessagePart> phases_;  // of PAT, by a bundle's `part`
};

template <class Visit>
void Batches::for_each_message(int from, const Bundle& bundle, Visit visit) const {
  if (!phases_.empty()) return visit(0, 0, phases_[bundle.part]);
  const int size = teams_.size();
  const int to = teams_.after(from, bundle.distance);
  const bool remote = is_remote(from, to);
  for (int round = bundle.round; round < bundle.round + teams_.rounds_together(); ++round) {
    const int shift = size == 1 ? 0 : teams_.order().shift_in_group(round);
    for (int sender = 0; sender < size; ++sender) {
      const int receiver = sender + shift - (sender + shift < size ? 0 : size);
      const Span message =
          message_span(problem_.call, ranks_, teams_.rank(from, sender), teams_.rank(to, receiver));
      const MessagePart part = part_of(message, problem_.choice, remote, bundle.part);
      if (part.data.size > Bytes()) visit(sender, receiver, part);
    }
  }
}

}  // namespace collsim::inline reduce
