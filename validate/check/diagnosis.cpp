#include "validate/check/diagnosis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "model/hardware/wording.hpp"
#include "validate/check/probes.hpp"
#include "validate/check/range.hpp"
#include "validate/logs/statistics.hpp"

namespace collsim::check {
namespace {

/// A change that slows the largest size by less is no cause.
constexpr double least_effect = 1.05;
/// One that misses the largest size by more is not worth a curve.
constexpr double farthest_miss = 1.6;
/// Misfits are in half-widths of the expected range. Healthy runs scatter by about this much, so a smaller
/// difference between two causes proves nothing.
constexpr double usual_misfit = 0.35;

/// Small sizes stray far in healthy runs too, so a curve that fits may leave the range at some.
constexpr double widest_fit = 1.5;

/// One severity, set beside the log.
struct Fit {
  Suspect suspect;
  std::string detail;
  Edits change;
  std::vector<Time> times;  // at the probes, as screened
  double misfit = 0;        // the root mean square of their positions in the range
  double score = 0;         // that, with a handicap for the freedom of its failure mode
  bool fits = false;
};

/// Finds the severity of a failure mode that comes nearest to a run.
class SeveritySearch {
 public:
  /// `beneath` is what the log shows of other suspects.
  SeveritySearch(const Probes& probes, const ExpectedRange& range, const FailureMode& mode, Edits beneath)
      : probes_(probes), range_(range), mode_(mode), beneath_(std::move(beneath)) {}

  /// A suspect that the log shows is worth a fit however far off it is.
  std::optional<Fit> best(bool shown) {
    const CheckedPoint& largest = probes_[0];
    const std::vector<Time> without =
        shown || beneath_.empty() ? std::vector{largest.predicted} : probes_.screen(beneath_, 1);
    if (without.empty()) return std::nullopt;
    std::map<int, Fit> tried;
    Time target = largest.measured;
    // The largest size alone is noisy, so a second pass aims at where the first curve says it should be.
    for (int pass = 0; pass < 2; ++pass) {
      const int severity = nearest(target);
      const Time time = largest_time(severity);
      const bool far = std::abs(std::log(ratio(time, target))) > std::log(farthest_miss);
      if (tried.contains(severity) || time == Time::never() || (far && !shown)) break;
      if (ratio(time, without.front()) < least_effect && !shown) break;
      std::vector<Time> times = probes_.screen(change_of(severity), probes_.size());
      if (times.empty() || judged_effect(times) < least_effect) break;
      target = time.scaled(judged_shortfall(times));
      tried.emplace(severity, fit_of(severity, std::move(times)));
    }
    if (tried.empty()) return std::nullopt;
    return std::ranges::min_element(tried, {}, [](const auto& entry) { return entry.second.score; })->second;
  }

 private:
  Edits change_of(int severity) const {
    Edits change = beneath_;
    change.insert(change.end(), mode_.severities[severity].edits.begin(),
                  mode_.severities[severity].edits.end());
    return change;
  }

  Time largest_time(int severity) {
    const auto [entry, is_new] = largest_.try_emplace(severity, Time::never());
    if (is_new) {
      for (const Time time : probes_.screen(change_of(severity), 1)) entry->second = time;
    }
    return entry->second;
  }

  /// Bisects a short list of severities. On a long one the time is near geometric, so it is interpolated.
  int nearest(Time target) {
    const int last = static_cast<int>(mode_.severities.size()) - 1;
    int low = 0;
    int high = last;
    int next = last / 2;
    while (high - low > 1) {
      const int severity = std::clamp(next, low + 1, high - 1);
      const double miss = std::log2(ratio(target, largest_time(severity)));
      (miss > 0 ? low : high) = severity;
      const double steps_away = miss * mode_.steps_per_doubling;
      if (mode_.steps_per_doubling > 0 && std::abs(steps_away) < 0.5) return severity;
      // Where the link is not yet the limit, a step changes nothing and says little.
      const bool flat = ratio(largest_time(severity), probes_[0].predicted) < least_effect;
      next = mode_.steps_per_doubling > 0 && !flat ? severity + static_cast<int>(std::lround(steps_away))
                                                   : (low + high) / 2;
    }
    const auto miss = [&](int severity) { return std::abs(std::log(ratio(largest_time(severity), target))); };
    return miss(high) < miss(low) ? high : low;
  }

