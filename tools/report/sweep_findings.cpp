#include "tools/report/sweep_findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "model/hardware/wording.hpp"
#include "sim/reduce/least_gain.hpp"
#include "tools/report/parts_report.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

/// The fastest gets a sentence of its own only if it leads the choice by this share.
constexpr double least_lead = 0.005;

std::string share_in_words(double share) {
  return share < 0.0005 ? "under 0.1%" : percent(share, share < 0.0995 ? 1 : 0);
}

/// What follows "takes".
std::string slowdown_in_words(double slowdown) {
  if (slowdown == 1) return "the same time";
  if (slowdown >= 1.995) return fixed(slowdown, 1) + " times as long";
  return slowdown > 1 ? share_in_words(slowdown - 1) + " longer"
                      : share_in_words(1 - slowdown) + " less time";
}

class Narrator {
 public:
  Narrator(const Comparison& comparison, std::span<const FinishedPoint> all)
      : comparison_(comparison), all_(all), choice_(all[comparison.choice]) {}

  Conclusion run() && {
    if (placing(comparison_.choice).cost) {
      tell_of_costs();
    } else {
      tell_of_times();
    }
    add_caveats();
    return std::move(told_);
  }

 private:
  const Placing& placing(std::size_t point) const { return all_[point].placing.value(); }
  std::string quoted(std::size_t point) const {
    return point == 0 ? all_[point].label : '"' + all_[point].label + '"';
  }
  std::size_t count_if(bool (*holds)(const Placing&)) const {
    return std::ranges::count_if(comparison_.points, [&](std::size_t i) { return holds(placing(i)); });
  }

  /// Beside the choice: "saves 2,010 a GPU (3.9%)".
  std::string cost_of(std::size_t point) const {
    const std::optional<double>& saving = placing(point).saving;
    if (!saving || saving == 0) return saving ? "costs the same" : "lacks a price";
    const double whole = placing(comparison_.choice).cost.value();
    return fmt::format("{} {}{}{}{}", saving > 0 ? "saves" : "costs", describe_money(std::abs(*saving)),
                       comparison_.per_gpu ? " a GPU" : "", saving > 0 ? "" : " more",
                       whole > 0 ? fmt::format(" ({})", share_in_words(std::abs(*saving) / whole)) : "");
  }

  /// Ends a sentence about a point's time beside the choice's.
  std::string time_of(std::size_t point) const {
    const Placing& own = placing(point);
    std::string text = "takes " + slowdown_in_words(own.slowdown);
    if (own.worst_slowdown > 1.1 * own.slowdown) {
      const Call& call = all_[point].calls[all_[point].call_order()[own.worst_call]].call;
      text += fmt::format(" ({} in {} of {})", slowdown_in_words(own.worst_slowdown), name(call.collective),
                          describe_size(call.size));
    }
    const GainRange& range = own.slowdown_range.value();
    if (own.as_fast || !range.within_noise()) return text + ".";
    return text + fmt::format(", which is within the noise ({} to {}).", slowdown_in_words(range.low),
                              slowdown_in_words(range.high));
  }

  void tell_of_costs() {
    const std::size_t unpriced = count_if([](const Placing& one) { return !one.cost; });
    const bool alone = count_if([](const Placing& one) { return one.as_fast; }) == 1;
    told_.headline = fmt::format(
        "The {}{} is {}, at {}", alone ? "fastest design" : "cheapest of the fastest designs",
        unpriced > 0 ? " with a cost" : "", choice_.label, describe_money(choice_.point.bill.cost().value()));
    std::vector<std::string>& findings = told_.findings;
    std::set<std::size_t> named{comparison_.choice};
    const auto add = [&](std::string_view role, std::size_t point) {
      if (named.insert(point).second)
        findings.push_back(
            fmt::format("{}, {}, {} and {}", role, quoted(point), cost_of(point), time_of(point)));
    };
    const std::vector<std::size_t>& steps = comparison_.steps_down;
    if (steps.empty())
      findings.emplace_back(comparison_.per_gpu ? "No other design costs less for each GPU."
                                                : "No other design is cheaper.");
    if (!steps.empty()) add("The next step down", steps.front());
    if (comparison_.other_nodes) add("The best with other nodes", *comparison_.other_nodes);
    if (const std::size_t fastest = comparison_.points.front(); placing(fastest).slowdown < 1 - least_lead)
      add("The very fastest", fastest);
    if (!steps.empty()) add("The cheapest of all", steps.back());
    if (const std::size_t beaten = count_if([](const Placing& one) { return one.beaten_by.has_value(); })) {
      const std::size_t close = count_if([](const Placing& one) { return one.beaten_within_noise; });
      findings.push_back(fmt::format(
          "{} of the {} designs {} beaten by another that costs no more and is no slower.{}", beaten,
          comparison_.points.size(), beaten == 1 ? "is" : "are",
          close == 0 ? ""
          : close == beaten
              ? " Their times are within the noise."
              : fmt::format(" For {} of them, the difference in time is within the noise.", close)));
    }
  }

