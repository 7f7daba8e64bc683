#include "sim/reduce/experts/link_sums.hpp"

#include <algorithm>

#include "model/hardware/link_table.hpp"
#include "model/nccl/deepep.hpp"
#include "sim/reduce/exchange/one_call.hpp"
#include "sim/reduce/experts/fabric_sums.hpp"
#include "sim/reduce/experts/machine_sums.hpp"
#include "sim/reduce/forecast.hpp"
#include "sim/reduce/schedules.hpp"
#include "sim/timing/hosts.hpp"
#include "sim/timing/record/link_meters.hpp"
#include "sim/timing/transport/wiring.hpp"

namespace collsim::inline reduce {
namespace {

/// For a timeline, the event engine gets so many times the effort of a prediction.
constexpr double effort_for_timeline = 10;

/// How long the busiest SM copies for, in each of its roles.
struct SmTimes {
  Time at_source;
  Time forwarding;
  Time at_expert;

  /// One SM has both ends.
  Time busiest() const { return std::max(at_source + at_expert, forwarding); }
};

void include_sm_times(SmTimes& times, const Hardware& hardware, const TokenTraffic& traffic, bool combines) {
  const ExpertRouting& routing = traffic.routing();
  const ExpertLayer& layer = routing.layer();
  const bool normal = layer.kernel == ExpertKernel::normal;
  const auto share = normal ? static_cast<double>(ceil_div(layer.tokens, count_token_channels(layer)))
                            : 1.0 * layer.tokens *
                                  static_cast<double>(ceil_div(layer.experts, traffic.choice.channels)) /
                                  layer.experts;
  const double counted = routing.counted_copies();
  const std::vector<int> served = count_sources_served(routing);
  for (int node = 0; node < routing.nodes(); ++node) {
    const GpuCosts& gpu = hardware.gpu_costs(routing.ranks_of(node).front());
    const auto include = [&](Time& time, double copies) {
      time = std::max(time, (traffic.token / gpu.sm_rate).scaled(share * copies));
    };
    double in_node = 0;
    for (const int rank : routing.ranks_of(node)) in_node += routing.copies_to_rank(rank);
    for (const int rank : routing.ranks_of(node)) {
      // The low-latency kernels copy only to send.
      if (normal || combines) include(times.at_expert, routing.copies_to_rank(rank) * routing.ranks());
      if (normal)
        include(times.forwarding,
                served[rank] * in_node * (combines && routing.forwards() ? 1 + gpu.extra_load : 1));
    }
    if (routing.forwards() || (!normal && !combines)) include(times.at_source, counted);
  }
}

/// Has no lanes, and one connection for a transport to describe.
struct OneQueuePair final : Schedule {
  OneQueuePair(const Call& call, const FabricSums::Pair& pair) : Schedule(call, pair.traffic->choice, 2) {
    add(Connection{Connection::Kind::direct, Protocol::simple, 0, pair.from, pair.to, 1});
  }
  Step step(const Lane& /*lane*/, std::int64_t /*index*/) const override { return {}; }
};

/// From the sending GPU to the receiving one, and for its credit to come back.
struct Trips {
  Time there;
  Time back;
};

Trips time_trips(const Call& call, const FabricSums::Pair& pair) {
  EventLoop loop;
  Hardware hardware(pair.traffic->system, loop);
  const OneQueuePair schedule(call, pair);
  Wiring wiring(hardware, schedule);
  const Time on_wire = wiring.crosses_network(0) ? wiring.passage(0, pair.traffic->token).delivery : Time();
  return {wiring.take_end(0, pair.from, Side::sender).latency + on_wire,
          wiring.take_end(0, pair.to, Side::receiver).latency};
}

/// All that one call asks of the hardware.
class LinkSums {
 public:
  LinkSums(const ReducedCall& call, bool metered)
      : system_(call.system), call_(call.whole.call), traffic_(list_token_traffic(system_, call_)) {
    if (metered) hardware_.measure_with(meters_);
    for (const TokenTraffic& one : traffic_) {
      book_on_machines(hardware_.turn_to(one.system, {}), one, call_.collective);
      include_sm_times(sms_, hardware_, one, call_.collective == Collective::moe_combine);
      if (!one.crossings.empty() && (!across_ || one.routing().nodes() > across_->traffic->routing().nodes()))
        across_ = {&one, 0, one.routing().forwarder(0, one.routing().nodes() - 1)};
    }
    if (system_.cluster().fabric && across_) fabric_ = sum_on_fabric(system_, traffic_);
  }

  bool sampled() const { return fabric_.sampled; }

  Timing time_kernel() {
    const TokenTraffic& first = traffic_.front();
    const GpuCosts& gpu = hardware_.turn_to(first.system, {}).gpu_costs(0);
    Timing timing{.busiest = busiest(), .stats = {.calls = 1, .transfers = count_copies()}};
    const Trips trips = longest_trips();
    timing.path[Limit::launch] = kernel_start(system_, first.choice, gpu).gap;
    timing.path[Limit::latency] = trips.there;
    if (across_ && across_->traffic->routing().forwards())
      timing.path[Limit::latency] += gpu.of(Protocol::simple).hop;
    add_stages(timing, trips);
    for (const Time part : timing.path) timing.time += part;
    timing.last_rank = timing.time;
    for (std::optional<Load>& load : timing.busiest) {
      if (load) load->utilisation = ratio(load->busy, timing.time);
    }
    timing.sm_utilisation = ratio(sms_.busiest(), timing.time);
    return timing;
  }