  /// A figure for each judged probe, from its point and its simulated time.
  std::vector<double> over_judged(const std::vector<Time>& times, const auto& figure) const {
    std::vector<double> figures;
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (probes_[i].judged) figures.push_back(figure(probes_[i], times[i]));
    }
    return figures;
  }

  double judged_shortfall(const std::vector<Time>& times) const {
    return logs::median_of(
        over_judged(times, [](const CheckedPoint& point, Time time) { return ratio(point.measured, time); }));
  }

  double judged_effect(const std::vector<Time>& times) const {
    return logs::median_of(over_judged(
        times, [](const CheckedPoint& point, Time time) { return ratio(time, point.predicted); }));
  }

  /// The root mean square of the probes' positions in a range, with the small sizes' far misses cut short.
  double misfit_in(const ExpectedRange& range, const std::vector<Time>& times) const {
    constexpr double farthest = 3;
    double sum = 0;
    for (std::size_t i = 0; i < times.size(); ++i) {
      const double off = std::abs(range.position(probes_[i].call.size, probes_[i].measured, times[i]));
      sum += std::pow(probes_[i].judged ? off : std::min(off, farthest), 2);
    }
    return std::sqrt(sum / static_cast<double>(times.size()));
  }

  Fit fit_of(int severity, std::vector<Time> times) const {
    // Over TCP the model is as weak as it is there, whatever the healthy platform.
    const ExpectedRange own = mode_.suspect == suspects::tcp ? ExpectedRange(Platform::tcp) : range_;
    const Verdict verdict = verdict_on(over_judged(times, [&](const CheckedPoint& point, Time time) {
      return own.position(point.call.size, point.measured, time);
    }));
    const double misfit = misfit_in(range_, times);
    // A mode of many severities can match any large size by chance: Occam's factor, spread over the probes.
    const double handicap =
        std::pow(static_cast<double>(mode_.severities.size()), 1 / static_cast<double>(times.size() + 8));
    const bool fits = verdict == Verdict::normal && misfit_in(own, times) <= widest_fit;
    constexpr double exact = 0.02;  // so that the handicap also parts two perfect fits
    return {mode_.suspect,
            mode_.severities[severity].detail,
            change_of(severity),
            std::move(times),
            misfit,
            std::hypot(misfit, exact) * handicap,
            fits};
  }

