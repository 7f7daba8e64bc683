#include "sim/study/bystanders.hpp"

#include <fmt/core.h>

#include <cmath>

#include "model/base/parallel.hpp"
#include "model/base/unit_text.hpp"
#include "model/scenario/distance.hpp"
#include "sim/study/judge.hpp"

namespace collsim::inline study {
namespace {

constexpr std::array timed_collectives{
    Collective::all_reduce, Collective::all_gather, Collective::reduce_scatter, Collective::broadcast,
    Collective::reduce,     Collective::sendrecv,   Collective::alltoall};

/// Rounded as nccl-tests rounds; a size that rounds to nothing is left out.
void add_call(std::vector<Call>& calls, Call call, int ranks) {
  if (has_blocks(call.collective)) call.size = round_down(call.size, 16_B * ranks);
  if (call.size > 0_B) calls.push_back(call);
}

/// Each collective from 1 KiB to 1 GiB and at the sizes given.
std::vector<Call> usual_calls(int ranks, int factor, std::vector<Bytes> sizes) {
  for (Bytes size = 1_KiB; size <= 1_GiB; size = size * factor) sizes.push_back(size);
  std::vector<Call> calls;
  for (const Collective collective : timed_collectives) {
    for (const Bytes size : sizes) add_call(calls, {collective, size}, ranks);
  }
  return calls;
}

/// Those of the calls that a communicator of another size could make too.
std::vector<Call> similar_calls(const std::vector<Call>& calls, int ranks) {
  std::vector<Call> similar;
  for (const Call& call : calls) {
    if (std::ranges::count(timed_collectives, call.collective) > 0)
      add_call(similar, {call.collective, call.size}, ranks);
  }
  return similar;
}

/// None for a call that would fail. A closed tuner's choices take simulations, hence the threads.
std::vector<std::optional<Choice>> choices_under(const std::optional<Experiment>& trial,
                                                 const std::vector<Call>& calls, const RunOptions& options) {
  std::vector<std::optional<Choice>> choices(calls.size());
  if (!trial) return choices;
  parallel_for(calls.size(), trial->plan().tuner() == Chooser::closed_tuner ? options.jobs : 1,
               [&](std::size_t i) {
                 try {
                   choices[i] = trial->plan().choose(calls[i], options.stop());
                 } catch (const CannotRun&) {
                   choices[i].reset();
                 }
               });
  return choices;
}

/// The factor by which the ratio of two screened times may be off. Rough times of one algorithm and protocol
/// err alike.
double doubt_between(const ScreenedTime& one, const Choice& its_choice, const ScreenedTime& other,
                     const Choice& other_choice) {
  if (!one.is_rough && !other.is_rough) return 1;
  const bool alike = one.is_rough == other.is_rough && its_choice.algorithm == other_choice.algorithm &&
                     its_choice.protocol == other_choice.protocol;
  return alike ? std::sqrt(rough_error) : rough_error;
}

double severity(const std::optional<Harm>& harm) { return harm ? harm->slowdown.value_or(HUGE_VAL) : 0; }

}  // namespace

// The buffers that fill a long round trip gain several times over, and always cost some call inside a node a
// tenth.
double tolerated_slowdown(const Scenario& scenario) { return spans_distance(scenario) ? 1.25 : 1.05; }

std::string Harm::describe() const {
  const std::string victim = fmt::format("{} of {} {}", name(call.collective), to_string(call.size), where);
  return slowdown ? fmt::format("makes {} take {:.2f} times as long", victim, *slowdown)
                  : fmt::format("makes {} fail", victim);
}

Bystanders::Bystanders(const Scenario& scenario, Setup before, const RunOptions& options)
    : scenario_(scenario),
      before_(std::move(before)),
      options_(options),
      tolerated_(tolerated_slowdown(scenario)) {
  options_.exact = false;
  for (const RankGroup& ranks : likely_groups(scenario)) {
    const int count =
        ranks.members.empty() ? scenario.ranks() : static_cast<int>(ranks.members.front().size());
    const bool is_scenarios = ranks.members == scenario.split;
    const auto add = [&](OtherCalls from, std::vector<Call> few, std::vector<Call> all) {
      if (is_scenarios) all.insert(all.end(), scenario.calls.begin(), scenario.calls.end());
      Group& group = groups_.emplace_back(Group{ranks, from, std::move(few), std::move(all)});
      group.before = plan(group, before_);
    };
    if (!ranks.in_node) {
      add(OtherCalls::similar, similar_calls(representative_calls(scenario.calls), count),
          similar_calls(scenario.calls, count));
    }
    add(ranks.in_node ? OtherCalls::in_node : OtherCalls::any, few_calls(count),
        usual_calls(count, 2, {8_B, 128_B, 512_B, 8_GiB}));
  }
}

std::vector<Call> Bystanders::few_calls(int ranks) { return usual_calls(ranks, 16, {}); }

/// None if NCCL could not connect those ranks.
std::optional<Experiment> Bystanders::plan(const Group& group, const Setup& setup) const {
  try {
    return Experiment(for_group(scenario_, group.ranks), setup.environment, setup.table);
  } catch (const CannotRun&) {
    return std::nullopt;
  }
}

/// Adds the times that are not known.
void Bystanders::screen(const Experiment& trial, const std::vector<Call>& calls,
                        const std::vector<std::optional<Choice>>& choices, Times& times) const {
  std::vector<std::pair<std::size_t, ScreenedTime*>> work;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (!choices[i]) continue;
    const auto [entry, is_new] = times.try_emplace(way_of(trial.plan(), calls[i], choices[i].value()));
    if (is_new) work.emplace_back(i, &entry->second);
  }
  std::ranges::stable_sort(work, std::greater(), [&](const auto& item) { return calls[item.first].size; });
  share_work(work.size(), options_, [&](std::size_t item) {
    const auto [i, time] = work[item];
    *time = screen_call(trial.system(), calls[i], choices[i].value(), options_);
  });
}

