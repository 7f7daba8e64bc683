#include "validate/check/theory.hpp"

#include <algorithm>
#include <cmath>

#include "validate/logs/statistics.hpp"

namespace collsim::check {
namespace {

/// Small sizes stray far in healthy runs too, so a curve that fits may leave the range at some.
constexpr double widest_fit = 1.5;

/// A figure for each judged probe, from its point and its simulated time.
std::vector<double> over_judged(const Probes& probes, const std::vector<Time>& times, const auto& figure) {
  std::vector<double> figures;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (probes[i].judged) figures.push_back(figure(probes[i], times[i]));
  }
  return figures;
}

/// The root mean square of the probes' positions in a range, with the small sizes' far misses cut short.
double misfit_in(const ExpectedRange& range, const Probes& probes, const std::vector<Time>& times,
                 decltype(&ExpectedRange::position) position = &ExpectedRange::typical_position) {
  constexpr double farthest = 3;
  double sum = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double off = std::abs((range.*position)(probes[i].call.size, probes[i].measured, times[i]));
    sum += std::pow(probes[i].judged ? off : std::min(off, farthest), 2);
  }
  return std::sqrt(sum / static_cast<double>(times.size()));
}

/// Errors have heavy tails, so both terms grow only with the logarithm of a miss. Where nothing matches the
/// curve, its term is much the same for all, and the plateau and the suspects' commonness decide.
double surprise_at(const Account& account) {
  constexpr double least_misfit = 0.15;     // that the true cause has, through noise and the model's error
  constexpr double weight_of_a_size = 0.7;  // under 1, as neighbouring sizes err together
  constexpr double plateau_error = 0.2;     // of the model with a fault in it, as a logarithm
  constexpr double of_no_fit = 1;
  const double sizes = weight_of_a_size * static_cast<double>(account.times.size());
  return sizes * std::log(std::hypot(account.misfit / least_misfit, 1)) +
         2 * std::log1p(std::pow(std::log(account.shortfall) / plateau_error, 2)) +
         (account.fits ? 0 : of_no_fit);
}

bool falls_back_to_tcp(const Edits& change) {
  return std::ranges::any_of(change, [](const Edit& edit) {
    return edit.key == "topology.network.kind" || variable_of(edit.key) == "NCCL_NET" ||
           variable_of(edit.key) == "NCCL_IB_DISABLE";
  });
}

Account rated(const Testimony& run, Edits change, std::vector<Time> times) {
  // Over TCP the model is as weak as it is there, whatever the healthy platform.
  const ExpectedRange range = falls_back_to_tcp(change) ? ExpectedRange(PlatformKind::tcp) : run.range;
  Account account{std::move(change), std::move(times)};
  account.verdict =
      verdict_on(over_judged(run.probes, account.times, [&](const CheckedPoint& point, Time time) {
        return range.position(point.call.size, point.measured, time);
      }));
  account.fits = account.verdict == Verdict::normal &&
                 misfit_in(range, run.probes, account.times, &ExpectedRange::position) <= widest_fit;
  account.misfit = misfit_in(run.range, run.probes, account.times);
  account.shortfall = judged_shortfall(run.probes, account.times);
  account.surprise = surprise_at(account);
  return account;
}

Account account_with(const Account& base, const Guess::OnRun& fault, const Testimony& run, Depth depth) {
  const std::size_t count = depth == Depth::whole_curve ? run.probes.size() : 1;
  std::vector<Time> times = base.times;
  times.resize(count);
  Account spared = rated(run, base.change, times);
  if (fault.edits.empty()) return spared;
  Edits change = joined(base.change, fault.edits);
  times = run.probes.screen(change, count);
  if (times.empty()) return spared;
  Account struck = rated(run, std::move(change), std::move(times));
  return fault.may_be_spared && spared.surprise < struck.surprise ? spared : struck;
}

}  // namespace

double Theory::surprise() const {
  double sum = 0;
  for (const Guess& fault : faults) sum += fault.surprise;
  for (const Account& account : accounts) sum += account.surprise;
  return sum;
}

double Theory::misfit() const {
  double sum = 0;
  for (const Account& account : accounts) sum += account.misfit * account.misfit;
  return std::sqrt(sum / static_cast<double>(accounts.size()));
}

bool Theory::fits() const {
  return std::ranges::count(accounts, false, &Account::fits) <= std::ssize(accounts) / 5;
}

Theory logged_theory(const Testimonies& runs) {
  Theory theory;
  for (const Testimony& run : runs) {
    Guess::OnRun shown;
    for (const auto& [suspect, clue] : run.clues().shown)
      shown.edits = joined(std::move(shown.edits), clue.edits);
    const Account healthy{{}, run.probes.screen({}, run.probes.size())};
    theory.accounts.push_back(account_with(healthy, shown, run, Depth::whole_curve));
  }
  return theory;
}

Theory with_fault(const Theory& base, const Guess& fault, const Testimonies& runs, Depth depth) {
  Theory theory{base.faults};
  theory.faults.push_back(fault);
  for (std::size_t i = 0; i < runs.size(); ++i)
    theory.accounts.push_back(account_with(base.accounts[i], fault.on[i], runs[i], depth));
  return theory;
}

void confirm(Theory& theory, const Testimonies& runs) {
  for (std::size_t i = 0; i < runs.size(); ++i) {
    Account& account = theory.accounts[i];
    std::vector<Time> times = account.times;
    std::vector<std::optional<Time>> predicted(times.begin(), times.end());
    if (runs[i].is_slow() && runs[i].probes.are_rough() && !account.change.empty()) {
      predicted = runs[i].probes.predict(account.change);
      for (std::size_t probe = 0; probe < times.size(); ++probe)
        times[probe] = predicted[probe].value_or(times[probe]);
      account = rated(runs[i], account.change, times);
    }
    account.predicted = std::move(predicted);
  }
}

Edits joined(Edits first, const Edits& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

double judged_shortfall(const Probes& probes, const std::vector<Time>& times) {
  return logs::median_of(over_judged(
      probes, times, [](const CheckedPoint& point, Time time) { return ratio(point.measured, time); }));
}

}  // namespace collsim::check
