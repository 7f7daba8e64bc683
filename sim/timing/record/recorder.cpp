#include "sim/timing/record/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "model/hardware/wording.hpp"

namespace collsim::inline timing {
namespace {

constexpr Time first_interval = Time::from_us(0.125);

std::string_view action_of(const Step& step) {
  const bool receives = step.receives.count > 0;
  const bool reduces = step.receives.count + count(step.reads) > 1;
  const bool copies = step.writes != no_buffer;
  if (step.sends.count == 0) {
    if (!receives) return reduces ? "reduce" : "copy";
    return reduces ? "recvReduceCopy" : "recv";
  }
  if (!receives) return copies ? "copySend" : "send";
  if (reduces) return copies ? "recvReduceCopySend" : "recvReduceSend";
  return copies ? "recvCopySend" : "recvSend";
}

std::string_view transport_of(const Plan& plan, const Schedule& schedule, const Connection& connection) {
  if (connection.crosses_nvswitch()) return "nvls";
  if (connection.kind == Connection::Kind::sharp) return "sharp";
  return name(
      plan.hop(schedule.choice().algorithm, connection.channel, connection.from, connection.to).transport);
}

}  // namespace

void CallRecorder::watch(CallRun& run, const System& communicator, const Schedule& schedule) {
  communicators_.push_back({&run, communicator, &schedule});
}

CallRecord CallRecorder::record(EventLoop& loop) {
  const Schedule& schedule = *communicators_.front().schedule;
  timeline_.size = schedule.call().size;
  timeline_.ranks = schedule.ranks();
  timeline_.interval = first_interval;
  if (limits_.slices > 0) choose_lanes();
  while (loop.next_time() != Time::never()) {
    if (is_full() && loop.next_time() > timeline_.end + timeline_.interval) add_counters();
    while (!sampled_.empty() && timeline_.interval * std::ssize(work_done_) <= loop.next_time())
      sample_links();
    loop.step();
  }
  add_counters();
  if (steps_ > std::ssize(timeline_.slices)) {
    timeline_.notes.push_back(fmt::format("Only the first {} of {} slices are shown: {:.1f} us of {:.1f}.",
                                          timeline_.slices.size(), steps_, timeline_.end.us(),
                                          last_end_.us()));
  }
  CallRecord record{.timeline = std::move(timeline_)};
  for (const LinkMeters::Meter& meter : meters_.all()) record.links.push_back(meter.read());
  return record;
}

void CallRecorder::choose_lanes() {
  std::set<int> ranks;
  std::set<int> channels;
  for (const Communicator& communicator : communicators_) {
    for (const Lane& lane : communicator.schedule->lanes()) {
      ranks.insert(communicator.system.job_rank(lane.rank));
      channels.insert(lane.channel);
    }
  }
  note_shortcuts(communicators_.front());
  const auto keep_first = [&](std::set<int>& numbers, int most, std::string_view noun) {
    if (std::ssize(numbers) <= most) return;
    timeline_.notes.push_back(fmt::format("This shows the first {} of {}.", most,
                                          count_of(static_cast<int>(numbers.size()), noun)));
    numbers.erase(std::next(numbers.begin(), most), numbers.end());
  };
  keep_first(ranks, limits_.ranks, "simulated rank");
  keep_first(channels, limits_.channels, "channel");
  for (const Communicator& communicator : communicators_) watch_lanes(communicator, ranks, channels);
  for (const LinkMeters::Meter& meter : meters_.all()) {
    const std::optional<int>& machine = meter.description.machine;
    if (!machine || machines_.contains(*machine)) sampled_.push_back(&meter);
  }
}

void CallRecorder::watch_lanes(const Communicator& communicator, const std::set<int>& ranks,
                               const std::set<int>& channels) {
  const System& system = communicator.system;
  std::map<std::array<int, 3>, int> rows;  // by rank, channel and batch
  for (LaneProcess& process : communicator.run->lanes()) {
    const Lane& lane = process.lane();
    const int rank = system.job_rank(lane.rank);
    if (!ranks.contains(rank) || !channels.contains(lane.channel)) continue;
    const int row = rows[{rank, lane.channel, lane.batch}]++;
    lanes_[&lane] = {&communicator,
                     rank,
                     row,
                     &row_ends_[{rank, lane.channel, row}],
                     std::vector<std::int64_t>(lane.outputs.size()),
                     std::vector<std::int64_t>(lane.inputs.size())};
    steps_ += lane.steps;
    machines_.insert(system.cluster().loopback ? 0 : system.plan().machine_of(lane.rank));
    process.watch(*this);
  }
}

void CallRecorder::note_shortcuts(const Communicator& communicator) {
  const Schedule& schedule = *communicator.schedule;
  const int all = communicator.system.layout().ranks();
  const auto kept = static_cast<int>(schedule.selected_ranks().size());
  std::vector<std::string>& notes = timeline_.notes;
  if (kept == schedule.ranks()) return;
  if (folding_.merges_heads()) {
    notes.emplace_back("In each node, one rank stands for all.");
    return;
  }
  notes.push_back(fmt::format("The first {} stand{} for all {}: what leaves for another node comes back in.",
                              kept == 1 ? "rank" : count_of(kept, "rank"), kept == 1 ? "s" : "", all));
}

void CallRecorder::stepped(const Lane& lane, const Step& step, Time start, Time end, Limit limit) {
  const std::vector<Arrival> arrivals = std::exchange(arrivals_, {});
  last_end_ = std::max(last_end_, end);
  if (is_full()) return;
  Watched& watched = lanes_.at(&lane);
  const Schedule& schedule = *watched.communicator->schedule;
  Slice slice{watched.rank, lane.channel, watched.row, start, end, step.data.bytes(), action_of(step), limit};
  slice.waited = start - std::exchange(*watched.row_end, end);
  if (slice.waited > Time()) {
    const bool for_data = std::ranges::find(arrivals, start, &Arrival::first_byte) != arrivals.end();
    slice.wait = for_data ? SliceWait::data : watched.started ? SliceWait::slot : SliceWait::launch;
  }
  watched.started = true;

  const auto index = static_cast<int>(timeline_.slices.size());
  for (int i = 0; i < step.receives.count; ++i) {
    const int input = step.receives.first + i;
    const Connection& connection = schedule.connections()[lane.inputs[input]];
    const auto sent = senders_.find({&connection, watched.taken[input]++});
    if (sent == senders_.end()) continue;
    const std::string_view transport =
        transport_of(watched.communicator->system.plan(), schedule, connection);
    for (const int sender : sent->second)
      timeline_.messages.push_back({sender, index, arrivals[i].last_byte, transport});
  }
  for (int output = step.sends.first; output < step.sends.first + step.sends.count; ++output)
    senders_[{&schedule.connections()[lane.outputs[output]], watched.sent[output]++}].push_back(index);
  timeline_.slices.push_back(slice);
  timeline_.end = std::max(timeline_.end, end);
}

/// The length of the call is not known ahead, so the intervals double whenever there are too many.
void CallRecorder::sample_links() {
  const Time instant = timeline_.interval * std::ssize(work_done_);
  std::vector<Time>& done = work_done_.emplace_back();
  for (const LinkMeters::Meter* meter : sampled_)
    done.push_back(meter->link->total().busy() - std::max(Time(), meter->link->total().free_at() - instant));
  if (std::ssize(work_done_) <= limits_.intervals) return;
  for (std::size_t i = 1; 2 * i < work_done_.size(); ++i) work_done_[i] = std::move(work_done_[2 * i]);
  work_done_.resize((work_done_.size() + 1) / 2);
  timeline_.interval = timeline_.interval * 2;
}

void CallRecorder::add_counters() {
  if (sampled_.empty()) return;
  while (timeline_.interval * (std::ssize(work_done_) - 1) < timeline_.end) sample_links();
  std::vector<std::size_t> order(sampled_.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t link) { return work_done_.back()[link] == Time(); });
  if (std::ssize(order) > limits_.counters) {
    timeline_.notes.push_back(
        fmt::format("Only the {} busiest of {} links have a counter.", limits_.counters, order.size()));
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t link) { return work_done_.back()[link]; });
    order.resize(limits_.counters);
  }
  for (const std::size_t link : order) {
    const LinkLoad& description = sampled_[link]->description;
    LinkCounter& counter = timeline_.counters.emplace_back(LinkCounter{description.name, description.kind});
    for (std::size_t i = 1; i < work_done_.size(); ++i) {
      counter.utilisation.push_back(
          std::clamp(ratio(work_done_[i][link] - work_done_[i - 1][link], timeline_.interval), 0.0, 1.0));
    }
  }
  sampled_.clear();
}

}  // namespace collsim::inline timing
