#include "validate/check/probes.hpp"

#include <algorithm>
#include <numeric>

#include "model/base/parallel.hpp"
#include "sim/reduce/screening.hpp"

namespace collsim::check {
namespace {

/// Past so many ranks, fewer sizes are tried.
constexpr int cheap_ranks = 16;

/// How often a diagnosis times the probes, in runs of the healthy job: for all changes, or where those are
/// screened, for the causes that are listed.
constexpr double usual_changes = 30;
constexpr double usual_changes_if_screened = 6;

/// A fault can keep a large job's middle sizes on the event engine, for seconds each.
constexpr WorkTime quick_prediction(0.1);
/// Of the largest probe, for a change that is only a guess.
constexpr WorkTime affordable_prediction(0.5);

/// The largest point, and others at growing distances below it. The smallest sizes all say much the same, and
/// so do the largest.
std::vector<std::size_t> pick_probes(const std::vector<CheckedPoint>& points, int ranks) {
  std::vector<std::size_t> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return points[i].call.size; });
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

}  // namespace

Probes::Probes(const Experiment& healthy, const std::vector<CheckedPoint>& points, const RunOptions& options)
    : healthy_(healthy),
      points_(points),
      options_(options),
      indices_(pick_probes(points, system().layout().ranks())),
      corrections_(size(), 1) {
  std::vector<Call> calls;
  std::vector<Choice> choices;
  for (const std::size_t index : indices_) {
    const Call& call = calls.emplace_back(points[index].call);
    if (has_rough_time(system(), call, choices.emplace_back(healthy.plan().choose(call, options.stop())),
                       options))
      are_rough_ = true;
  }
  if (options.announce) {
    const Forecast once = forecast_calls(system(), calls, /*exact=*/false);
    options.announce(once.times(are_rough_ ? usual_changes_if_screened : usual_changes), "slow runs");
  }
  if (!are_rough_) return;
  parallel_for(size(), options.jobs, [&](std::size_t probe) {
    const Time rough = screen_call(system(), calls[probe], choices[probe], options).time;
    if (rough > Time()) corrections_[probe] = ratio((*this)[probe].predicted, rough);
  });
}

bool Probes::can_afford(const Edits& change) const {
  if (!are_rough_) return true;
  try {
    const Experiment changed = with_failures(healthy_, change);
    const Call& call = (*this)[0].call;
    return has_rough_time(changed.system(), call, changed.plan().judged_by(nullptr).choose(call), options_) ||
           forecast_calls(changed.system(), {&call, 1}, /*exact=*/false).total <= affordable_prediction;
  } catch (const CannotRun&) {
    return true;
  }
}

std::vector<Time> Probes::screen(const Edits& change, std::size_t count) const {
  try {
    const Experiment changed = with_failures(healthy_, change);
    std::vector<Time> times;
    for (std::size_t probe = 0; probe < count; ++probe) {
      const Call& call = (*this)[probe].call;
      if (!are_rough_) {
        times.push_back(changed.predict_call(call, options_).time());
        continue;
      }
      const auto [time, is_rough] =
          screen_call(changed.system(), call, changed.plan().choose(call, options_.stop()), options_);
      times.push_back(is_rough ? time.scaled(corrections_[probe]) : time);
    }
    return times;
  } catch (const CannotRun&) {
    return {};  // As with NVLS off under NCCL_ALGO=NVLS. The job did run, so this is not what it had.
  }
}

std::vector<std::optional<Time>> Probes::predict(const Edits& change) const {
  const Experiment changed = with_failures(healthy_, change);
  std::vector<std::optional<Time>> times(size());
  share_work(size(), options_, [&](std::size_t probe) {
    const Call& call = (*this)[probe].call;
    if (probe == 0 || forecast_calls(changed.system(), {&call, 1}, /*exact=*/false).total <= quick_prediction)
      times[probe] = changed.predict_call(call, options_).time();
  });
  return times;
}

}  // namespace collsim::check
