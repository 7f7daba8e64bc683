#pragma once

#include "sim/reduce/exchange/party.hpp"

namespace collsim::inline reduce {

/// A lane's pass over a chunk, and the latencies beside it.
struct ChunkDelay {
  Time copy;
  Time latency;

  Time total() const { return copy + latency; }
  void delay(Stamp& clock) const {
    clock.advance(copy, Limit::channel);
    clock.advance(latency, Limit::latency);
  }
};

/// The times of a message whose links and proxies have no other work.
struct Pacing {
  ChunkDelay head;  // until its first chunk is ready to leave
  Time opening;     // more, once the receiver has room for it
  Time first;       // which that chunk takes to cross the links
  Finish cycle;     // from one chunk to the next, and what sets that
  Time in_window;   // the same, while no chunk needs the slot of an earlier one
  ChunkDelay tail;  // from its last chunk's crossing until the receiver is through
  Time landing;     // the part of that in which a receiving proxy may take its turn
  Time release;     // from that crossing until the sender may begin the next call's message
  Time credit;      // from the receiver's taking a chunk until the slot may be used again
  Bytes window;     // what the slots at one end hold
  Time to_fill;     // the sender's time for as much of the message as fits in those
  Time to_drain;    // and the receiver's
  Time own_time;    // that its batch takes at least
};

/// Of a cargo's largest message. `detour` is what the switches after the first, and their cables, add to its
/// way.
Pacing pace_cargo(const Party& party, const Bundle& bundle, const Cargo& cargo, Time detour);

}  // namespace collsim::inline reduce