std::optional<Harm> Bystanders::worst_of(Group& group, const std::optional<Experiment>& trial,
                                         const Setup& setup, const std::vector<Call>& calls) {
  Times& old_times = group.times[SearchSpace::unsearched(before_.environment)];
  Times& new_times = group.times[SearchSpace::unsearched(setup.environment)];
  std::vector<std::optional<Choice>> before = choices_under(group.before, calls, options_);
  std::vector<std::optional<Choice>> after = choices_under(trial, calls, options_);
  const auto old_way = [&](std::size_t i) {
    return way_of(group.before->plan(), calls[i], before[i].value());
  };
  const auto new_way = [&](std::size_t i) { return way_of(trial->plan(), calls[i], after[i].value()); };
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (before[i] && !after[i]) return Harm{group.ranks.where, calls[i]};
    if (!before[i] || (&old_times == &new_times && old_way(i) == new_way(i)))
      before[i] = after[i] = std::nullopt;
  }
  if (!group.before || !trial) return std::nullopt;
  screen(*group.before, calls, before, old_times);
  screen(*trial, calls, after, new_times);

  const auto slowdown_of = [&](std::size_t i) {
    return ratio(new_times.at(new_way(i)).time,
                 std::max(old_times.at(old_way(i)).time, Time::from_whole_ps(1)));
  };
  std::vector<std::pair<double, std::size_t>> suspects;  // each call, after the most that it may be slowed
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (!before[i]) continue;
    suspects.emplace_back(slowdown_of(i) * doubt_between(old_times.at(old_way(i)), before[i].value(),
                                                         new_times.at(new_way(i)), after[i].value()),
                          i);
  }
  std::ranges::stable_sort(suspects, std::greater(), [](const auto& suspect) { return suspect.first; });
  const auto confirm = [&](ScreenedTime& known, const Experiment& job, const Call& call,
                           const Choice& choice) {
    if (known.is_rough) known = {run_call(job.system(), call, choice, options_).time()};
  };
  std::optional<Harm> worst;
  for (const auto& [most, i] : suspects) {
    const double to_pass = std::max(tolerated_, severity(worst));
    if (most <= to_pass) break;
    confirm(old_times.at(old_way(i)), *group.before, calls[i], before[i].value());
    confirm(new_times.at(new_way(i)), *trial, calls[i], after[i].value());
    if (slowdown_of(i) > to_pass) worst = Harm{group.ranks.where, calls[i], slowdown_of(i)};
  }
  return worst;
}

std::optional<Harm> Bystanders::find_harm(const Setup& setup, OtherCalls others, Sizes sizes) {
  if (setup == before_) return std::nullopt;
  std::vector<std::optional<std::optional<Experiment>>> trials(groups_.size());
  for (const auto calls : {&Group::harmed, &Group::few, &Group::all}) {
    if (calls == &Group::all && sizes == Sizes::few) break;
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      Group& group = groups_[i];
      if (others < group.counts_from || (group.*calls).empty()) continue;
      if (!trials[i]) trials[i] = plan(group, setup);
      std::optional<Harm> harm = worst_of(group, trials[i].value(), setup, group.*calls);
      if (!harm) continue;
      if (calls != &Group::harmed) group.harmed.push_back(harm->call);
      return harm;
    }
  }
  return std::nullopt;
}

std::optional<Harm> Bystanders::worst_harm(const Setup& setup, OtherCalls others) {
  std::optional<Harm> worst;
  for (Group& group : groups_) {
    if (others < group.counts_from) continue;
    std::vector<Call> calls = group.few;
    calls.insert(calls.end(), group.harmed.begin(), group.harmed.end());
    std::optional<Harm> harm = worst_of(group, plan(group, setup), setup, calls);
    if (severity(harm) > severity(worst)) worst = std::move(harm);
  }
  return worst;
}

Forecast forecast_other_calls(const System& system) {
  Forecast sum;
  for (const Call& call : Bystanders::few_calls(system.layout().ranks())) {
    try {
      sum += forecast_calls(system, {&call, 1}, false);
    } catch (const CannotRun&) {
      continue;  // The scenario's settings rule this call out, so it is not timed.
    }
  }
  return sum;
}

}  // namespace collsim::inline study
