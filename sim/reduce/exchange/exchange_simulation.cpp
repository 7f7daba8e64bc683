#include "sim/reduce/exchange/exchange_simulation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/reduce/reduction.hpp"
#include "sim/timing/gpu/call_run.hpp"
#include "sim/timing/hosts.hpp"

namespace collsim::inline reduce {

ExchangeSimulation::ExchangeSimulation(const ReducedCall& call, const Problem& problem,
                                       const ExchangeScope& scope, std::optional<int> peers,
                                       const RecordLimits* record)
    : system_(call.system),
      limits_(record),
      hardware_(system_, loop_),
      roads_(hardware_, scope, record != nullptr ? &meters_ : nullptr) {
  for (std::size_t i = 0; i < system_.communicators(); ++i) {
    const System communicator = system_.communicator(i);
    const Choice choice = call.own_choices ? communicator.plan().choose(problem.call) : problem.choice;
    Party& party = parties_.emplace_back(communicator, Problem{communicator.layout(), problem.call, choice},
                                         scope, peers);
    BatchRun& run = runs_.emplace_back(loop_, roads_, party);
    if (record != nullptr)
      run.watch([this, &party](const BatchRun::Report& report) { add_slice(party, report); });
  }
}

void ExchangeSimulation::step(Progress* progress) {
  if (!loop_.step())
    throw Stall(fmt::format("the simulation of batches stalled at {:.3f} us", loop_.now().us()));
  count_event(loop_, progress);
}

void ExchangeSimulation::add_counts(Timing& timing, Time end) const {
  timing.stats.events = loop_.events();
  for (const BatchRun& run : runs_) {
    timing.stats.transfers += run.transfers();
    timing.sm_utilisation = std::max(timing.sm_utilisation, run.sm_utilisation(end));
  }
}

Timing ExchangeSimulation::run_loop(int calls, const SimulationOptions& options) {
  Hosts hosts(system_, options);
  for (const Party& party : parties_)
    hosts.add(party.system, party.problem.call, party.problem.layout.ranks(), party.launch_costs());
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    hosts[i].end_after(calls);
    runs_[i].start(hosts[i]);
  }
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    while (!hosts[i].time_per_call()) step(options.progress);
  }
  Timing timing = hosts.summarize(roads_.busiest(hosts.end()));
  add_counts(timing, hosts.end());
  return timing;
}

LoneKernel ExchangeSimulation::run_one_call(const SimulationOptions& options) {
  LoneKernel kernel;
  std::deque<OneCall> calls;
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    const std::vector<Time> costs = parties_[i].launch_costs();
    kernel.launch = std::max(kernel.launch, std::ranges::max(costs) * system_.job().gpus_per_thread);
    runs_[i].start(calls.emplace_back(costs.size()));
  }
  Stamp last;
  Timing& timing = kernel.timing;
  const bool reports_mean = measure_of(system_, parties_.front().problem.call, options) == Measure::mean;
  for (const OneCall& call : calls) {
    while (!call.has_ended()) step(options.progress);
    last.wait_for(call.last());
    timing.time += call.last().at() / std::ssize(calls);
    if (reports_mean) kernel.lead += (call.last().at() - call.mean()) / std::ssize(calls);
  }
  if (system_.scenario().workload) timing.time = last.at();
  timing.last_rank = last.at();
  for (std::size_t i = 0; i < limit_names.size(); ++i)
    timing.path[i] = last.spent(static_cast<Limit>(i)).scaled(ratio(timing.time, last.at()));
  timing.busiest = roads_.busiest(last.at());
  timing.stats.calls = 1;
  add_counts(timing, last.at());
  if (limits_ == nullptr) return kernel;

  CallRecord record{.timeline = std::move(timeline_)};
  std::ranges::stable_sort(record.timeline.slices, {}, &Slice::start);
  for (const LinkMeters::Meter& meter : meters_.all()) record.links.push_back(meter.read());
  timing.record = std::make_shared<CallRecord>(std::move(record));
  return kernel;
}

void ExchangeSimulation::add_slice(const Party& party, const BatchRun::Report& report) {
  const auto& [team, channel, start, end, sent] = report;
  const auto shown = static_cast<int>(ceil_div(limits_->ranks, std::ssize(parties_)));
  if (team - party.teams.first_simulated() >= shown || channel >= limits_->channels ||
      std::ssize(timeline_.slices) >= limits_->slices)
    return;
  Finish most{{}, Limit::latency};
  for (std::size_t i = 0; i < limit_names.size(); ++i) {
    const auto limit = static_cast<Limit>(i);
    most.include(end.spent(limit) - start.spent(limit), limit);
  }
  timeline_.slices.push_back({party.system.job_rank(party.teams.rank(team, 0)), channel, 0, start.at(),
                              end.at(), sent, "sendRecv", most.limit});
  timeline_.end = std::max(timeline_.end, end.at());
}

}  // namespace collsim::inline reduce
