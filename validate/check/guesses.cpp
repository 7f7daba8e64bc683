#include "validate/check/guesses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "validate/check/failure_modes.hpp"

namespace collsim::check {
namespace {

/// How many times as likely a suspect is once a log hints at it.
constexpr double hint_weight = 5;

/// Tells a failure mode in the jobs of all runs: its suspect, the words for its worst, and which of those
/// that have the same it is.
using ModeName = std::tuple<Suspect, std::string, int>;

bool is_shown(const Testimonies& runs, Suspect suspect) {
  return std::ranges::any_of(
      runs, [&](const Testimony& run) { return run.is_slow() && run.clues().shown.contains(suspect); });
}

std::map<ModeName, FailureMode> modes_in_view_of(const Testimony& run) {
  const Clues& clues = run.clues();
  std::map<ModeName, FailureMode> modes;
  for (FailureMode& mode : failure_modes_of(run.probes.system())) {
    if (clues.ruled_out.contains(mode.suspect)) continue;
    if (mode.suspect == suspects::few_channels && clues.channels) {
      mode.severities = {{fmt::format("the {} of the log", *clues.channels),
                          {set_variable("NCCL_MAX_NCHANNELS", *clues.channels)}}};
    }
    if (mode.suspect == suspects::slow_nics && !run.expectation.network_assumed) mode.share /= 5;
    ModeName name{mode.suspect, mode.severities.back().detail, 0};
    while (modes.contains(name)) ++std::get<int>(name);
    modes.emplace(name, std::move(mode));
  }
  return modes;
}

/// A mode of many severities can match any time by chance, so each has only its part of the mode's
/// likelihood.
double surprise_of(const FailureMode& mode, const Testimonies& runs) {
  // Our error tells about one severity in each doubling from the next.
  constexpr double most_told_apart = 8;
  double severities = std::min(static_cast<double>(mode.severities.size()), most_told_apart);
  if (const double mildest = mode.severities.front().cut; mildest > 0)
    severities = std::min(severities, 1 + std::log2(mode.severities.back().cut / mildest));
  const bool hinted = std::ranges::any_of(
      runs, [&](const Testimony& run) { return run.clues().hinted.contains(mode.suspect); });
  constexpr double clusters = 200;
  return -std::log(mode.suspect.commonness / clusters * mode.share * (hinted ? hint_weight : 1) / severities);
}

/// `modes` has the mode of each run, or null. The largest slow job that can have it sets the severities.
std::optional<GuessLadder> ladder_of(const std::vector<const FailureMode*>& modes, const Testimonies& runs) {
  const FailureMode* lead = nullptr;
  int most_ranks = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (modes[i] == nullptr || !runs[i].is_slow() || runs[i].run.ranks <= most_ranks) continue;
    lead = modes[i];
    most_ranks = runs[i].run.ranks;
  }
  if (lead == nullptr) return std::nullopt;

  GuessLadder ladder{{}, lead->suspect.commonness * lead->share, lead->reach};
  const bool in_log = is_shown(runs, lead->suspect);
  const double surprise =
      in_log ? std::log(static_cast<double>(lead->severities.size())) : surprise_of(*lead, runs);
  for (const Severity& severity : lead->severities) {
    Guess guess{lead->suspect, severity.detail, std::vector<Guess::OnRun>(runs.size()),
                severity.cut,  surprise,        in_log};
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (modes[i] == nullptr) continue;
      const auto own = std::ranges::find(modes[i]->severities, severity.detail, &Severity::detail);
      if (own == modes[i]->severities.end()) continue;
      const bool may_lack_it = in_log ? !runs[i].clues().shown.contains(lead->suspect)
                                      : lead->reach == Reach::one_place && runs[i].run.ranks < most_ranks;
      guess.on[i] = {own->edits, may_lack_it};
    }
    ladder.rungs.push_back(std::move(guess));
  }
  return ladder;
}

}  // namespace

std::vector<Guess> shown_faults(const Testimonies& runs) {
  std::map<Suspect, Severity> shown;
  for (const Testimony& run : runs) {
    if (run.is_slow()) shown.insert(run.clues().shown.begin(), run.clues().shown.end());
  }
  std::vector<Guess> faults;
  for (const auto& [suspect, clue] : shown) {
    Guess& fault = faults.emplace_back(Guess{.suspect = suspect, .detail = clue.detail, .in_log = true});
    for (const Testimony& run : runs) {
      const bool is_silent = !run.clues().shown.contains(suspect) && !run.clues().ruled_out.contains(suspect);
      fault.on.push_back({is_silent ? clue.edits : Edits(), true});
    }
  }
  return faults;
}

std::set<Suspect> cleared_suspects(const Testimonies& runs) {
  std::set<Suspect> cleared;
  for (const Testimony& run : runs) {
    // Over TCP, or without peer-to-peer, a run says nothing of the ways that it does not take.
    if (run.clues().shown.empty()) cleared.insert(run.clues().ruled_out.begin(), run.clues().ruled_out.end());
  }
  // A smaller job may lack the node that has these.
  const int most_nodes =
      std::ranges::max_element(runs, {}, [](const Testimony& run) { return run.run.nodes; })->run.nodes;
  std::erase_if(cleared, [&](Suspect suspect) {
    return is_shown(runs, suspect) || std::ranges::none_of(runs, [&](const Testimony& run) {
             return run.run.nodes == most_nodes && run.clues().ruled_out.contains(suspect);
           });
  });
  return cleared;
}

std::vector<GuessLadder> open_guesses(const Testimonies& runs) {
  std::vector<std::map<ModeName, FailureMode>> of_run;
  for (const Testimony& run : runs) of_run.push_back(modes_in_view_of(run));
  std::map<ModeName, std::vector<const FailureMode*>> by_name;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const auto& [name, mode] : of_run[i])
      by_name.try_emplace(name, runs.size()).first->second[i] = &mode;
  }

  const std::set<Suspect> cleared = cleared_suspects(runs);
  std::vector<GuessLadder> ladders;
  for (const auto& [name, modes] : by_name) {
    const Suspect suspect = std::get<Suspect>(name);
    if (cleared.contains(suspect) || (is_shown(runs, suspect) && suspect != suspects::tcp)) continue;
    if (std::optional<GuessLadder> ladder = ladder_of(modes, runs)) ladders.push_back(std::move(*ladder));
  }
  return ladders;
}

}  // namespace collsim::check
