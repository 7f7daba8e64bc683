#include "validate/check/causes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "model/hardware/wording.hpp"
#include "validate/logs/statistics.hpp"

namespace collsim::check {
namespace {

/// Whether the times cannot tell two theories apart, and neither is much the commoner.
bool are_tied(const Theory& leader, const Theory& other) {
  // Misfits are in half-widths of the expected range. Healthy runs scatter by about this much, so a smaller
  // difference proves nothing.
  constexpr double usual_misfit = 0.35;
  constexpr double notable_odds = 4;
  return leader.faults.front().in_log == other.faults.front().in_log && leader.fits() == other.fits() &&
         other.misfit() <= std::hypot(leader.misfit(), usual_misfit) &&
         other.surprise() - leader.surprise() <= std::log(notable_odds);
}

/// What the logs say for a fault, as the start of its evidence.
std::string words_of_the_log(const Guess& fault, const Clues& clues) {
  if (clues.shown.contains(fault.suspect))
    return fmt::format("the log shows {}; ", clues.shown.at(fault.suspect).detail);
  if (clues.hinted.contains(fault.suspect))
    return fmt::format("the log shows {}; ", clues.hinted.at(fault.suspect));
  return fault.in_log ? "another run's log shows it; " : "";
}

std::string words_on_other_runs(const Theory& theory, std::size_t own) {
  const int others = static_cast<int>(theory.accounts.size()) - 1;
  const auto fitted =
      std::ranges::count(theory.accounts, true, &Account::fits) - (theory.accounts[own].fits ? 1 : 0);
  return others == 0 ? "" : fmt::format("; it fits {} of {}", fitted, count_of(others, "other run"));
}

Cause cause_of(const Theory& theory, const Testimony& testimony, std::size_t own) {
  const Account& account = theory.accounts[own];
  const Probes& probes = testimony.probes;
  const CheckedRun& run = testimony.run;
  const Clues& clues = testimony.clues();
  Cause cause{.fits = theory.fits() && account.fits,
              .in_log = clues.shown.contains(theory.faults.front().suspect)};
  for (const Guess& fault : theory.faults) {
    const bool first = cause.cause.empty();
    cause.cause += fmt::format("{}{}", first ? "" : " and ", fault.suspect.name);
    cause.detail += first ? "" : "; ";
    cause.detail +=
        theory.faults.size() > 1 ? fmt::format("{} ({})", fault.suspect.name, fault.detail) : fault.detail;
    cause.next_step += fmt::format("{}{}", first ? "" : ". Also: ", fault.suspect.next_step);
    cause.evidence += words_of_the_log(fault, clues);
  }
  cause.curve.resize(run.points.size());
  std::vector<double> misses;
  const std::vector<std::optional<Time>>& times = account.predicted;
  for (std::size_t i = 0; i < times.size(); ++i) {
    cause.curve[probes.index_of(i)] = times[i];
    if (const std::optional<Time>& time = times[i])
      misses.push_back(std::abs(ratio(*time, probes[i].measured) - 1));
  }
  cause.misfit = logs::median_of(misses);

  const CheckedPoint& largest = probes[0];
  const auto busbw_of = [&](Time time) {
    const double busbw = run.busbw(largest, time);
    return fmt::format("{:.{}f}", busbw, busbw < 1 ? 3 : 1);
  };
  const bool with_others = clues.shown.size() > (cause.in_log ? 1 : 0);
  cause.evidence += fmt::format(
      "simulated{}, it gives {} GB/s at {} where the {} has {}, and over {} it is off by {:.0f}% "
      "at the median and {:.0f}% at most",
      with_others ? " with what else the log shows" : "", busbw_of(times.front().value()),
      describe_size(largest.call.size), testimony.expectation.source, busbw_of(largest.measured),
      count_of(static_cast<int>(misses.size()), "size"), 100 * cause.misfit, 100 * std::ranges::max(misses));
  cause.evidence += words_on_other_runs(theory, own);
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
void add_lookalikes(const Testimony& testimony) {
  const Probes& probes = testimony.probes;
  const CheckedPoint& largest = probes[0];
  std::vector<std::string> flags;
  for (const Severity& change :
       innocent_changes(probes.system(), largest.algorithm, testimony.expectation.network_assumed)) {
    if (!probes.can_afford(change.edits)) continue;
    for (const Time time : probes.screen(change.edits, 1)) {
      const double position = testimony.range.position(largest.call.size, largest.measured, time);
      if (ratio(time, largest.predicted) >= least_effect && std::abs(position) <= 1)
        flags.push_back(change.detail);
    }
  }
  if (!flags.empty())
    testimony.run.doubts.push_back(
        fmt::format("the largest size would be normal with {}; add that if it is how the job ran",
                    fmt::join(flags, " or ")));
}

void note_on_causes(const Testimony& testimony, std::set<Suspect> cleared) {
  CheckedRun& run = testimony.run;
  if (testimony.clues().shown.empty()) add_lookalikes(testimony);
  if (std::ranges::none_of(run.causes, &Cause::fits)) {
    run.notes.emplace_back(
        "none of the usual suspects reproduces this curve: there may be several faults, other jobs on the "
        "machines, or hardware other than assumed");
  }
  if (!run.causes.empty() && run.causes.front().fits)
    note_unexplained_delay(run.causes.front(), testimony.probes, run);
  for (const auto& [suspect, words] : testimony.clues().hinted) {
    if (std::ranges::count(run.causes, suspect.name, &Cause::cause) == 0)
      run.notes.push_back(fmt::format("the log shows {}; {}", words, suspect.next_step));
  }
  cleared.insert(testimony.clues().ruled_out.begin(), testimony.clues().ruled_out.end());
  std::vector<std::string_view> names;
  names.reserve(cleared.size());
  for (const Suspect suspect : cleared) names.push_back(suspect.name);
  if (!names.empty()) run.notes.push_back(fmt::format("NCCL's lines rule out: {}", fmt::join(names, ", ")));
}

}  // namespace

void report_causes(const std::vector<Theory>& theories, const Testimonies& runs) {
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!runs[i].is_slow()) continue;
    std::vector<Cause>& causes = runs[i].run.causes;
    const Theory* leader = nullptr;  // of the causes that share the last place
    for (const Theory& theory : theories) {
      // Another run may have had a setting of its own.
      const Guess& fault = theory.faults.front();
      if (fault.in_log && runs[i].clues().ruled_out.contains(fault.suspect)) continue;
      const bool tied = leader != nullptr && are_tied(*leader, theory);
      const int place = tied ? causes.back().place : static_cast<int>(causes.size()) + 1;
      if (!tied) leader = &theory;
      causes.emplace_back(cause_of(theory, runs[i], i)).place = place;
    }
    note_on_causes(runs[i], cleared_suspects(runs));
  }
}

}  // namespace collsim::check
