#include "validate/check/diagnosis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "model/hardware/wording.hpp"
#include "validate/check/severity_search.hpp"
#include "validate/logs/statistics.hpp"

namespace collsim::check {
namespace {

/// Misfits are in half-widths of the expected range. Healthy runs scatter by about this much, so a smaller
/// difference between two causes proves nothing.
constexpr double usual_misfit = 0.35;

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

/// Leaves the best fit of each suspect that is worth listing, likeliest first.
void shortlist(std::vector<Fit>& fits, const Clues& clues) {
  constexpr std::size_t fewest_listed = 3;
  const auto in_log = [&](const Fit& fit) { return clues.shown.contains(fit.suspect); };
  std::ranges::sort(fits, {}, [&](const Fit& fit) {
    return std::tuple(!in_log(fit), !fit.fits, fit.score, fit.suspect, fit.detail);
  });
  const bool log_explains_it = !fits.empty() && in_log(fits.front()) && fits.front().fits;
  std::set<Suspect> seen;
  std::vector<Fit> listed;
  for (Fit& fit : fits) {
    const bool enough = log_explains_it || (!fit.fits && listed.size() >= fewest_listed);
    if (enough && !in_log(fit)) break;
    if (seen.insert(fit.suspect).second) listed.push_back(std::move(fit));
  }
  fits = std::move(listed);
}

std::vector<Fit> find_fits(const std::vector<FailureMode>& modes, const Probes& probes, const Clues& clues,
                           const ExpectedRange& range, const RunOptions& options) {
  std::vector<std::optional<Fit>> found(modes.size());
  share_work(modes.size(), options, [&](std::size_t i) {
    const Suspect suspect = modes[i].suspect;
    const Edits beneath = shown_beside(clues, suspect);
    // A setting in the log that costs nothing by itself is not to be blamed for what the others cost.
    const bool shown = clues.shown.contains(suspect);
    if (!shown || beneath.empty() || find_severity(probes, range, modes[i], {}, shown))
      found[i] = find_severity(probes, range, modes[i], beneath, shown);
  });

  std::vector<Fit> fits;
  for (std::optional<Fit>& fit : found) {
    if (fit) fits.push_back(std::move(*fit));
  }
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
  const std::vector<std::optional<Time>>& times = fit.predicted;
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
  const Clues& clues = expectation.clues;
  const Probes probes(expectation.healthy, run.points, options);
  const ExpectedRange range(platform_of(expectation.healthy.system()));
  std::vector<FailureMode> modes = modes_in_view_of(clues, probes.system());
  drop_costly_guesses(modes, probes, clues, run);
  std::vector<Fit> fits = find_fits(modes, probes, clues, range, options);
  shortlist(fits, clues);
  for (Fit& fit : fits) confirm(fit, probes, range);
  shortlist(fits, clues);
  if (clues.shown.empty()) add_lookalikes(probes, expectation, range, run);

  const Fit* leader = nullptr;  // of the causes that share the last place
  for (const Fit& fit : fits) {
    Cause cause = cause_of(fit, probes, clues, run);
    const bool tied = leader != nullptr && run.causes.back().in_log == cause.in_log &&
                      leader->fits == fit.fits && fit.misfit <= std::hypot(leader->misfit, usual_misfit);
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
