#include "validate/check/severity_search.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "validate/logs/statistics.hpp"

namespace collsim::check {
namespace {

/// A change that misses the largest size by more is not worth a curve.
constexpr double farthest_miss = 1.6;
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

void rate_fit(Fit& fit, const Probes& probes, const ExpectedRange& range) {
  // Over TCP the model is as weak as it is there, whatever the healthy platform.
  const ExpectedRange own = fit.suspect == suspects::tcp ? ExpectedRange(PlatformKind::tcp) : range;
  const Verdict verdict =
      verdict_on(over_judged(probes, fit.times, [&](const CheckedPoint& point, Time time) {
        return own.position(point.call.size, point.measured, time);
      }));
  fit.fits =
      verdict == Verdict::normal && misfit_in(own, probes, fit.times, &ExpectedRange::position) <= widest_fit;
  fit.misfit = misfit_in(range, probes, fit.times);
  // A mode of many severities can match any large size by chance: Occam's factor, spread over the probes.
  const double handicap =
      std::pow(static_cast<double>(fit.severities), 1 / static_cast<double>(fit.times.size() + 8));
  constexpr double exact = 0.02;  // so that the handicap also parts two perfect fits
  fit.score = std::hypot(fit.misfit, exact) * handicap;
}

class SeveritySearch {
 public:
  SeveritySearch(const Probes& probes, const ExpectedRange& range, const FailureMode& mode, Edits beneath)
      : probes_(probes), range_(range), mode_(mode), beneath_(std::move(beneath)) {}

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

  double judged_shortfall(const std::vector<Time>& times) const {
    return logs::median_of(over_judged(
        probes_, times, [](const CheckedPoint& point, Time time) { return ratio(point.measured, time); }));
  }

  double judged_effect(const std::vector<Time>& times) const {
    return logs::median_of(over_judged(
        probes_, times, [](const CheckedPoint& point, Time time) { return ratio(time, point.predicted); }));
  }

  Fit fit_of(int severity, std::vector<Time> times) const {
    Fit fit{mode_.suspect, mode_.severities[severity].detail, change_of(severity), mode_.severities.size(),
            std::move(times)};
    rate_fit(fit, probes_, range_);
    return fit;
  }

  const Probes& probes_;
  const ExpectedRange& range_;
  const FailureMode& mode_;
  Edits beneath_;
  std::map<int, Time> largest_;  // by severity; never if it cannot run
};

}  // namespace

std::optional<Fit> find_severity(const Probes& probes, const ExpectedRange& range, const FailureMode& mode,
                                 const Edits& beneath, bool shown) {
  return SeveritySearch(probes, range, mode, beneath).best(shown);
}

void confirm(Fit& fit, const Probes& probes, const ExpectedRange& range) {
  if (!probes.are_rough()) return fit.predicted.assign(fit.times.begin(), fit.times.end());
  fit.predicted = probes.predict(fit.change);
  for (std::size_t i = 0; i < fit.times.size(); ++i) fit.times[i] = fit.predicted[i].value_or(fit.times[i]);
  rate_fit(fit, probes, range);
}

}  // namespace collsim::check
