#pragma once

#include <span>
#include <vector>

#include "sim/reduce/problem.hpp"
#include "sim/timing/record/record.hpp"
#include "sim/timing/timing.hpp"
#include "sim/timing/transport/passage.hpp"

namespace collsim::inline reduce {

/// How long something takes with its links and threads to itself, and if it meets everything else that uses
/// them.
struct Bounds {
  Time alone;
  Time crowded;

  Time at(double overlap) const { return alone + (crowded - alone).scaled(overlap); }
};

/// What a call costs one stage of a pipeline: a lane, the NVSwitch, or a connection's way over the network.
struct StageCost {
  std::int64_t steps = 0;
  Bounds lead;  // of the first step, before its bytes move
  Bounds move;  // those bytes
  Bounds all;   // for as long as all steps keep the stage occupied
  Time fixed;   // the part of that which no byte causes
  Limit lead_limit = Limit::latency;
  Limit move_limit = Limit::latency;
  /// LL and LL128 start on a slice's head, and end this long after its tail has come. They may pass their own
  /// head on as soon.
  std::optional<Time> turn;
  bool passes_head_on = false;
};

/// From one stage to the next.
struct Handover {
  Time latency;
  Time credit;
  int window = 0;
};

/// What one communicator does on one kind of machine. Ranks count from the machine's first.
struct MachineStages {
  struct Input {
    int from;  // a stage or, if it `arrives`, an arrival
    bool arrives;
    Handover handover;
  };
  struct Stage {
    StageCost cost;
    int channel;
    std::optional<int> kernel;  // of a lane
    std::vector<Input> inputs;
  };
  /// A connection from a neighbour. Its stage is the sender's, and knows only the sender's loads.
  struct Arrival {
    int slot;
    int channel;
    int from_rank;
    StageCost cost;
    Passage first;     // its first message, without threads and route
    double bytes = 0;  // of all messages, as `Passage::size` counts them
    Hop hop;
    DeviceId from_gpu;
    DeviceId to_gpu;
  };

  /// The stage that takes a connection to a neighbour over the network.
  int departure(int slot, int channel, int rank) const {
    return departures[departure_index(slot, channel, rank)];
  }
  std::size_t departure_index(int slot, int channel, int rank) const {
    return (static_cast<std::size_t>(slot) * channels + channel) * ranks + rank;
  }

  std::vector<Stage> stages;
  std::vector<Arrival> arrivals;
  std::vector<Time> launch_costs;  // by kernel, of which each simulated rank has one
  std::vector<Time> kernel_gaps;
  int ranks = 0;
  int channels = 0;
  std::vector<int> departures;
};

/// Stages that share a link or a thread, which has more to do than some of them would take by themselves.
struct Contention {
  struct Contender {
    int communicator;  // of the machine's
    int stage;         // or, if it `arrives`, an arrival
    bool arrives;
    Time all;  // the part's work on its steps, with those of the channels that it stands for
  };

  Limit kind;
  bool is_thread;
  std::vector<Contender> contenders;
};

/// Machines that have the same parts, and the same place among the same neighbours in each of their
/// communicators. One is wired as for a simulation, and what its routes ask is summed rather than run.
struct MachineKind {
  struct Member {
    const Participant* participant;
    int machine;  // as that communicator counts
  };

  MachineKind(std::span<const Member> members, bool list_links);

  std::vector<MachineStages> communicators;  // by member
  std::vector<Contention> contentions;
  ByLimit<std::optional<Load>> busiest;
  Time busiest_lane;
  Finish longest{};  // the most work that any of its stages, links or threads has
  std::int64_t steps = 0;
  std::vector<LinkLoad> links;
};

}  // namespace collsim::inline reduce
