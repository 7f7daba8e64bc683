#include "sim/simulate.hpp"

#include <fmt/core.h>

#include "sim/gpu/kernel.hpp"

namespace collsim {
namespace {

/// The host's time to launch one call, by seat: more for each send and receive, and for each proxy operation.
std::vector<Time> launch_costs(const HostCosts& host, const Schedule& schedule, const Wiring& wiring) {
  const std::size_t seats = schedule.kept_ranks().size();
  if (wiring.system().job().executor != Executor::nccl) return std::vector<Time>(seats);  // in kernel_gap
  std::vector<Time> costs(seats, host.launch);
  const auto charge = [&](int rank, Time cost) {
    if (const std::optional<int> seat = schedule.seat_of(rank)) costs[*seat] += cost;
  };
  for (const int rank : schedule.kept_ranks())
    charge(rank, host.launch_per_message * schedule.messages(rank));
  for (int index = 0; index < std::ssize(schedule.connections()); ++index) {
    if (!wiring.crosses_network(index)) continue;
    charge(schedule.connections()[index].from, host.launch_per_connection);
    charge(schedule.connections()[index].to, host.launch_per_connection);
  }
  return costs;
}

/// Channels that start together and run the same steps meet on their links.
double lockstep(const System& system, const Schedule& schedule) {
  return takes_peers_in_turn(schedule.choice().algorithm) ? 0 : system.costs().channels.lockstep;
}

class Simulation {
 public:
  Simulation(const System& system, const Schedule& schedule, bool exact)
      : hardware_(system, lockstep(system, schedule), schedule.folding()),
        wiring_(hardware_, loop_, schedule),
        calls_(system.job(), launch_costs(system.costs().host, schedule, wiring_), system.costs().host.wait,
               exact) {
    for (const int rank : schedule.kept_ranks()) {
      const auto seat = static_cast<int>(kernels_.size());
      kernels_.emplace_back(seat, hardware_.gpu_costs(rank).kernel_gap, calls_);
      calls_.set_weight(seat, schedule.folding().weight(rank));
    }
    // The steps that are cut would spread the slowest rank's pace round the ring.
    if (schedule.folding().ring_length()) calls_.time_slowest_of_first_call();
    if (schedule.call().collective == Collective::alltoallv) calls_.time_slowest_thread();
    const bool p2p = schedule.choice().algorithm == Algorithm::p2p;
    Block* block = nullptr;
    for (const Lane& lane : schedule.lanes()) {
      if (block == nullptr || lane.rank != lanes_.back().lane().rank ||
          lane.channel != lanes_.back().lane().channel) {
        block = &kernels_[schedule.seat_of(lane.rank).value()].add_block(
            p2p ? hardware_.gpu_costs(lane.rank).p2p_batch : Time());
      }
      block->add(lanes_.emplace_back(loop_, schedule, lane, wiring_, *block));
    }
  }

  Timing run(Progress* progress) {
    constexpr std::int64_t report_every = 1 << 18;
    for (Kernel& kernel : kernels_) kernel.start_next_call();
    while (!calls_.time_per_call()) {
      if (!loop_.step()) throw Stall(describe_stall());
      if (loop_.events() % report_every == 0 && progress != nullptr) progress->events += report_every;
    }
    return summarize(*calls_.time_per_call());
  }

 private:
  Timing summarize(Time time) const {
    const Stamp& ending = calls_.last_ending();
    Timing timing{time, {}, hardware_.busiest(ending.at()), {calls_.calls_ended(), 0, loop_.events()}};
    for (std::size_t i = 0; i < limit_names.size() && ending.at() > Time(); ++i) {
      timing.path[i] = ending.spent(static_cast<Limit>(i)).scaled(ratio(time, ending.at()));
    }
    for (const LaneProcess& lane : lanes_) timing.stats.transfers += lane.transfers();
    return timing;
  }

  std::string describe_stall() const {
    constexpr int most_listed = 12;
    std::string text = fmt::format("the simulation stalled at {:.3f} us:", loop_.now().us());
    int waiting = 0;
    for (const LaneProcess& lane : lanes_) {
      const auto wait = lane.describe_wait();
      if (wait && ++waiting <= most_listed) text += "\n  " + *wait;
    }
    if (waiting > most_listed) text += fmt::format("\n  and {} more", waiting - most_listed);
    return text;
  }

  EventLoop loop_;
  Hardware hardware_;
  Wiring wiring_;
  CallLoop calls_;
  std::deque<Kernel> kernels_;
  std::deque<LaneProcess> lanes_;
};

}  // namespace

Timing simulate(const System& system, const Schedule& schedule, const SimulationOptions& options) {
  return Simulation(system, schedule, options.exact).run(options.progress);
}

}  // namespace collsim
