#include "sim/reduce/pipeline/machine_kind.hpp"

#include <deque>
#include <map>

#include "sim/reduce/pipeline/ledger.hpp"
#include "sim/reduce/pipeline/neighbours.hpp"
#include "sim/timing/gpu/call_run.hpp"
#include "sim/timing/hosts.hpp"
#include "sim/timing/record/link_meters.hpp"

namespace collsim::inline reduce {
namespace {

class OneMachine final : public RankSelection {
 public:
  OneMachine(const Problem& problem, int machine)
      : folding_(problem.folding),
        first_(problem.layout.machine_start(machine)),
        end_(first_ + static_cast<int>(problem.layout.shape_of(machine).ranks.size())) {}

  bool has(int rank) const override { return rank >= first_ && rank < end_ && folding_.has(rank); }
  int first() const { return first_; }
  int count() const { return end_ - first_; }

 private:
  const Folding& folding_;
  int first_;
  int end_;
};

/// A lane's steps. Its rounds are all alike but the last.
struct Slices {
  struct Run {
    Bytes size;
    std::int64_t count;
  };

  Slices(const Schedule& schedule, const Lane& lane, const Outline& outline) {
    const bool ring = outline.pipeline == Pipeline::ring;
    const std::int64_t round = ring ? static_cast<std::int64_t>(outline.steps_a_round) : 1;
    const std::int64_t rounds = lane.steps / round;
    const std::int64_t chunks = round / outline.slices;
    for (int slice = 0; slice < outline.slices; ++slice) {
      if (rounds > 1) runs.push_back({schedule.step(lane, slice).data.bytes(), chunks * (rounds - 1)});
      runs.push_back({schedule.step(lane, lane.steps - round + slice).data.bytes(), chunks});
    }
    first = runs.front().size;
    // A chunk goes round a ring in each round, so it is their mean that counts.
    if (ring && rounds > 1) first = (first * (rounds - 1) + runs[1].size) / rounds;
    for (const Run& run : runs) total += run.size * run.count;
    // A ring all-reduce adds in its first lap and copies in its second.
    typical = {schedule.step(lane, round / 4), schedule.step(lane, round * 3 / 4)};
  }

  /// All of them, in first ones.
  double length() const { return first > Bytes() ? ratio(total, first) : 0; }

  std::vector<Run> runs;
  Bytes first;
  Bytes total;
  std::array<Step, 2> typical;
};

/// Reads one communicator's stages off its wiring.
class StageReader {
 public:
  StageReader(Hardware& hardware, Ledger& ledger, const MachineKind::Member& member, int communicator)
      : ledger_(ledger),
        communicator_(communicator),
        channels_(member.participant->channel_weight()),
        problem_(member.participant->problem),
        outline_(problem_.outline()),
        selection_(problem_, member.machine),
        neighbours_(problem_.layout, outline_.pipeline, member.machine),
        schedule_(make_schedule(problem_.layout, problem_.call, problem_.choice, selection_)),
        wiring_(hardware.turn_to(member.participant->system, problem_.folding), *schedule_),
        sources_(schedule_->connections().size(), Neighbours::nobody) {
    read_.launch_costs = count_launch_costs(wiring_, channels_);
    for (const int rank : schedule_->selected_ranks())
      read_.kernel_gaps.push_back(kernel_start(wiring_.system(), problem_.choice, hardware.gpu_costs(rank))
                                      .until_block(problem_.choice.channels - 1));
    read_.ranks = selection_.count();
    read_.channels = static_cast<int>(problem_.choice.shares.size());
    read_.departures.resize(read_.departure_index(Neighbours::slots, 0, 0));

    const std::vector<Lane>& lanes = schedule_->lanes();
    for (const Lane& lane : lanes) add_stage(lane.channel).kernel = schedule_->index_of(lane.rank);
    std::vector<std::vector<End>> ends(lanes.size());
    for (int stage = 0; stage < std::ssize(lanes); ++stage) {
      slices_.emplace_back(*schedule_, lanes[stage], outline_);
      for (const int output : lanes[stage].outputs) ends[stage].push_back(add_output(stage, output));
    }
    for (int stage = 0; stage < std::ssize(lanes); ++stage) {
      for (const int input : lanes[stage].inputs) ends[stage].push_back(add_input(stage, input));
      claim_for_lane(stage, ends[stage]);
    }
  }

  /// For when every communicator on the machine has made its claims.
  MachineStages settle() {
    for (std::size_t i = 0; i < accounts_.size(); ++i) ledger_.settle(*accounts_[i], read_.stages[i].cost);
    for (std::size_t i = 0; i < arrival_accounts_.size(); ++i)
      ledger_.settle(*arrival_accounts_[i], read_.arrivals[i].cost);
    return std::move(read_);
  }

