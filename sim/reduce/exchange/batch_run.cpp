#include "sim/reduce/exchange/batch_run.hpp"

#include <algorithm>
#include <utility>

#include "sim/timing/hosts.hpp"

namespace collsim::inline reduce {

BatchRun::BatchRun(EventLoop& loop, Roads& roads, Party& party)
    : teams_(party.teams),
      batches_(party.batches),
      handovers_(loop, roads, party, [this](const Handovers::Ending& ending) { end_part(ending); }) {
  for (int team = 0; team < party.teams.simulated(); ++team) {
    const GpuCosts& gpu = party.gpu_costs(party.teams.first_simulated() + team);
    kernels_.push_back({kernel_start(party.system, party.problem.choice, gpu),
                        party.problem.choice.algorithm == Algorithm::p2p ? gpu.p2p_batch : Time()});
  }
  for (const BatchQueue& queue : batches_.queues())
    by_queue_.push_back(queue.first == end_of_list ? nullptr : &channels_.emplace_back(loop, *this));
}

void BatchRun::start(Launcher& launcher) {
  launcher_ = &launcher;
  for (int team = 0; team < std::ssize(kernels_); ++team) start_call(team);
}

double BatchRun::sm_utilisation(Time end) const {
  double most = 0;
  for (const Channel& channel : channels_)
    most = std::max(most, ratio(channel.own_time, std::max(end, channel.clock.at())));
  return most;
}

/// Tells the launcher of the call before, if there was one.
void BatchRun::start_call(int team) {
  TeamKernel& kernel = kernels_[team];
  const int channels = batches_.channels();
  for (; kernel.running == 0; ++kernel.calls_started) {
    for (int member = 0; member < teams_.size() && kernel.calls_started > 0; ++member)
      launcher_->call_ended(teams_.simulated_rank(team, member), kernel.calls_started - 1, kernel.clock);
    for (int member = 0; member < teams_.size(); ++member) {
      const std::optional<Stamp> launch =
          launcher_->launched(teams_.simulated_rank(team, member), kernel.calls_started);
      if (!launch) return;
      kernel.clock.wait_for(*launch);
    }
    for (int queue = team * channels; queue < (team + 1) * channels; ++queue) {
      Channel* channel = by_queue_[queue];
      if (channel == nullptr) continue;
      const Time setup = kernel.start.until_block(kernel.running++) + kernel.batch_setup;
      channel->batch = batches_.queues()[queue].first;
      channel->clock.follow(kernel.clock, setup, Limit::launch);
      channel->wake();
    }
  }
}

void BatchRun::start_batch(Channel& channel) {
  const Batch& batch = batches_.batches()[channel.batch];
  const std::vector<Bundle>& bundles = batches_.bundles();
  const Stamp start = channel.started = channel.clock;
  channel.sent = Bytes();
  channel.pending = batch.sends + batch.receives;
  for (int index = batch.first_receive; index != end_of_list; index = bundles[index].next_receive)
    handovers_.await(index, start);
  for (int index = batch.first_send; index != end_of_list; index = bundles[index].next_send)
    handovers_.offer(index, start);
}

void BatchRun::end_part(const Handovers::Ending& ending) {
  const auto& [index, stamp, own_time, sent] = ending;
  const Batch& batch = batches_.batches()[index];
  Channel& channel = *by_queue_[batch.queue];
  channel.sent += sent * teams_.rounds_together();
  channel.clock.wait_for(stamp);
  channel.own_time_of_batch = std::max(channel.own_time_of_batch, own_time);
  if (--channel.pending > 0) return;
  wait_until(channel.clock, channel.started.at() + channel.own_time_of_batch, Limit::channel);
  channel.own_time += std::exchange(channel.own_time_of_batch, Time());
  const BatchQueue& queue = batches_.queues()[batch.queue];
  if (observer_) observer_({queue.team, queue.channel, channel.started, channel.clock, channel.sent});

  const int team = queue.team - teams_.first_simulated();
  TeamKernel& kernel = kernels_[team];
  channel.batch = batch.next;
  if (batch.next != end_of_list) {
    channel.clock.advance(kernel.batch_setup, Limit::launch);
    channel.wake();
    return;
  }
  kernel.clock.wait_for(channel.clock);
  if (--kernel.running == 0) start_call(team);
}

}  // namespace collsim::inline reduce
