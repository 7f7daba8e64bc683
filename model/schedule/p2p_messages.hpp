// The messages of a group of sends and receives, and the rules of the batches in which a channel takes them.

#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "model/nccl/choice.hpp"
#include "model/schedule/schedule.hpp"
#include "model/schedule/span.hpp"

namespace collsim::inline schedule {

/// What one channel carries of a message. Empty past the message's last part.
struct MessagePart {
  Span data;
  Protocol protocol;
  Bytes chunk;
};

/// `remote` says that the message goes to another node.
MessagePart part_of(const Span& message, const Choice& choice, bool remote, int index);

/// Between registered buffers a message is moved once: by its sender's lane, or by the NICs.
Duty duty_in_message(const Choice& choice, Protocol protocol, bool remote, bool sends);

/// Whether most ranks send to most others.
bool is_between_all_pairs(const Call& call);
/// The sender and receiver of each message, or none if every rank may send to every other.
std::optional<std::vector<std::pair<int, int>>> list_messages(const Call& call, int ranks);

/// The warps of a lane in a batch of so many rounds. A round's send and receive halve them, if it has `both`.
constexpr double warps_in_batch(int rounds, bool both) { return 20.0 / rounds / (both ? 2 : 1); }

/// The slots of each of a batch's sends to other nodes, or of its receives. They share a pool.
constexpr int pooled_window(int messages) { return std::min(16 / messages, buffer_slots); }

}  // namespace collsim::inline schedule
