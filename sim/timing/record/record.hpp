#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/hardware/fabric.hpp"
#include "sim/timing/call_result.hpp"
#include "sim/timing/system.hpp"

namespace collsim::inline timing {

/// What one direction of a link carries in one call.
struct LinkLoad {
  std::string name;  // "node0/gpu3 -> nvswitch", "node0/mlx5_0 out", "leaf0 -> spine3"
  Limit kind;        // nvlink, pcie, cpu_link, nic or fabric
  /// In a machine: the cluster's number for it, and one of its links. A port sends against `forward`.
  std::optional<int> machine;
  Crossing crossing{};
  std::optional<FabricLink> fabric;  // or between switches
  Rate capacity;                     // nominal, less what a fault takes

  Bytes bytes;  // data, and the flags of LL and LL128
  Time busy;
  /// Both over the time of the call. A link that is always busy moves less than its capacity, by its
  /// overhead.
  Rate rate;
  double utilisation = 0;
};

/// Why a lane stood still before a slice.
enum class SliceWait { none, launch, data, slot };
inline constexpr std::array<std::string_view, 4> slice_wait_names{"none", "launch", "data", "slot"};
constexpr std::string_view name(SliceWait wait) { return slice_wait_names[static_cast<std::size_t>(wait)]; }

/// One pass of a lane. The slices of a lane never overlap; those of a channel's lanes do.
struct Slice {
  int rank;  // the job's
  int channel;
  int lane;  // counted in its rank and channel; lanes that run one after another share a number
  Time start;
  Time end;
  Bytes bytes;
  std::string_view action;  // after NCCL's primitives: "send", "recvReduceCopySend"
  Limit limit;              // what set its pace
  SliceWait wait = SliceWait::none;
  Time waited;
};

constexpr std::string_view name(Transport transport) {
  constexpr std::array<std::string_view, 4> names{"nvlink", "pcie", "shm", "net"};
  return names[static_cast<std::size_t>(transport)];
}

/// From the end of one slice to another that takes it in. LL and LL128 start on it before it has `arrived`.
struct SliceMessage {
  int from;  // in Timeline::slices
  int to;
  Time arrived;
  std::string_view transport;  // "nvlink", "pcie", "shm", "net", "nvls" or "sharp"
};

/// How busy a link is, from 0 to 1, in each Timeline::interval.
struct LinkCounter {
  std::string name;
  Limit kind;
  std::vector<double> utilisation;
};

/// One call on idle hardware, with the host starting to launch it at zero.
struct Timeline {
  // Of the call that it shows, which shortcuts may have made smaller.
  Bytes size;
  int ranks = 0;
  std::vector<Slice> slices;  // by start
  std::vector<SliceMessage> messages;
  Time interval;
  std::vector<LinkCounter> counters;
  Time end;  // of the last slice here
  /// A sentence for each way in which this is less than the whole call.
  std::vector<std::string> notes;
};

/// The most that a timeline holds. With no slices, there is none.
struct RecordLimits {
  int slices = 40'000;  // and about twice as many messages
  int ranks = 32;
  int channels = 64;
  int counters = 96;
  int intervals = 200;
};

/// One call in detail.
struct CallRecord {
  /// Each link that carries anything, over the whole call, busiest first.
  std::vector<LinkLoad> links;
  /// Where not all machines are listed, a sentence that says so.
  std::optional<std::string> links_note;
  Timeline timeline;
};

}  // namespace collsim::inline timing