  std::vector<LinkLoad> links() const {
    std::vector<LinkLoad> loads;
    for (const LinkMeters::Meter& meter : meters_.all()) loads.push_back(meter.read());
    for (LinkNumber number = 0; number < std::ssize(fabric_.links); ++number) {
      const auto [bytes, seconds] = fabric_.links[number];
      if (bytes == 0) continue;
      const Fabric& fabric = *system_.cluster().fabric;
      const FabricLink link = fabric.links().link(number);
      loads.push_back({.name = fabric.name(link),
                       .kind = Limit::fabric,
                       .fabric = link,
                       .capacity = fabric.links().rate(number),
                       .bytes = (1_B).scaled(bytes),
                       .busy = Time::from_seconds(seconds)});
    }
    return loads;
  }

 private:
  std::int64_t count_copies() const {
    return call_.moe->number_of(system_.layout().ranks(), 0) * call_.moe->top_k * std::ssize(traffic_);
  }

  ByLimit<std::optional<Load>> busiest() const {
    ByLimit<std::optional<Load>> loads = hardware_.busiest({});
    const auto most = std::ranges::max_element(fabric_.links, {}, &FabricSums::Sum::seconds);
    if (most == fabric_.links.end() || most->seconds == 0) return loads;
    const Fabric& fabric = *system_.cluster().fabric;
    const auto number = static_cast<LinkNumber>(most - fabric_.links.begin());
    loads[Limit::fabric] =
        Load{fabric.name(fabric.links().link(number)), Time::from_seconds(most->seconds), 0};
    return loads;
  }

  Trips longest_trips() const {
    const Trips usual = time_trips(call_, across_.value_or(FabricSums::Pair{&traffic_.front(), 0, 1}));
    const Trips farthest = fabric_.farthest ? time_trips(call_, *fabric_.farthest) : Trips();
    return farthest.there > usual.there ? farthest : usual;
  }

  /// Of the network and the nodes, the slower takes all its time. The other overlaps with it, but for the
  /// first or last round of forwarded tokens.
  void add_stages(Timing& timing, const Trips& trips) const {
    const auto slowest_of = [&](std::initializer_list<Limit> kinds, Time copying) {
      Finish slowest{copying, Limit::channel};
      for (const Limit kind : kinds) {
        if (timing.busiest[kind]) slowest.include(timing.busiest[kind]->busy, kind);
      }
      return slowest;
    };
    const Finish network =
        slowest_of({Limit::nic, Limit::fabric, Limit::pcie, Limit::cpu_link, Limit::host_memory}, {});
    const Finish in_node = slowest_of({Limit::nvlink}, sms_.busiest());
    const auto [faster, slower] =
        std::minmax({in_node, network}, [](const Finish& a, const Finish& b) { return a.at < b.at; });
    timing.path[slower.limit] += slower.at;
    if (!across_ || !across_->traffic->routing().forwards()) return;

    const int rounds = count_token_rounds(*call_.moe);
    timing.path[faster.limit] += faster.at / rounds;
    // A queue that is full stands still until the credit for its first round is back.
    const auto window =
        static_cast<int>(rounds_in_flight(across_->traffic->routing()) * system_.speed_of(Limit::window));
    const Time idle = trips.there + trips.back + network.at / rounds - slower.at * window / rounds;
    timing.path[Limit::window] += std::max(idle, Time()) * ((rounds - 1) / window);
  }

  const System& system_;
  const Call& call_;
  std::vector<TokenTraffic> traffic_;
  EventLoop loop_;
  LinkMeters meters_;
  Hardware hardware_{system_, loop_};
  SmTimes sms_;
  FabricSums fabric_;
  std::optional<FabricSums::Pair> across_;  // the ends of the communicator that has most nodes, if several
};

Timeline draw_timeline(const ReducedCall& call, const SimulationOptions& options) {
  ReducedCall by_events = call;
  by_events.reduction = {};
  const double steps = count_steps(by_events);
  if (options.record->slices > 0 && steps <= effort_for_timeline * options.effort) {
    return simulate_problem(call.system, call.whole, options, call.own_choices).record->timeline;
  }
  return {
      .size = call.whole.call.size,
      .ranks = call.whole.layout.ranks(),
      .notes = {"The tokens were summed on each link, so there are no slices; sim run --exact has them."}};
}

}  // namespace

Timing predict_by_link_sums(const ReducedCall& call, const SimulationOptions& options) {
  LinkSums sums(call, options.record != nullptr);
  Timing timing = in_a_loop({sums.time_kernel()}, call.system, {.lone_call = true});
  timing.basis = Basis::link_sums;
  timing.reduction = std::string(call.reduction.fewer_communicators ? "fewer communicators, " : "") +
                     "link sums" + (sums.sampled() ? ", fewer flows" : "");
  if (options.record != nullptr)
    timing.record = std::make_shared<CallRecord>(
        CallRecord{.links = sums.links(), .timeline = draw_timeline(call, options)});
  return timing;
}

}  // namespace collsim::inline reduce
