#include "model/schedule/p2p_messages.hpp"

#include <numeric>

#include "model/nccl/p2p.hpp"
#include "model/nccl/traffic.hpp"

namespace collsim::inline schedule {

MessagePart part_of(const Span& message, const Choice& choice, bool remote, int index) {
  if (choice.messages) {
    const MessageCut cut = choice.messages->cut(message.size, remote);
    return {message.part(cut.part * index, cut.part), cut.protocol, cut.chunk};
  }
  const auto share = choice.shares.begin() + std::min<std::ptrdiff_t>(index, std::ssize(choice.shares));
  const Span data = share == choice.shares.end()
                        ? Span{}
                        : Span{std::accumulate(choice.shares.begin(), share, message.offset), *share};
  return remote ? MessagePart{data, choice.network_protocol, choice.network_chunk}
                : MessagePart{data, choice.protocol, choice.chunk};
}

Duty duty_in_message(const Choice& choice, Protocol protocol, bool remote, bool sends) {
  const bool is_spared = remote ? choice.nics != NicAccess::staged : choice.registered && !sends;
  return is_spared && protocol == Protocol::simple ? Duty::signal : Duty::copy;
}

bool is_between_all_pairs(const Call& call) {
  if (call.collective != Collective::alltoallv) return call.collective == Collective::alltoall;
  const std::int64_t ranks = call.traffic->ranks();
  return call.traffic->pairs() == nullptr || 2 * std::ssize(*call.traffic->pairs()) > ranks * ranks;
}

std::optional<std::vector<std::pair<int, int>>> list_messages(const Call& call, int ranks) {
  std::vector<std::pair<int, int>> messages;
  if (call.collective == Collective::alltoall) return std::nullopt;
  if (call.collective == Collective::alltoallv) {
    if (call.traffic->pairs() == nullptr) return std::nullopt;
    for (const Traffic::Pair& pair : *call.traffic->pairs()) messages.emplace_back(pair.from, pair.to);
    return messages;
  }
  for (int rank = 0; rank < ranks; ++rank) {
    messages.push_back(call.collective == Collective::gather    ? std::pair(rank, call.root)
                       : call.collective == Collective::scatter ? std::pair(call.root, rank)
                                                                : std::pair(rank, (rank + 1) % ranks));
  }
  return messages;
}

}  // namespace collsim::inline schedule