  const Probes& probes_;
  const ExpectedRange& range_;
  const FailureMode& mode_;
  Edits beneath_;
  std::map<int, Time> largest_;  // by severity; never if it cannot run
};

/// What the log shows takes the place of guesses at it, but for the NICs and the speed of a fallback to TCP.
std::vector<FailureMode> modes_in_view_of(const Clues& clues, const System& system) {
  std::vector<FailureMode> modes = failure_modes_of(system);
  std::erase_if(modes, [&](const FailureMode& mode) {
    return clues.ruled_out.contains(mode.suspect) ||
           (clues.shown.contains(mode.suspect) && mode.suspect != suspects::tcp);
  });
  for (FailureMode& mode : modes) {
    if (mode.suspect != suspects::few_channels || !clues.channels) continue;
    mode.severities = {{fmt::format("the {} of the log", *clues.channels),
                        {{"nccl.env.NCCL_MAX_NCHANNELS", *clues.channels}}}};
  }
  for (const auto& [suspect, clue] : clues.shown) modes.push_back({suspect, {clue}});
  return modes;
}

/// What the log shows of the other suspects.
Edits shown_beside(const Clues& clues, Suspect suspect) {
  Edits edits;
  for (const auto& [other, clue] : clues.shown) {
    if (other != suspect) edits.insert(edits.end(), clue.edits.begin(), clue.edits.end());
  }
  return edits;
}

/// Takes out the guesses that would be slow to simulate, and says so.
void drop_costly_guesses(std::vector<FailureMode>& modes, const Probes& probes, const Clues& clues,
                         CheckedRun& run) {
  std::vector<std::string> dropped;
  std::erase_if(modes, [&](const FailureMode& mode) {
    const Severity& mildest = mode.severities.front();
    Edits change = shown_beside(clues, mode.suspect);
    change.insert(change.end(), mildest.edits.begin(), mildest.edits.end());
    if (clues.shown.contains(mode.suspect) || probes.can_afford(change)) return false;
    dropped.push_back(fmt::format("{} ({})", mode.suspect.name, mildest.detail));
    return true;
  });
  if (!dropped.empty())
    run.notes.push_back(
        fmt::format("too slow to simulate on this job, so not tried: {}", fmt::join(dropped, ", ")));
}

/// The best fit of each suspect, likeliest first.
std::vector<Fit> find_fits(const std::vector<FailureMode>& modes, const Probes& probes, const Clues& clues,
                           const ExpectedRange& range, const RunOptions& options) {
  std::vector<std::optional<Fit>> found(modes.size());
  share_work(modes.size(), options, [&](std::size_t i) {
    const Suspect suspect = modes[i].suspect;
    const Edits beneath = shown_beside(clues, suspect);
    // A setting in the log that costs nothing by itself is not to be blamed for what the others cost.
    const bool shown = clues.shown.contains(suspect);
    if (!shown || beneath.empty() || SeveritySearch(probes, range, modes[i], {}).best(shown))
      found[i] = SeveritySearch(probes, range, modes[i], beneath).best(shown);
  });

  std::vector<Fit> fits;
  for (std::optional<Fit>& fit : found) {
    if (fit) fits.push_back(std::move(*fit));
  }
  std::ranges::sort(fits, {}, [&](const Fit& fit) {
    return std::tuple(!clues.shown.contains(fit.suspect), !fit.fits, fit.score, fit.suspect, fit.detail);
  });
  std::set<Suspect> seen;
  std::erase_if(fits, [&](const Fit& fit) { return !seen.insert(fit.suspect).second; });
  return fits;
}

Cause cause_of(const Fit& fit, const Probes& probes, const Clues& clues, const CheckedRun& run) {
  Cause cause{.cause = std::string(fit.suspect.name),
              .detail = fit.detail,
              .next_step = std::string(fit.suspect.next_step),
              .fits = fit.fits,
              .in_log = clues.shown.contains(fit.suspect)};
  cause.curve.resize(run.points.size());
  std::vector<double> misses;
  const std::vector<std::optional<Time>> times =
      probes.are_rough() ? probes.predict(fit.change)
                         : std::vector<std::optional<Time>>(fit.times.begin(), fit.times.end());
  for (std::size_t i = 0; i < times.size(); ++i) {
    cause.curve[probes.index_of(i)] = times[i];
    if (const std::optional<Time>& time = times[i])
      misses.push_back(std::abs(ratio(*time, probes[i].measured) - 1));
  }
  cause.misfit = logs::median_of(misses);

  const CheckedPoint& largest = probes[0];
  if (cause.in_log) cause.evidence = fmt::format("the log shows {}; ", clues.shown.at(fit.suspect).detail);
  const bool with_others = clues.shown.size() > (cause.in_log ? 1 : 0);
  cause.evidence += fmt::format(
      "simulated{}, it gives {:.1f} GB/s at {} where the log has {:.1f}, and over {} it is off by {:.0f}% "
      "at the median and {:.0f}% at most",
      with_others ? " with what else the log shows" : "", run.busbw(largest, times.front().value()),
      describe_size(largest.call.size), run.busbw(largest, largest.measured),
      count_of(static_cast<int>(misses.size()), "size"), 100 * cause.misfit, 100 * std::ranges::max(misses));
  return cause;
}

/// A few small sizes cannot spoil a fit, so it may pass over a delay that every call has.
void note_unexplained_delay(const Cause& first, const Probes& probes, CheckedRun& run) {
  constexpr Bytes small_size = 128_KiB;
  constexpr double notable = 2.5;
  const CheckedPoint& smallest = probes[probes.size() - 1];
  const std::optional<Time>& explained = first.curve[probes.index_of(probes.size() - 1)];
  if (!explained || smallest.call.size > small_size) return;
  const double excess = ratio(smallest.measured, *explained);
  if (excess < notable) return;
  run.notes.push_back(
      fmt::format("at {} a call takes {:.1f} times as long as the first cause explains; such a delay may "
                  "come from {}busy CPUs",
                  describe_size(smallest.call.size), excess,
                  run.nodes > 1 ? "a network such as TCP or EFA, or from " : ""));
}

/// Says which healthy jobs would print the same at the largest size.
void add_lookalikes(const Probes& probes, const Expectation& expectation, const ExpectedRange& range,
                    CheckedRun& run) {
  const CheckedPoint& largest = probes[0];
  std::vector<std::string> flags;
  for (const auto& [flag, change] :
       innocent_changes(probes.system(), largest.algorithm, expectation.network_assumed)) {
    if (!probes.can_afford(change)) continue;
    for (const Time time : probes.screen(change, 1)) {
      const double position = range.position(largest.call.size, largest.measured, time);
      if (ratio(time, largest.predicted) >= least_effect && std::abs(position) <= 1) flags.push_back(flag);
    }
  }
  if (!flags.empty())
    run.doubts.push_back(
        fmt::format("the largest size would be normal with {}; add that if it is how the job ran",
                    fmt::join(flags, " or ")));
}

}  // namespace