  void tell_of_times() {
    const std::vector<std::size_t>& points = comparison_.points;
    const std::size_t equals = count_if([](const Placing& one) { return one.as_fast; });
    const std::size_t first_equal = points[points.front() == comparison_.choice ? 1 : 0];
    const std::string others = equals > 2 ? fmt::format("{} and {} more are", quoted(first_equal), equals - 2)
                                          : quoted(first_equal) + " is";
    const bool beats_baseline = comparison_.choice != 0 && std::ranges::count(points, 0) > 0;
    if (beats_baseline) {
      told_.headline = fmt::format(
          "The fastest is {}: {} times as fast as the baseline{}", choice_.label, fixed(placing(0).slowdown),
          placing(0).slowdown_range.value().within_noise() ? ", which is within the noise" : "");
    } else if (comparison_.choice != 0) {
      told_.headline = "The fastest is " + choice_.label;
    } else if (equals > 1) {
      told_.headline = fmt::format("Nothing beats the baseline, but {} as fast", others);
    } else {
      told_.headline = fmt::format("The baseline is fastest: the next best, {}, takes {}", quoted(points[1]),
                                   slowdown_in_words(placing(points[1]).slowdown));
    }
    if (equals > 1 && comparison_.choice != 0) told_.findings.push_back("Beside it, " + others + " as fast.");
    const auto add = [&](std::string_view role, std::size_t point) {
      told_.findings.push_back(fmt::format("{}, {}, {}", role, quoted(point), time_of(point)));
    };
    if (equals < points.size()) add("The next best", points[equals]);
    if (equals + 1 < points.size()) add("The slowest", points.back());
  }

  void add_caveats() {
    std::set<int> ranks;
    std::set<std::set<std::string>> nodes;
    for (const std::size_t i : comparison_.points) {
      ranks.insert(all_[i].record.at("ranks").get<int>());
      nodes.insert(all_[i].point.bill.parts.nodes.models);
    }
    std::vector<std::string>& caveats = told_.caveats;
    if (comparison_.per_gpu) {
      caveats.push_back(
          fmt::format("The jobs have {} to {} GPUs, which counts as the same work{}.",
                      with_commas(*ranks.begin()), with_commas(*ranks.rbegin()),
                      placing(comparison_.choice).cost ? ", and costs are compared for each GPU" : ""));
    }
    if (choice_.is_step() && nodes.size() > 1)
      caveats.emplace_back("Compute takes the time that the workload gives it, whatever the GPU.");
    if (choice_.calls.size() > 1)
      caveats.push_back(fmt::format("A time is the geometric mean of {} calls.", choice_.calls.size()));
    if (!choice_.calls.empty() && placing(comparison_.choice).cost)
      caveats.emplace_back(
          "Times are of communication alone, so a job that also computes would differ less.");
    caveats.push_back(fmt::format("Times within {} count as equally fast.", percent(least_gain - 1)));
  }

  const Comparison& comparison_;
  std::span<const FinishedPoint> all_;
  const FinishedPoint& choice_;
  Conclusion told_;
};

}  // namespace

Conclusion put_in_words(const Comparison& comparison, std::span<const FinishedPoint> all) {
  return Narrator(comparison, all).run();
}

}  // namespace collsim::report
