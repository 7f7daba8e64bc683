#include "sim/reduce/exchange/batches.hpp"

#include <algorithm>
#include <utility>

#include "model/schedule/pat.hpp"

namespace collsim::inline reduce {
namespace {

/// So many indices into NCCL's distances, ascending: that of a group's own, and others evenly from near to
/// far.
std::vector<int> sample_distances(const std::vector<int>& distances, int count) {
  const auto all = static_cast<int>(distances.size());
  std::vector<bool> taken(all);
  taken[0] = true;
  for (std::int64_t i = 0; i < count - 1; ++i) taken[1 + (2 * i + 1) * (all - 1) / (2 * count - 2)] = true;
  std::vector<int> indices;
  for (int index = 0; index < all; ++index) {
    if (taken[distances[index]]) indices.push_back(index);
  }
  return indices;
}

}  // namespace

Batches::Batches(const Problem& problem, const Teams& teams, std::optional<int> sampled)
    : problem_(problem),
      teams_(teams),
      ranks_(problem.layout.ranks()),
      channels_(problem.choice.algorithm == Algorithm::pat ? problem.choice.channels
                                                           : problem.layout.p2p_channels),
      posts_(static_cast<std::size_t>(teams.simulated()) * teams.size()) {
  for (int team = 0; team < teams.count(); ++team)
    nodes_.push_back(problem.layout.node_of(teams.rank(team, 0)));
  for (int team = 0; team < teams.simulated(); ++team) {
    for (int channel = 0; channel < channels_; ++channel)
      queues_.push_back({teams.first_simulated() + team, channel});
  }
  last_rounds_.resize(queues_.size());
  if (problem.choice.algorithm == Algorithm::pat) {
    deal_phases();
  } else if (const auto listed = teams.size() == 1 ? list_messages(problem.call, ranks_) : std::nullopt) {
    deal_listed(*listed);
  } else {
    deal_all(sampled);
  }
  for (std::size_t queue = 0; queue < queues_.size(); ++queue) {
    for (int member = 0; member < teams.size() && queues_[queue].first != end_of_list; ++member)
      ++posts_[queue / channels_ * teams.size() + member].channels;
  }
}

void Batches::deal_phases() {
  const Choice& choice = problem_.choice;
  const bool gathers = problem_.call.collective == Collective::all_gather;
  for (int channel = 0; channel < std::ssize(choice.shares); ++channel) {
    const Bytes share = choice.shares[channel];
    const PatRound round = plan_pat_round(problem_.call, choice, ranks_, share);
    for (Bytes done; done < share; done += choice.chunk) {
      const Bytes piece = std::min(share - done, choice.chunk);
      const MessagePart own_block{{{}, piece}, Protocol::simple, piece};
      if (gathers) deal_phase(channel, 0, own_block, false);
      for (const PatRound::Phase& phase : round.phases) {
        const int ahead = gathers ? ranks_ - (1 << phase.level) : 1 << phase.level;
        deal_phase(channel, 2 * ahead > ranks_ ? ahead - ranks_ : ahead,
                   {{{}, piece * phase.blocks}, Protocol::simple, piece * round.blocks_per_message},
                   done == Bytes());
      }
      if (!gathers) deal_phase(channel, 0, own_block, false);
    }
  }
}

void Batches::deal_phase(int channel, int distance, const MessagePart& message, bool is_new_peer) {
  const auto phase = static_cast<int>(phases_.size());
  phases_.push_back(message);
  for (int team = 0; team < teams_.simulated(); ++team) {
    const int from = teams_.first_simulated() + team;
    add({from, teams_.simulated_after(from, distance), distance, phase, channel, phase});
    if (is_new_peer) posts_[team].network_connections += 2;
  }
}

void Batches::deal_listed(const std::vector<std::pair<int, int>>& messages) {
  std::vector<std::pair<int, int>> by_round;
  by_round.reserve(messages.size());
  for (const auto& [from, to] : messages) by_round.emplace_back(teams_.order().round_of(from, to), from);
  std::ranges::sort(by_round);
  for (const auto& [round, from] : by_round) {
    const int team = teams_.team_of(from);
    deal(team, teams_.team_of(teams_.order().send_to(from, round)) - team, round, round, 1);
  }
}

void Batches::deal_all(std::optional<int> sampled) {
  const P2pOrder& order = teams_.order();
  const auto groups = static_cast<int>(order.distances().size());
  const int rounds = order.group_size();
  const int teams_in_group = rounds / teams_.size();
  const int count = sampled.value_or(groups);
  int turn = 0;
  for (const int index : sample_distances(order.distances(), count)) {
    const int ahead = order.distances()[index];
    const int distance = (2 * ahead > groups ? ahead - groups : ahead) * teams_in_group;
    const double weight = ahead == 0 ? 1 : (groups - 1.0) / (count - 1);
    for (int round = index * rounds; round < (index + 1) * rounds; round += teams_.rounds_together()) {
      for (int from = teams_.first_simulated(); from < teams_.first_simulated() + teams_.simulated();
           ++from) {
        const int place = from % teams_in_group;
        const int shift = (place + order.shift_in_group(round)) % teams_in_group - place;
        deal(from, distance + shift, round, turn, weight);
      }
      turn += teams_.rounds_together();
    }
  }
}

void Batches::deal(int from, int distance, int round, int turn, double weight) {
  const int to = teams_.simulated_after(from, distance);
  for (int part = 0;; ++part) {
    const Bundle bundle{from, to, distance, round, teams_.order().channel(turn, part), part};
    if (!count_posts(bundle, weight)) return;
    add(bundle);
  }
}

void Batches::add(const Bundle& added) {
  const auto index = static_cast<int>(bundles_.size());
  Bundle& bundle = bundles_.emplace_back(added);
  const int remote =
      is_remote(bundle.from, teams_.after(bundle.from, bundle.distance)) ? teams_.rounds_together() : 0;
  // A rank that stands in for its own peer both sends and receives, but its copy to itself has one lane.
  const bool is_own_copy = teams_.size() == 1 && bundle.distance == 0;
  const auto is_in_same_round = [&](int other) {
    return other != end_of_list && bundles_[other].round == bundle.round && !is_own_copy;
  };

  Batch& sending = batches_[bundle.send_batch = batch_for(bundle.from, bundle)];
  bundle.next_send = std::exchange(sending.first_send, index);
  ++sending.sends;
  sending.remote_sends += remote;
  if (is_in_same_round(sending.first_receive))
    bundle.paired_at_sender = bundles_[sending.first_receive].paired_at_receiver = true;

  Batch& receiving = batches_[bundle.receive_batch = batch_for(bundle.to, bundle)];
  bundle.next_receive = std::exchange(receiving.first_receive, index);
  ++receiving.receives;
  receiving.remote_receives += remote;
  if (is_in_same_round(receiving.first_send))
    bundle.paired_at_receiver = bundles_[receiving.first_send].paired_at_sender = true;
}

/// False if the bundle has no message.
bool Batches::count_posts(const Bundle& bundle, double weight) {
  const bool remote = is_remote(bundle.from, teams_.after(bundle.from, bundle.distance));
  bool any = false;
  const auto post = [&](int team, int member, double times) {
    Launched& posts = posts_[(team - teams_.first_simulated()) * teams_.size() + member];
    if (bundle.part == 0) posts.messages += times;
    if (remote) posts.network_connections += times;
    any = true;
  };
  if (problem_.call.traffic || teams_.size() == 1) {
    for_each_message(bundle.from, bundle, [&](int sender, int receiver, const MessagePart&) {
      post(bundle.from, sender, weight);
      if (bundle.distance != 0 || sender != receiver) post(bundle.to, receiver, weight);
    });
  } else if (bundle.part < std::ssize(problem_.choice.shares)) {
    for (int member = 0; member < teams_.size(); ++member) {
      post(bundle.from, member, weight * teams_.rounds_together());
      post(bundle.to, member, weight * (teams_.rounds_together() - (bundle.round == 0 ? 1 : 0)));
    }
  }
  return any;
}

/// A round's send and receive share their place in a batch.
int Batches::batch_for(int team, const Bundle& bundle) {
  const int index = (team - teams_.first_simulated()) * channels_ + bundle.channel;
  BatchQueue& queue = queues_[index];
  const bool known =
      std::exchange(last_rounds_[index], bundle.round) == bundle.round && queue.last != end_of_list;
  if (!known && (queue.last == end_of_list ||
                 batches_[queue.last].rounds == (phases_.empty() ? p2p_rounds_per_batch : 1))) {
    const auto added = static_cast<int>(batches_.size());
    (queue.last == end_of_list ? queue.first : batches_[queue.last].next) = added;
    queue.last = added;
    batches_.push_back({index});
  }
  if (!known) batches_[queue.last].rounds += teams_.rounds_together();
  return queue.last;
}

}  // namespace collsim::inline reduce
