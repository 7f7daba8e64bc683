#include "validate/check/probes.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "model/base/parallel.hpp"
#include "model/nccl/plugin.hpp"
#include "sim/reduce/fastest.hpp"
#include "sim/reduce/screening.hpp"

namespace collsim::check {
namespace {

/// Past so many ranks, fewer sizes are tried.
constexpr int cheap_ranks = 16;

/// How often a diagnosis times the probes, in runs of the healthy job. A faulty one takes longer.
constexpr double usual_changes = 45;

/// A fault can keep a large job's middle sizes on the event engine, for seconds each.
constexpr WorkTime quick_prediction(0.1);
constexpr double most_extra_work = 3;  // times the healthy job's, where that is not quick either
/// Of the largest probe, for a change that is only a guess.
constexpr WorkTime affordable_prediction(0.5);

/// A plan of a large job takes much memory. A diagnosis makes about a hundred.
std::size_t most_kept(int ranks) { return ranks > 2048 ? 32 : 128; }

/// The largest point, and others at growing distances below it. The smallest sizes all say much the same, and
/// so do the largest.
std::vector<std::size_t> pick_probes(const CheckedRun& run, int ranks) {
  const std::vector<CheckedPoint>& points = run.points;
  std::vector<std::size_t> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return points[i].call.size; });
  if (run.verdict != Verdict::slow) return {order.front()};
  const Bytes largest = points[order.front()].call.size;
  const double least_step = points.size() <= 8        ? 1
                            : ranks > 2 * cheap_ranks ? 8
                            : ranks > cheap_ranks     ? 4
                                                      : 2;
  std::vector<std::size_t> probes{order.front()};
  for (const std::size_t i : order) {
    const Bytes size = points[i].call.size;
    const bool plateau = size >= 256_MiB && ranks > cheap_ranks / 2 && points.size() > 8;
    const double step = size < 64_KiB && largest > 1_MiB ? 32 : std::max(least_step, plateau ? 4.0 : 1.0);
    // nccl-tests rounds sizes, so a step may fall a little short.
    if (ratio(points[probes.back()].call.size, size) > std::max(1.0, 0.9 * step)) probes.push_back(i);
  }
  return probes;
}

/// A closed tuner would predict each contender in full to find the fastest.
std::vector<Choice> possible_choices(const Plan& plan, const Call& call, const std::stop_token& stop) {
  const Plugin* plugin = plan.settings().plugin.get();
  std::vector<Choice> choices;
  for (const Candidate& rival : contenders(plan, call)) {
    // Only the true pick tells whether the job would fail.
    if (plugin != nullptr && !plugin->carries(rival.protocol)) return {plan.choose(call, stop)};
    choices.push_back(plan.choose(call, rival.algorithm, rival.protocol));
  }
  if (choices.empty()) choices.push_back(plan.choose(call, stop));
  return choices;
}

}  // namespace

Probes::Probes(const Experiment& healthy, const CheckedRun& run, const RunOptions& options)
    : healthy_(healthy),
      points_(run.points),
      options_(options),
      indices_(pick_probes(run, system().layout().ranks())),
      corrections_(size(), 1) {
  std::vector<Call> calls;
  std::vector<Choice> choices;
  for (const std::size_t index : indices_) {
    const Call& call = calls.emplace_back(points_[index].call);
    if (has_rough_time(system(), call, choices.emplace_back(healthy.plan().choose(call, options.stop())),
                       options))
      are_rough_ = true;
  }
  if (options.announce && run.verdict == Verdict::slow) {
    const Forecast once = forecast_calls(system(), calls, /*exact=*/false);
    options.announce(once.times(usual_changes * (are_rough_ ? rough_work : 1)), "slow runs");
  }
  if (!are_rough_) return;
  parallel_for(size(), options.jobs, [&](std::size_t probe) {
    const Time rough = screen_call(system(), calls[probe], choices[probe], options).time;
    if (rough > Time()) corrections_[probe] = ratio((*this)[probe].predicted, rough);
  });
}

Experiment Probes::with(const Edits& change) const {
  {
    const std::scoped_lock lock(mutex_);
    const auto known = std::ranges::find(recent_, change, &Changed::first);
    if (known != recent_.end()) return known->second;
  }
  Experiment changed = with_failures(healthy_, change);
  const std::scoped_lock lock(mutex_);
  if (recent_.size() == most_kept(system().layout().ranks())) recent_.pop_front();
  recent_.emplace_back(change, changed);
  return changed;
}

bool Probes::can_afford(const Edits& change) const {
  if (!are_rough_) return true;
  try {
    const Experiment changed = with(change);
    const Call& call = (*this)[0].call;
    return has_rough_time(changed.system(), call, changed.plan().judged_by(nullptr).choose(call), options_) ||
           forecast_calls(changed.system(), {&call, 1}, /*exact=*/false).total <= affordable_prediction;
  } catch (const CannotRun&) {
    return true;
  }
}

Time Probes::time_of(const Edits& change, std::size_t probe, Screened& larger) const {
  if (change.empty()) return (*this)[probe].predicted;
  const Experiment changed = with(change);
  const Call& call = (*this)[probe].call;
  if (!are_rough_) return changed.predict_call(call, options_).time();
  Time fastest = Time::never();
  for (const Choice& choice : possible_choices(changed.plan(), call, options_.stop())) {
    std::optional<int>& seed = larger.seeds[choice.algorithm];
    const ScreenedTime screened = screen_call(changed.system(), call, choice, options_, seed);
    seed = screened.seed;
    fastest =
        std::min(fastest, screened.is_rough ? screened.time.scaled(corrections_[probe]) : screened.time);
  }
  return fastest;
}

std::vector<Time> Probes::screen(const Edits& change, std::size_t count) const {
  std::unique_lock lock(mutex_);
  Screened known = screened_[change];
  lock.unlock();
  try {
    while (known.times.size() < count) known.times.push_back(time_of(change, known.times.size(), known));
  } catch (const CannotRun&) {
    return {};  // As with NVLS off under NCCL_ALGO=NVLS. The job did run, so this is not what it had.
  }
  lock.lock();
  screened_[change] = known;
  known.times.resize(count);
  return known.times;
}

std::optional<Time> Probes::screen_at(const Edits& change, std::size_t probe) const {
  if (probe == 0) {
    const std::vector<Time> times = screen(change, 1);
    return times.empty() ? std::nullopt : std::optional(times.front());
  }
  try {
    Screened none;
    return time_of(change, probe, none);
  } catch (const CannotRun&) {
    return std::nullopt;
  }
}

std::vector<std::optional<Time>> Probes::predict(const Edits& change) const {
  const Experiment changed = with(change);
  std::vector<std::optional<Time>> times(size());
  share_work(size(), options_, [&](std::size_t probe) {
    const Call& call = (*this)[probe].call;
    const auto work_on = [&](const System& job) {
      return forecast_calls(job, {&call, 1}, /*exact=*/false).total;
    };
    const WorkTime work = probe == 0 ? WorkTime() : work_on(changed.system());
    if (work <= quick_prediction || work <= work_on(system()) * most_extra_work)
      times[probe] = changed.predict_call(call, options_).time();
  });
  return times;
}

}  // namespace collsim::check