 private:
  MachineStages::Stage& add_stage(int channel) {
    accounts_.push_back(
        &ledger_.open({communicator_, static_cast<int>(read_.stages.size()), false}, channels_));
    return read_.stages.emplace_back(MachineStages::Stage{{}, channel});
  }

  int slot_of(int rank, int channel) const {
    const int distinct = outline_.distinct_channels.value();
    const bool second = outline_.pipeline == Pipeline::trees && channel % distinct >= distinct / 2;
    return neighbours_.slot_of(problem_.layout.machine_of(rank), second ? 1 : 0);
  }

  int window_of(const Connection& connection) const {
    return static_cast<int>(connection.window * wiring_.system().speed_of(Limit::window));
  }

  End add_output(int stage, int index) {
    const Connection& connection = schedule_->connections()[index];
    End end = wiring_.take_end(index, schedule_->lanes()[stage].rank, Side::sender);
    if (!connection.crosses_nvswitch() && !wiring_.crosses_network(index)) {
      sources_[index] = stage;
      latencies_[index] = end.latency;
      return end;
    }
    if (sources_[index] == Neighbours::nobody) {
      sources_[index] = static_cast<int>(read_.stages.size());
      add_stage(connection.channel).cost.steps = read_.stages[stage].cost.steps =
          schedule_->lanes()[stage].steps;
    }
    MachineStages::Stage& next = read_.stages[sources_[index]];
    Handover handover{end.latency, {}, window_of(connection)};
    if (wiring_.crosses_network(index)) {
      const Passage first = claim_for_network(index, slices_[stage], next.cost, *accounts_[sources_[index]]);
      // The whole graph adds each connection's own detour.
      handover.credit = first.release - first.fabric.detour * first.release_trips;
      if (!selection_.has(connection.to)) {
        const int slot = slot_of(connection.to, connection.channel);
        read_.departures[read_.departure_index(slot, connection.channel,
                                               connection.from - selection_.first())] = sources_[index];
      }
    }
    next.inputs.push_back({stage, false, handover});
    return end;
  }

  End add_input(int stage, int index) {
    const Connection& connection = schedule_->connections()[index];
    End end = wiring_.take_end(index, schedule_->lanes()[stage].rank, Side::receiver);
    MachineStages::Input input{
        sources_[index], false, {latencies_[index], end.latency, window_of(connection)}};
    if (wiring_.crosses_network(index)) {
      const Passage first = wiring_.passage(index, slices_[stage].first);
      input.handover.latency = first.delivery - first.fabric.detour;
      input.handover.credit -= first.fabric.detour * first.credit_trips;
    }
    if (input.from == Neighbours::nobody) {
      input.from = static_cast<int>(read_.arrivals.size());
      input.arrives = true;
      add_arrival(index, slices_[stage]);
    }
    read_.stages[stage].inputs.push_back(input);
    return end;
  }

  void add_arrival(int index, const Slices& slices) {
    const Connection& connection = schedule_->connections()[index];
    const Plan& plan = wiring_.system().plan();
    const Layout& layout = problem_.layout;
    MachineStages::Arrival arrival{
        .slot = slot_of(connection.from, connection.channel),
        .channel = connection.channel,
        .from_rank = connection.from - layout.machine_start(layout.node_of(connection.from)),
        .hop = plan.hop(problem_.choice.algorithm, connection.channel, connection.from, connection.to),
        .from_gpu = plan.gpu_of(connection.from),
        .to_gpu = plan.gpu_of(connection.to)};
    Ledger::Account& account =
        ledger_.open({communicator_, static_cast<int>(read_.arrivals.size()), true}, channels_);
    arrival_accounts_.push_back(&account);
    const Passage first = claim_for_network(index, slices, arrival.cost, account);
    arrival.first = {.size = first.size,
                     .fabric = first.fabric,
                     .release_trips = first.release_trips,
                     .credit_trips = first.credit_trips};
    arrival.bytes = first.size.real() * slices.length();
    read_.arrivals.push_back(std::move(arrival));
  }

  void claim_links(Ledger::Account& account, const Route& route, const Slices& slices,
                   double wire_bytes = 1) {
    for (const Leg& leg : route) {
      Time all;
      for (const Slices::Run& run : slices.runs)
        all += run.size > Bytes() ? leg.of(run.size.scaled(wire_bytes)) * run.count : Time();
      const Time first = slices.first > Bytes() ? leg.of(slices.first.scaled(wire_bytes)) : Time();
      ledger_.claim(account, *leg.link, first, all, slices.total.real() * wire_bytes * leg.load);
    }
    account.length = slices.length();
  }

