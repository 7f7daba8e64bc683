#pragma once

#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "sim/reduce/problem.hpp"
#include "sim/timing/gpu/lane_costs.hpp"
#include "sim/timing/transport/wiring.hpp"

namespace collsim::inline reduce {

/// What one chunk costs at one end of a connection over the network.
struct ChunkCosts {
  Time proxy;
  Time cores;
  Time on_wire;  // if no link has other traffic
  Finish apart;  // the least time from one chunk to the next, and what sets it
  /// As in a Passage, but through one switch only.
  Time delivery;
  Time release;
  int release_trips = 0;
};

/// What a message asks of the machine at one of its ends, as its transport says. It holds for any machine of
/// that type.
class WayEnd {
 public:
  struct Charge {
    int link;  // its place on the machine
    Pace pace;
    Time per_chunk;
    double load;
  };
  /// Of a way over the network.
  struct Network {
    std::vector<Endpoint> ports;  // whose nodes count from the machine's first
    int proxy = 0;                // its rank, less that of the end
    FabricUse fabric;
    int credit_trips = 0;
  };

  /// If both ends are on one machine, the sender has all the charges.
  WayEnd(Hardware& hardware, const Problem& problem, const Connection& connection, const Hop& hop, Side side);

  const std::vector<Charge>& charges() const { return charges_; }
  /// Of one warp.
  const LaneCosts& lane() const { return lane_; }
  const EndTerms& terms() const { return terms_; }
  bool crosses_network() const { return !network_.ports.empty(); }
  const Network& network() const { return network_; }
  const ChunkCosts& costs_of(Bytes chunk);

 private:
  /// Has no lanes, and of the call only what transports read.
  struct OneConnection final : Schedule {
    OneConnection(const Problem& problem, const Connection& connection);
    Step step(const Lane& /*lane*/, std::int64_t /*index*/) const override { return {}; }
  };

  void charge(const Route& route, int machine, double bytes);

  Side side_;
  OneConnection schedule_;
  Wiring wiring_;
  LaneCosts lane_;
  EndTerms terms_;
  std::vector<Charge> charges_;
  Network network_;
  std::unordered_map<std::int64_t, ChunkCosts> chunk_costs_;  // by bytes
};

struct Way {
  WayEnd* sending = nullptr;
  WayEnd* receiving = nullptr;
};

/// The ways of one communicator's messages. Each end that differs is wired once, on hardware that never runs.
class Ways {
 public:
  Ways(const System& communicator, const Problem& problem)
      : problem_(problem), hardware_(communicator, loop_) {}

  Way between(int from, int to, int channel, Protocol protocol);

 private:
  /// Side, protocol, type of machine, GPU, the other GPUs of that machine on the way, ports, and GPUDirect.
  using Key =
      std::tuple<Side, Protocol, int, DeviceId, std::vector<DeviceId>, std::vector<DeviceId>, bool, Time>;

  const Problem& problem_;
  EventLoop loop_;
  Hardware hardware_;
  std::map<Key, WayEnd> ends_;
};

/// A detour only delays RDMA's messages, but the round trip also limits a TCP flow.
Time distance_that_matters(const System& system, int from_machine, int to_machine);

}  // namespace collsim::inline reduce
