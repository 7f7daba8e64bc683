#include "validate/check/diagnosis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "validate/check/causes.hpp"
#include "validate/check/severity_search.hpp"

namespace collsim::check {
namespace {

using Theories = std::vector<Theory>;

std::set<Suspect> suspects_of(const Theory& theory) {
  std::set<Suspect> all;
  for (const Guess& fault : theory.faults) all.insert(fault.suspect);
  return all;
}

bool any_fits(const Theories& theories) { return std::ranges::any_of(theories, &Theory::fits); }

/// Leaves the likeliest theory of each suspect, in order. What a log shows comes first.
void keep_best_of_each(Theories& theories) {
  std::ranges::stable_sort(theories, {}, [](const Theory& theory) {
    return std::pair(!theory.faults.front().in_log, theory.surprise());
  });
  std::set<std::set<Suspect>> seen;
  Theories kept;
  for (Theory& theory : theories) {
    if (seen.insert(suspects_of(theory)).second) kept.push_back(std::move(theory));
  }
  theories = std::move(kept);
}

bool can_be_at(const GuessLadder& ladder, FaultSite site) {
  using namespace suspects;
  const Suspect suspect = ladder.mildest().suspect;
  const auto is = [&](std::initializer_list<Suspect> some) { return std::ranges::count(some, suspect) > 0; };
  switch (site) {
    case FaultSite::every_host: return ladder.reach == Reach::everywhere;
    case FaultSite::host: return !is({oversubscription, collisions, few_channels});
    case FaultSite::nic: return is({slow_link, narrow_pcie, nic_down, small_mtu});
    case FaultSite::fabric: return is({oversubscription, collisions, slow_link});
    default: return true;
  }
}

class Diagnosis {
 public:
  Diagnosis(const Testimonies& runs, const RunOptions& options)
      : runs_(runs), options_(options), logged_(logged_theory(runs)) {}

  /// Confirmed, and likeliest first.
  Theories find(FaultSite site) {
    Theories theories = take_in_shown_faults();
    std::vector<GuessLadder> ladders = open_guesses(runs_);
    std::erase_if(ladders, [&](const GuessLadder& ladder) { return !can_be_at(ladder, site); });
    const auto unseen = std::stable_partition(ladders.begin(), ladders.end(),
                                              [](const GuessLadder& one) { return one.mildest().in_log; });
    std::vector<GuessLadder> guesses(unseen, ladders.end());
    ladders.erase(unseen, ladders.end());
    add_one_more(logged_, ladders, theories);
    if (!any_fits(theories)) {
      drop_costly(guesses);
      add_one_more(logged_, guesses, theories);
      if (!any_fits(theories)) add_pairs(guesses, theories);
    }
    shortlist(theories);
    for (Theory& theory : theories) confirm(theory, runs_);
    keep_best_of_each(theories);
    return theories;
  }

 private:
  /// Gives one theory for each. All have the same accounts, with everything that the logs show.
  Theories take_in_shown_faults() {
    const std::vector<Guess> shown = shown_faults(runs_);
    for (const Guess& fault : shown)
      logged_.accounts = with_fault(logged_, fault, runs_, Depth::whole_curve).accounts;
    Theories theories;
    for (const Guess& fault : shown) {
      if (slows_by_itself(fault.suspect)) theories.push_back({{fault}, logged_.accounts});
    }
    return theories;
  }

  /// A setting in the log that costs nothing is not to be blamed for what the others cost.
  bool slows_by_itself(Suspect shown) const {
    return std::ranges::any_of(runs_, [&](const Testimony& run) {
      if (!run.is_slow() || !run.clues().shown.contains(shown)) return false;
      const std::optional<Time> time = run.probes.screen_at(run.clues().shown.at(shown).edits, 0);
      return time && ratio(*time, run.probes[0].predicted) >= least_effect;
    });
  }

  /// Takes out the guesses that would be slow to simulate, and says so.
  void drop_costly(std::vector<GuessLadder>& guesses) const {
    std::vector<std::string> dropped;
    std::erase_if(guesses, [&](const GuessLadder& ladder) {
      const Guess& mildest = ladder.mildest();
      if (can_afford(logged_, mildest)) return false;
      dropped.push_back(fmt::format("{} ({})", mildest.suspect.name, mildest.detail));
      return true;
    });
    for (const Testimony& run : runs_) {
      if (run.is_slow() && !dropped.empty())
        run.run.notes.push_back(
            fmt::format("too slow to simulate on this job, so not tried: {}", fmt::join(dropped, ", ")));
    }
  }