void diagnose(const Expectation& expectation, const RunOptions& options, CheckedRun& run) {
  constexpr std::size_t fewest_listed = 3;
  const Clues& clues = expectation.clues;
  const Probes probes(expectation.healthy, run.points, options);
  const ExpectedRange range(platform_of(expectation.healthy.system()));
  std::vector<FailureMode> modes = modes_in_view_of(clues, probes.system());
  drop_costly_guesses(modes, probes, clues, run);
  const std::vector<Fit> fits = find_fits(modes, probes, clues, range, options);
  if (clues.shown.empty()) add_lookalikes(probes, expectation, range, run);

  const double scatter = usual_misfit * (probes.are_rough() ? 1.5 : 1);  // Screening adds an error.
  const Fit* leader = nullptr;  // of the causes that share the last place
  for (const Fit& fit : fits) {
    const bool log_explains_it = !run.causes.empty() && run.causes.front().in_log && run.causes.front().fits;
    const bool enough = log_explains_it || (!fit.fits && run.causes.size() >= fewest_listed);
    if (enough && !clues.shown.contains(fit.suspect)) break;
    Cause cause = cause_of(fit, probes, clues, run);
    const bool tied = leader != nullptr && run.causes.back().in_log == cause.in_log &&
                      leader->fits == fit.fits && fit.misfit <= std::hypot(leader->misfit, scatter);
    cause.place = tied ? run.causes.back().place : static_cast<int>(run.causes.size()) + 1;
    if (!tied) leader = &fit;
    run.causes.push_back(std::move(cause));
  }

  if (std::ranges::none_of(run.causes, &Cause::fits)) {
    run.notes.emplace_back(
        "none of the usual suspects reproduces this curve: there may be several faults, other jobs on the "
        "machines, or hardware other than assumed");
  }
  if (!run.causes.empty() && run.causes.front().fits) note_unexplained_delay(run.causes.front(), probes, run);
  std::vector<std::string_view> cleared;
  for (const Suspect suspect : clues.ruled_out) cleared.push_back(suspect.name);
  if (!cleared.empty())
    run.notes.push_back(fmt::format("NCCL's lines rule out: {}", fmt::join(cleared, ", ")));
}

}  // namespace collsim::check
