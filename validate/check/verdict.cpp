#include "validate/check/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "model/base/unit_text.hpp"
#include "model/hardware/wording.hpp"
#include "validate/logs/statistics.hpp"

namespace collsim::check {
namespace {

// How many times past the slow end of its range a row must be to count by itself. In the firm published
// sweeps that are normal at their largest sizes, neighbouring sizes reach 2.7 and large ones stay under 1.5.
// One large size alone reaches 2.5, and a small one 9.
constexpr double far_out = 3;
constexpr double far_out_if_large = 1.5;
// Small sizes reach 4.3 where one thread launches eight GPUs, and the prediction is for a thread each.
constexpr double far_out_if_launch_is_assumed = 5;

/// The points that a verdict rests on, and which half of their rows.
struct Grounds {
  std::vector<std::size_t> points;
  bool in_place = false;

  Time time_of(const CheckedPoint& point) const {
    return in_place ? point.in_place.value_or(point.measured) : point.measured;
  }
};

class RunJudge {
 public:
  RunJudge(const ExpectedRange& range, const std::vector<CheckedPoint>& points)
      : range_(range), points_(points) {}

  /// The sizes within a factor of 8 of the largest, and of those the large ones.
  Grounds largest_sizes() const {
    Bytes largest;
    for (const CheckedPoint& point : points_) largest = std::max(largest, point.call.size);
    const Bytes threshold = largest >= large_size ? std::max(largest / 9, large_size) : largest / 9;
    Grounds grounds;
    for (std::size_t i = 0; i < points_.size(); ++i) {
      if (points_[i].call.size >= threshold) grounds.points.push_back(i);
    }
    return grounds;
  }

  Verdict verdict(const Grounds& grounds) const {
    return verdict_on(figures(grounds, [&](const CheckedPoint& point) {
      return range_.position(point.call.size, grounds.time_of(point), point.predicted);
    }));
  }

  double slowdown(const Grounds& grounds) const {
    return logs::median_of(figures(
        grounds, [&](const CheckedPoint& point) { return ratio(grounds.time_of(point), point.predicted); }));
  }

  /// Slowness that the out-of-place times of the largest sizes do not show.
  std::optional<Grounds> slow_elsewhere(double far_if_small) const {
    // The halves of a healthy run agree within a few percent, so noise at the range's end does not count.
    constexpr double notable_gap = 1.2;
    const Grounds in_place{largest_sizes().points, true};
    if (verdict(in_place) == Verdict::slow && slowdown(in_place) > notable_gap * slowdown(largest_sizes()))
      return in_place;
    if (auto band = widest_slow_band(false, far_if_small)) return band;
    return widest_slow_band(true, far_if_small);
  }

  std::string summary(const Grounds& grounds) const {
    const auto [least, most] = span_of(grounds);
    const auto end_of_range = [&](double ExpectedRange::Band::*end) {
      return logs::median_of(
          figures(grounds, [&](const CheckedPoint& point) { return range_.at(point.call.size).*end; }));
    };
    return fmt::format(
        "{} {} takes {:.2f} times as long as predicted, and most healthy runs take {:.2f} to {:.2f}",
        describe_span(least, most), grounds.in_place ? "an in-place call" : "a call", slowdown(grounds),
        end_of_range(&ExpectedRange::Band::least), end_of_range(&ExpectedRange::Band::most));
  }

  std::pair<Bytes, Bytes> span_of(const Grounds& grounds) const {
    const auto size_of = [&](std::size_t i) { return points_[i].call.size; };
    const auto [least, most] = std::ranges::minmax(grounds.points, {}, size_of);
    return {size_of(least), size_of(most)};
  }

 private:
  std::vector<double> figures(const Grounds& grounds, const auto& figure) const {
    std::vector<double> all;
    all.reserve(grounds.points.size());
    for (const std::size_t i : grounds.points) all.push_back(figure(points_[i]));
    return all;
  }

  /// The most neighbouring rows that are slower than those of healthy runs ever are.
  std::optional<Grounds> widest_slow_band(bool in_place, double far_if_small) const {
    constexpr double least_span = 3.5;  // two doublings, less rounding
    std::optional<Grounds> widest;
    Grounds band{{}, in_place};
    bool has_far_large_size = false;
    for (std::size_t i = 0; i <= points_.size(); ++i) {
      if (i < points_.size()) {
        const bool large = points_[i].call.size >= large_size;
        const double excess = ratio(band.time_of(points_[i]), points_[i].slowest);
        if (large ? excess > far_out_if_large : excess > far_if_small) {
          band.points.push_back(i);
          has_far_large_size = has_far_large_size || (large && excess > far_out);
          continue;
        }
      }
      if (band.points.size() > (widest ? widest->points.size() : 0)) {
        const auto [least, most] = span_of(band);
        if (has_far_large_size || ratio(most, least) >= least_span) widest = band;
      }
      band.points.clear();
      has_far_large_size = false;
    }
    return widest;
  }

