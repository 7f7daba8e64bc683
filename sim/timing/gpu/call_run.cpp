#include "sim/timing/gpu/call_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/timing/hosts.hpp"

namespace collsim::inline timing {
namespace {

bool opens_block(const Lane& lane, const Lane* previous) {
  return previous == nullptr || lane.rank != previous->rank || lane.channel != previous->channel;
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

std::vector<Time> count_launch_costs(Wiring& wiring, double channel_weight) {
  const Schedule& schedule = wiring.schedule();
  const std::size_t ranks = schedule.selected_ranks().size();
  if (wiring.system().job().executor != Executor::nccl) return std::vector<Time>(ranks);  // in kernel_gap
  std::vector<Launched> launched(ranks);
  const auto count = [&](int rank, double Launched::*what) {
    if (const std::optional<int> index = schedule.index_of(rank)) launched[*index].*what += channel_weight;
  };
  const Lane* previous = nullptr;
  for (const Lane& lane : schedule.lanes()) {
    if (opens_block(lane, std::exchange(previous, &lane))) count(lane.rank, &Launched::channels);
  }
  for (int index = 0; index < std::ssize(schedule.connections()); ++index) {
    if (!wiring.crosses_network(index)) continue;
    count(schedule.connections()[index].from, &Launched::network_connections);
    count(schedule.connections()[index].to, &Launched::network_connections);
  }
  std::vector<Time> costs;
  for (const int rank : schedule.selected_ranks()) {
    Launched& own = launched[costs.size()];
    own.messages = schedule.messages(rank);
    costs.push_back(
        launch_cost(wiring.system(), schedule.call().collective, wiring.hardware().gpu_costs(rank), own));
  }
  return costs;
}

CallRun::CallRun(Hardware& hardware, const System& system, const Schedule& schedule, const Folding& folding)
    : wiring_(hardware.turn_to(system, folding), schedule), launch_costs_(count_launch_costs(wiring_)) {
  require_runnable(system.job().executor, schedule);
  for (const int rank : schedule.selected_ranks())
    kernels_.emplace_back(kernel_start(system, schedule.choice(), hardware.gpu_costs(rank)));
  const bool p2p = schedule.choice().algorithm == Algorithm::p2p;
  Block* block = nullptr;
  for (const Lane& lane : schedule.lanes()) {
    if (opens_block(lane, lanes_.empty() ? nullptr : &lanes_.back().lane())) {
      block = &kernels_[schedule.index_of(lane.rank).value()].add_block(
          hardware.loop(), p2p ? hardware.gpu_costs(lane.rank).p2p_batch : Time());
    }
    block->add(lanes_.emplace_back(hardware.loop(), schedule, lane, wiring_, *block));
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
