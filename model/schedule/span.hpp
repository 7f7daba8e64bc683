#pragma once

#include <algorithm>

#include "model/nccl/collective.hpp"

namespace collsim::inline schedule {

/// `count` equal ranges, `stride` apart, of a call's address space.
///
/// All ranks share that space, so that a byte keeps its address as it travels. For collectives it is the
/// whole message, and ranges wrap around its end. For sends and receives it has a block for each pair of
/// ranks.
struct Span {
  Bytes offset;
  Bytes size;
  int count = 1;
  Bytes stride;

  constexpr Bytes bytes() const { return size * count; }
  /// Up to `most` bytes of each range, after the first `skip`.
  constexpr Span part(Bytes skip, Bytes most) const {
    return {offset + skip, Bytes(std::clamp<std::int64_t>((size - skip).count(), 0, most.count())), count,
            stride};
  }
  constexpr Span shifted(Bytes by) const { return {offset + by, size, count, stride}; }
  constexpr Span repeated(int times, Bytes apart) const { return {offset, size, times, apart}; }
};

/// The address of the block that one rank sends to another in a point-to-point collective.
Bytes message_address(const Call& call, int ranks, int from, int to);
/// The same with its size, which in an alltoallv is its own.
Span message_span(const Call& call, int ranks, int from, int to);
/// Whether one rank sends anything to another in a point-to-point collective.
bool sends_to(const Call& call, int ranks, int from, int to);

/// The addresses that a rank's input buffer holds, in the buffer's order. Empty if it has none.
Span input_span(const Call& call, int ranks, int rank);
/// Not for alltoallv, where the messages to a rank follow no stride.
Span output_span(const Call& call, int ranks, int rank);

}  // namespace collsim::inline schedule
