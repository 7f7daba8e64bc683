#include "sim/timing/gpu/call_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace collsim::inline timing {
namespace {

bool opens_block(const Lane& lane, const Lane* previous) {
  return previous == nullptr || lane.rank != previous->rank || lane.channel != previous->channel;
}

/// More for each channel, for each send and receive, and for each proxy operation.
std::vector<Time> count_launch_costs(const HostCosts& host, const Schedule& schedule, Wiring& wiring) {
  const std::size_t ranks = schedule.selected_ranks().size();
  if (wiring.system().job().executor != Executor::nccl) return std::vector<Time>(ranks);  // in kernel_gap
  std::vector<Time> costs(ranks, host.launch);
  const auto charge = [&](int rank, Time cost) {
    if (const std::optional<int> index = schedule.index_of(rank)) costs[*index] += cost;
  };
  const auto gpu_of = [&](int rank) -> const GpuCosts& { return wiring.hardware().gpu_costs(rank); };
  for (const int rank : schedule.selected_ranks())
    charge(rank, gpu_of(rank).kernel_launch + host.launch_per_message * schedule.messages(rank));
  const double channel_weight = wiring.folding().channel_weight();
  const Lane* previous = nullptr;
  for (const Lane& lane : schedule.lanes()) {
    if (opens_block(lane, std::exchange(previous, &lane)))
      charge(lane.rank, gpu_of(lane.rank).launch_per_channel.scaled(channel_weight));
  }
  const Time per_connection = host.launch_per_connection.scaled(channel_weight);
  for (int index = 0; index < std::ssize(schedule.connections()); ++index) {
    if (!wiring.crosses_network(index)) continue;
    charge(schedule.connections()[index].from, per_connection);
    charge(schedule.connections()[index].to, per_connection);
  }
  return costs;
}

/// A link of a tree serves two directions of two trees. A lone chunk meets only those of its own, and a
/// pipeline that is as long as the tree is deep meets all.
double active_in_tree(const Layout& layout, const Choice& choice) {
  if (choice.shares.empty()) return 1;
  const double depth = static_cast<double>(layout.ranks()) / layout.nodes() + std::log2(layout.nodes());
  const auto followers = static_cast<double>(ceil_div(choice.shares.front(), choice.chunk) - 1);
  return 0.25 + 0.75 * std::min(1.0, followers / depth);
}

/// Channels that start together and run the same steps meet on their links.
double lockstep(const System& system, const Schedule& schedule) {
  const Algorithm algorithm = schedule.choice().algorithm;
  if (takes_peers_in_turn(algorithm)) return 0;
  const double all_active = system.costs().channels.lockstep;
  if (algorithm == Algorithm::tree) return all_active * active_in_tree(system.layout(), schedule.choice());
  // Its chains carry data up in one half of a round and down in the other.
  return algorithm == Algorithm::hierarchical_all_reduce ? all_active / 2 : all_active;
}

/// Our own code has costs only for what it can run.
void require_runnable(Executor executor, const Schedule& schedule) {
  if (executor == Executor::nccl) return;
  const auto can_run = [&](const Connection& connection) {
    return connection.kind == Connection::Kind::direct &&
           (connection.protocol == Protocol::simple ||
            (connection.protocol == Protocol::ll && executor == Executor::kernels));
  };
  if (std::ranges::all_of(schedule.connections(), can_run)) return;
  throw CannotRun({"job.executor"},
                  fmt::format("our own code cannot run {}/{}; choose another with NCCL_ALGO and NCCL_PROTO",
                              name(schedule.choice().algorithm), name(schedule.choice().protocol)));
}

}  // namespace

CallRun::CallRun(Hardware& hardware, EventLoop& loop, const System& system, const Schedule& schedule,
                 const Folding& folding, Sharers* sharers)
    : wiring_(hardware.turn_to(system, lockstep(system, schedule), folding, sharers), loop, schedule),
      launch_costs_(count_launch_costs(system.costs().host, schedule, wiring_)) {
  require_runnable(system.job().executor, schedule);
  for (const int rank : schedule.selected_ranks()) kernels_.emplace_back(hardware.gpu_costs(rank).kernel_gap);
  const bool p2p = schedule.choice().algorithm == Algorithm::p2p;
  Block* block = nullptr;
  for (const Lane& lane : schedule.lanes()) {
    if (opens_block(lane, lanes_.empty() ? nullptr : &lanes_.back().lane())) {
      block = &kernels_[schedule.index_of(lane.rank).value()].add_block(
          p2p ? hardware.gpu_costs(lane.rank).p2p_batch : Time());
    }
    block->add(lanes_.emplace_back(loop, schedule, lane, wiring_, *block));
  }
}

void CallRun::start(Launcher& launcher) {
  for (int index = 0; index < std::ssize(kernels_); ++index) kernels_[index].start(launcher, index);
}

double CallRun::sm_utilisation(Time end) const {
  double most = 0;
  for (const Kernel& kernel : kernels_) {
    for (const Block& block : kernel.blocks()) most = std::max(most, block.utilisation(end));
  }
  return most;
}

std::int64_t count_transfers(const std::deque<CallRun>& runs) {
  std::int64_t transfers = 0;
  for (const CallRun& run : runs) {
    for (const LaneProcess& lane : run.lanes()) transfers += lane.transfers();
  }
  return transfers;
}

std::string describe_stall(const EventLoop& loop, const std::deque<CallRun>& runs) {
  constexpr int most_listed = 12;
  std::string text = fmt::format("the simulation stalled at {:.3f} us:", loop.now().us());
  int waiting = 0;
  for (const CallRun& run : runs) {
    for (const LaneProcess& lane : run.lanes()) {
      const auto wait = lane.describe_wait();
      if (wait && ++waiting <= most_listed) text += "\n  " + *wait;
    }
  }
  if (waiting > most_listed) text += fmt::format("\n  and {} more", waiting - most_listed);
  return text;
}

}  // namespace collsim::inline timing