  const ExpectedRange& range_;
  const std::vector<CheckedPoint>& points_;
};

/// Why the prediction may not be that of this run, and how many times as long as predicted the largest sizes
/// must take for that not to matter.
struct Uncertainty {
  std::string reason;
  std::optional<double> covers;  // empty if it could explain any time
};

std::optional<Uncertainty> uncertainty_of(const logs::TestRun& test, const Expectation& expectation,
                                          const ExpectedRange& range, const CheckedRun& run,
                                          bool has_large_size) {
  constexpr double most_from_a_flag = 3;
  const bool bounded = has_large_size && !test.flags.reach(logs::FlagEffect::unbounded);
  const bool flagged =
      test.flags.reach(has_large_size ? logs::FlagEffect::bounded : logs::FlagEffect::small_sizes);
  if (run.ranks == 1) {
    return Uncertainty{
        "it has one rank, which talks to no other; give nccl-tests -g, or build it with MPI=1 for a "
        "launcher"};
  }
  if (!expectation.unknown_gpu.empty()) {
    // No GPUs of one host are joined by less than PCIe, but a network can be as slow as it likes.
    const bool has_floor =
        bounded && run.nodes == 1 && platform_of(expectation.healthy.system()) == PlatformKind::pcie;
    return Uncertainty{expectation.unknown_gpu + (flagged ? "; also " + test.flags.describe() : ""),
                       has_floor ? std::optional(range.worst) : std::nullopt};
  }
  if (!flagged) return std::nullopt;
  return Uncertainty{test.flags.describe(), bounded ? std::optional(most_from_a_flag) : std::nullopt};
}

double far_out_if_small(const logs::TestRun& test, const Expectation& expectation) {
  if (!test.flags.empty()) return std::numeric_limits<double>::infinity();
  return expectation.launch_assumed ? far_out_if_launch_is_assumed : far_out;
}

}  // namespace

std::string describe_span(Bytes least, Bytes most) {
  return least == most ? "at " + describe_size(most)
                       : fmt::format("from {} to {}", describe_size(least), describe_size(most));
}

void judge(const logs::TestRun& test, const Expectation& expectation, const ExpectedRange& range,
           CheckedRun& run) {
  const RunJudge judge(range, run.points);
  Grounds grounds = judge.largest_sizes();
  run.slowdown = judge.slowdown(grounds);
  const bool has_large_size = judge.span_of(grounds).second >= large_size;
  const std::optional<Uncertainty> uncertainty =
      uncertainty_of(test, expectation, range, run, has_large_size);
  const bool withheld = uncertainty && (!uncertainty->covers || run.slowdown <= *uncertainty->covers);
  for (CheckedPoint& point : run.points) point.comparable = !withheld;
  if (!test.failure.empty() || withheld) {
    run.verdict = test.failure.empty() ? Verdict::unknown : Verdict::failed;
    run.summary = test.failure.empty() ? uncertainty->reason : test.failure;
    return;
  }

  run.verdict = judge.verdict(grounds);
  if (auto elsewhere = run.verdict == Verdict::slow
                           ? std::nullopt
                           : judge.slow_elsewhere(far_out_if_small(test, expectation))) {
    grounds = std::move(*elsewhere);
    run.verdict = Verdict::slow;
    run.slow_in_part = true;
    run.slowdown = judge.slowdown(grounds);
  }
  for (const std::size_t i : grounds.points) run.points[i].judged = true;
  run.summary = judge.summary(grounds);
  if (uncertainty) {
    run.doubts.push_back(uncertainty->reason + "; but that cannot explain times as long as these");
  } else if (!test.flags.empty()) {
    run.doubts.push_back(test.flags.describe() + ", so only large sizes are judged");
  }
  if (!has_large_size) {
    run.doubts.push_back(
        fmt::format("the log has no size of {} or more, and smaller ones vary widely between "
                    "healthy clusters; run again with -e 8G -f 2",
                    to_string(large_size)));
  }
}

}  // namespace collsim::check
