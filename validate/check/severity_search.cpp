#include "validate/check/severity_search.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace collsim::check {
namespace {

/// A change that misses its aim by more is not worth a curve.
constexpr double farthest_miss = 1.6;

/// The largest size, unless the account has that right. Then it is the size that it explains least.
std::size_t probe_to_explain(const Account& account, const Testimony& run) {
  if (account.verdict != Verdict::normal || account.fits) return 0;
  std::vector<double> positions;
  for (std::size_t i = 0; i < account.times.size(); ++i)
    positions.push_back(
        run.range.position(run.probes[i].call.size, run.probes[i].measured, account.times[i]));
  return std::ranges::max_element(positions) - positions.begin();
}

/// Among the rungs of a ladder, for one size of one run.
class RungSearch {
 public:
  RungSearch(const Theory& base, const GuessLadder& ladder, const Testimonies& runs, std::size_t run)
      : ladder_(ladder),
        run_(run),
        probes_(runs[run].probes),
        base_(base.accounts[run]),
        // A guess at the details of what a log shows takes its place, and need not add to it.
        probe_(ladder.mildest().in_log ? 0 : probe_to_explain(base_, runs[run])),
        without_(ladder.mildest().in_log ? probes_[0].predicted : base_.times[probe_]) {}

  std::optional<int> best() {
    const Time measured = probes_[probe_].measured;
    const double worst = ladder_.rungs.back().cut;
    if (worst > 0 && worst * farthest_miss < ratio(measured, without_)) return std::nullopt;
    const int first = nearest(measured);
    if (probe_ > 0) return is_near(first, measured, farthest_miss) ? std::optional(first) : std::nullopt;
    constexpr double noise_of_one_size = 1.25;
    if (!is_near(first, measured, noise_of_one_size * farthest_miss)) return std::nullopt;
    // The largest size alone is noisy, so a second pass aims at where all the judged sizes say it should be.
    std::size_t judged = 1;
    while (judged < probes_.size() && probes_[judged].judged) ++judged;
    const std::vector<Time> times = probes_.screen(change_of(first), judged);
    if (times.empty()) return std::nullopt;
    const Time target = times.front().scaled(judged_shortfall(probes_, times));
    const int second = is_near(first, target, least_effect) ? first : nearest(target);
    return is_near(second, target, farthest_miss) ? std::optional(second) : std::nullopt;
  }

 private:
  Edits change_of(int rung) const { return joined(base_.change, ladder_.rungs[rung].on[run_].edits); }

  Time time_of(int rung) {
    const auto [entry, is_new] = times_.try_emplace(rung);
    if (is_new) entry->second = probes_.screen_at(change_of(rung), probe_).value_or(Time::never());
    return entry->second;
  }

  bool has_effect(int rung) { return ratio(time_of(rung), without_) >= least_effect; }
  double miss_of(int rung, Time target) { return std::log2(ratio(target, time_of(rung))); }
  bool is_near(int rung, Time target, double factor) {
    return has_effect(rung) && std::abs(miss_of(rung, target)) <= std::log2(factor);
  }

  int rung_with_cut(double cut) const {
    const auto distance = [&](const Guess& rung) { return std::abs(std::log(rung.cut / cut)); };
    return static_cast<int>(std::ranges::min_element(ladder_.rungs, {}, distance) - ladder_.rungs.begin());
  }

  /// Interpolates where the rungs have cuts, and bisects elsewhere.
  int nearest(Time target) {
    const bool has_cuts = ladder_.mildest().cut > 0;
    int low = -1;
    int high = static_cast<int>(ladder_.rungs.size());
    constexpr double usual_slack = 1.3;  // Few parts are the limit of a healthy job.
    int next = has_cuts ? rung_with_cut(usual_slack * ratio(target, without_)) : (high - 1) / 2;
    while (high - low > 1) {
      const int rung = std::clamp(next, low + 1, high - 1);
      const double miss = ratio(target, time_of(rung));
      (miss > 1 ? low : high) = rung;
      // Where the part is not yet the limit, a step changes nothing and says little.
      const bool can_aim = has_cuts && has_effect(rung) && time_of(rung) != Time::never();
      next = can_aim ? rung_with_cut(ladder_.rungs[rung].cut * miss) : (low + high) / 2;
      constexpr double near_enough = 1.1;  // where the next rung should be no nearer
      if (is_near(rung, target, can_aim && next == rung ? near_enough : least_effect)) return rung;
    }
    if (low < 0 || high == std::ssize(ladder_.rungs)) return low < 0 ? high : low;
    return !has_effect(low) || std::abs(miss_of(high, target)) < std::abs(miss_of(low, target)) ? high : low;
  }

  const GuessLadder& ladder_;
  std::size_t run_;
  const Probes& probes_;
  const Account& base_;
  std::size_t probe_;
  Time without_;
  std::map<int, Time> times_;  // by rung; never if it cannot run
};

/// Of the slow runs that could have the fault, those that `base` leaves the most and the least to explain.
/// With two faults, the right severity of one may show only in the second.
std::set<std::size_t> runs_to_aim_at(const Theory& base, const GuessLadder& ladder, const Testimonies& runs) {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Account& account = base.accounts[i];
    const bool has_room = ladder.mildest().in_log || (!account.fits && account.verdict != Verdict::fast);
    if (runs[i].is_slow() && has_room && !ladder.rungs.back().on[i].edits.empty()) open.push_back(i);
  }
  if (open.empty()) return {};
  const auto [least, most] =
      std::ranges::minmax(open, {}, [&](std::size_t i) { return base.accounts[i].shortfall; });
  return {least, most};
}

}  // namespace

std::optional<Theory> find_severity(const Theory& base, const GuessLadder& ladder, const Testimonies& runs) {
  std::optional<Theory> best;
  for (const std::size_t run : runs_to_aim_at(base, ladder, runs)) {
    const std::optional<int> rung = RungSearch(base, ladder, runs, run).best();
    if (!rung) continue;
    Theory theory = with_fault(base, ladder.rungs[*rung], runs, Depth::largest_size);
    if (!best || theory.surprise() < best->surprise()) best = std::move(theory);
  }
  return best;
}

}  // namespace collsim::check