  bool can_afford(const Theory& base, const Guess& guess) const {
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      const Edits& edits = guess.on[i].edits;
      if (!edits.empty() && !runs_[i].probes.can_afford(joined(base.accounts[i].change, edits))) return false;
    }
    return true;
  }

  /// Tries each ladder on top of `base` at the largest sizes, and adds the likeliest with their whole curves.
  void add_one_more(const Theory& base, const std::vector<GuessLadder>& ladders, Theories& theories) const {
    std::vector<std::optional<Theory>> found(ladders.size());
    share_work(ladders.size(), options_,
               [&](std::size_t i) { found[i] = find_severity(base, ladders[i], runs_); });
    Theories near;
    for (std::optional<Theory>& theory : found) {
      if (theory) near.push_back(std::move(*theory));
    }
    // The more runs, the more their largest sizes tell, and the more a curve costs.
    constexpr std::size_t most_curves = 24;
    constexpr std::size_t fewest_kept = 6;
    const std::size_t kept =
        std::max(fewest_kept, most_curves / std::ranges::count_if(runs_, &Testimony::is_slow));
    std::ranges::stable_sort(near, {}, &Theory::surprise);
    near.resize(std::min(near.size(), base.faults.empty() ? kept : fewest_kept));
    share_work(near.size(), options_, [&](std::size_t i) {
      near[i] = with_fault(base, near[i].faults.back(), runs_, Depth::whole_curve);
    });
    theories.insert(theories.end(), near.begin(), near.end());
  }

  /// A second fault on top of the likeliest few. Two can match much by chance, so only pairs that fit count.
  void add_pairs(const std::vector<GuessLadder>& guesses, Theories& theories) const {
    keep_best_of_each(theories);
    constexpr double least_commonness = 8;  // of a second fault
    std::size_t tries = runs_.size() > 1 ? 3 : 1;
    Theories pairs;
    for (const Theory& base : theories) {
      // A further fault cannot make up for one that is too slow already.
      if (base.faults.front().in_log ||
          std::ranges::count(base.accounts, Verdict::fast, &Account::verdict) > 0)
        continue;
      std::vector<GuessLadder> others = guesses;
      std::erase_if(others, [&](const GuessLadder& ladder) {
        return ladder.commonness < least_commonness ||
               ladder.mildest().suspect == base.faults.front().suspect || !can_afford(base, ladder.mildest());
      });
      add_one_more(base, others, pairs);
      if (--tries == 0) break;
    }
    std::erase_if(pairs, [](const Theory& pair) { return !pair.fits(); });
    keep_best_of_each(pairs);
    constexpr std::ptrdiff_t most_pairs = 2;
    theories.insert(theories.end(), pairs.begin(), pairs.begin() + std::min(most_pairs, std::ssize(pairs)));
  }

  /// Leaves the first few, any that a log speaks of, and those that fit and are not far less likely.
  void shortlist(Theories& theories) const {
    constexpr std::size_t fewest_listed = 3;
    constexpr std::size_t most_listed = 6;
    constexpr double longest_odds = 100;
    keep_best_of_each(theories);
    Theories listed;
    for (const Theory& theory : theories) {
      const Guess& fault = theory.faults.front();
      const bool hinted = std::ranges::any_of(
          runs_, [&](const Testimony& run) { return run.clues().hinted.contains(fault.suspect); });
      const bool is_rival = theory.fits() && listed.size() < most_listed &&
                            theory.surprise() - theories.front().surprise() <= std::log(longest_odds);
      if (fault.in_log || hinted || listed.size() < fewest_listed || is_rival ||
          (theory.fits() && !any_fits(listed)))
        listed.push_back(theory);
    }
    theories = std::move(listed);
  }

  const Testimonies& runs_;
  const RunOptions& options_;
  Theory logged_;  // with what the logs show, and no guess
};

bool can_testify(const Witness& witness) {
  const CheckedRun& run = *witness.run;
  return witness.expectation->unknown_gpu.empty() &&
         (run.verdict == Verdict::normal || (run.verdict == Verdict::slow && !run.slow_in_part));
}

}  // namespace

void diagnose(std::span<const Witness> witnesses, FaultSite site, const RunOptions& options) {
  const auto is_slow = [](const Witness& one) {
    return can_testify(one) && one.run->verdict == Verdict::slow;
  };
  if (std::ranges::none_of(witnesses, is_slow)) return;
  Testimonies runs;
  for (const Witness& witness : witnesses) {
    if (can_testify(witness)) runs.emplace_back(*witness.expectation, *witness.run, options);
  }
  report_causes(Diagnosis(runs, options).find(site), runs);
}

}  // namespace collsim::check