  Passage claim_for_network(int index, const Slices& slices, StageCost& cost, Ledger::Account& account) {
    Passage first = wiring_.passage(index, slices.first);
    bool is_first = true;
    for (const Slices::Run& run : slices.runs) {
      const Passage way = wiring_.passage(index, run.size);
      const auto claim = [&](const Passage::Chore& chore, bool leads) {
        ledger_.claim(account, *chore.thread, is_first ? chore.work : Time(), chore.work * run.count,
                      leads && is_first);
      };
      if (way.posting.thread != nullptr) claim(way.posting, true);
      for (const Passage::Chore& chore : way.beside) claim(chore, false);
      account.occupancy += way.occupancy * run.count;
      is_first = false;
    }
    claim_links(account, first.route, slices, slices.first > Bytes() ? ratio(first.size, slices.first) : 1);
    account.own = first.least;
    cost.lead_limit = Limit::proxy_thread;
    return first;
  }

  void claim_for_lane(int stage, const std::vector<End>& ends) {
    const Lane& lane = schedule_->lanes()[stage];
    const Slices& slices = slices_[stage];
    LaneCosts costs(*schedule_, lane, wiring_.hardware().gpu_costs(lane.rank),
                    wiring_.system().job().executor);
    double effort = (costs.effort(slices.typical[0]) + costs.effort(slices.typical[1])) / 2;
    for (const End& end : ends) {
      effort += end.extra_effort;
      costs.include_flags(end.far_flags);
    }
    Pace pace = costs.pace() * effort;
    SharedLink& sm =
        sms_.try_emplace({lane.rank, lane.channel}, wiring_.hardware().loop(), Limit::channel).first->second;
    Route route{{&sm, costs.sm_pace() * effort}};
    for (const End& end : ends) {
      pace = std::max(pace, end.fastest);
      route.insert(route.end(), end.route.begin(), end.route.end());
    }

    StageCost& cost = read_.stages[stage].cost;
    Ledger::Account& account = *accounts_[stage];
    claim_links(account, route, slices);
    account.own = {slices.first * pace, Limit::channel};
    account.occupancy = slices.total * pace;
    cost.steps = lane.steps;
    cost.lead = {costs.overhead(slices.first), costs.overhead(slices.first)};
    for (const Slices::Run& run : slices.runs) cost.fixed += costs.overhead(run.size) * run.count;
    cost.fixed += costs.between_steps() * (lane.steps - 1);
    if (costs.granule() > Bytes()) {
      cost.turn = costs.turn(slices.first, pace);
      cost.passes_head_on = slices.first > costs.granule();
    }
  }

  Ledger& ledger_;
  int communicator_;
  double channels_;
  const Problem& problem_;
  Outline outline_;
  OneMachine selection_;
  Neighbours neighbours_;
  std::unique_ptr<Schedule> schedule_;
  Wiring wiring_;
  std::vector<int> sources_;  // the stage that fills each connection, if it is on this machine
  std::vector<Time> latencies_ = std::vector<Time>(sources_.size());
  std::map<std::pair<int, int>, SharedLink> sms_;  // by rank and channel
  std::vector<Slices> slices_;                     // by lane
  std::vector<Ledger::Account*> accounts_;         // by stage
  std::vector<Ledger::Account*> arrival_accounts_;
  MachineStages read_;
};

}  // namespace

MachineKind::MachineKind(std::span<const Member> members, bool list_links) {
  EventLoop never_run;
  LinkMeters meters;
  Hardware hardware(members.front().participant->system, never_run);
  if (list_links) hardware.measure_with(meters);
  Ledger ledger;
  std::deque<StageReader> readers;
  for (const Member& member : members)
    readers.emplace_back(hardware, ledger, member, static_cast<int>(readers.size()));
  for (StageReader& reader : readers) {
    for (const MachineStages::Stage& stage : communicators.emplace_back(reader.settle()).stages) {
      if (stage.kernel) busiest_lane = std::max(busiest_lane, stage.cost.all.alone);
      longest.include(stage.cost.all.alone, stage.cost.move_limit);
      steps = std::max(steps, stage.cost.steps);
    }
  }
  contentions = ledger.contentions();
  busiest = hardware.busiest({});
  for (const Contention& contention : contentions) {
    Time all;
    for (const Contention::Contender& contender : contention.contenders) all += contender.all;
    longest.include(all, contention.kind);
  }

  const Participant& first = *members.front().participant;
  const int machine =
      first.system.plan().machine_of(first.problem.layout.machine_start(members.front().machine));
  for (const LinkMeters::Meter& meter : meters.all()) {
    if (meter.description.machine == machine) links.push_back(meter.read());
  }
}

}  // namespace collsim::inline reduce
