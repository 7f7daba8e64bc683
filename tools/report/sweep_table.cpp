#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "model/base/unit_text.hpp"
#include "sim/study/assigned_work.hpp"
#include "tools/report/parts_report.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"
#include "tools/report/sweep_point.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

using Point = const FinishedPoint*;

/// What sets some points apart from the baseline. Each adds a column, which would otherwise say nothing.
struct Differences {
  bool work = false;
  bool near_work = false;    // beside the first of its group
  bool shared_work = false;  // two points do about the same work, and it is not the baseline's
  bool cost = false;
  bool cost_per_gpu = false;
  bool calls = false;
  bool ranks = false;
  bool ports = false;
  bool largest_call = false;
  bool waiting = false;  // some point's step has such time, as has the next
  bool idle = false;
};

bool has_part(const Json& step, const char* part) {
  return step.at(part).get<double>() > step.at("time_us").get<double>() / 1000;
}

/// The baseline is first, and points that do the same work are together.
Differences differences_of(std::span<const Point> points, bool priced) {
  const FinishedPoint& baseline = *points.front();
  Differences differ{.cost = priced};
  Point previous = &baseline;
  for (const Point at : points) {
    const bool same_group = at->point.peers == previous->point.peers;
    differ.work |= at->point.peers != 0;
    differ.near_work |= same_group && at->point.work != previous->point.work;
    differ.shared_work |= same_group && at->point.peers != 0;
    differ.cost_per_gpu |= priced && at->record.at("ranks") != baseline.record.at("ranks");
    differ.ranks |= at->record.at("ranks") != baseline.record.at("ranks");
    differ.ports |= describe_ports(at->point.switch_ports()) != describe_ports(baseline.point.switch_ports());
    differ.waiting |= at->is_step() && has_part(*at->whole(), "waiting_us");
    differ.idle |= at->is_step() && has_part(*at->whole(), "idle_us");
    previous = at;
    if (baseline.whole() != nullptr) continue;
    differ.calls |= !at->gain || at->gain->calls != baseline.calls.size();
    for (const char* key : {"collective", "size_bytes"})
      differ.largest_call |= at->largest_result().at(key) != baseline.largest_result().at(key);
  }
  return differ;
}

std::string sweep_legend(const FinishedPoint& baseline, const Differences& differ) {
  const bool of_calls = baseline.whole() == nullptr;
  std::string text =
      fmt::format("# gain is the baseline's {} divided by the point's, so a point above 1x is faster.\n",
                  of_calls             ? "time"
                  : baseline.is_step() ? "step time"
                                       : "estimated start-up time");
  if (baseline.calls.size() > 1) {
    text += fmt::format(
        "# It is the geometric mean over {} {}; worst and best are the lowest and highest among them.\n",
        baseline.calls.size(), baseline.gains_by_collective.size() > 1 ? "calls" : "sizes");
  }
  text += "# 80% of measured gains should fall in the range. If it holds 1, the gain is within the noise.\n";
  if (differ.cost) {
    text +=
        "# A point is beaten if another that does the same work costs no more and is no slower.\n"
        "# A star says that their times are within the noise.\n";
  }
  if (differ.near_work) {
    text += fmt::format(
        "# Points that differ only by up to {} in their ranks do about the same work, and are ranked "
        "together.\n",
        percent(rank_tolerance));
  }
  if (differ.work) {
    text +=
        "# Some points do other work than the baseline, so their gain does not show that the same job runs "
        "faster.\n"
        "# They are listed in groups, below the others.\n";
  }
  if (differ.shared_work)
    text +=
        "# gain (in its group) compares a point with the first one in the sweep that does the same work.\n";
  if (differ.calls)
    text += "# The calls differ, so gain covers only those that a point shares with the baseline.\n";
  if (!of_calls) return text;
  if (differ.ranks)
    text +=
        "# The number of ranks differs. gain compares calls of one size; busbw shows how well the links are "
        "used.\n";
  if (differ.largest_call)
    return text + "# Time, busbw, choice and bottleneck are for each point's largest size.\n";
  const Call& call = largest(baseline.calls).call;
  return text + fmt::format("# Time, busbw, choice and bottleneck are for {} of {}.\n", name(call.collective),
                            to_string(call.size));
}

void add_gains(Table& table, const FinishedPoint& at, const FinishedPoint& baseline) {
  const auto part_of = [](const std::optional<Gain>& gain, double Gain::*part) {
    return gain ? factor(*gain.*part) : "-";
  };
  table.number("gain", part_of(at.gain, &Gain::mean));
  table.number("range", at.gain_range ? describe_range(*at.gain_range) : "-");
  table.text("noise", !at.gain_range ? "-" : at.gain_range->within_noise() ? "within" : "beyond");
  if (baseline.calls.size() > 1)
    table.number("worst", part_of(at.gain, &Gain::least)).number("best", part_of(at.gain, &Gain::most));
  if (baseline.gains_by_collective.size() < 2) return;
  for (const CollectiveGain& of : baseline.gains_by_collective)
    table.number(name(of.collective), part_of(at.gain_of(of.collective), &Gain::mean), "gain");
}

void add_cost(Table& table, const FinishedPoint& at, const Differences& differ) {
  const std::optional<double> cost = at.point.bill.cost();
  const auto share = [&](int parts) {
    return !cost ? "-" : *cost / parts < 1000 ? fixed(*cost / parts) : with_commas(*cost / parts);
  };
  table.number("cost", share(1));
  if (differ.cost_per_gpu) table.number("cost", share(at.record.at("ranks")), "a GPU");
  const std::optional<Placing>& placing = at.placing;
  table.text("beaten", !placing || !cost              ? "-"
                       : !placing->beaten_by          ? "no"
                       : placing->beaten_within_noise ? "yes*"
                                                      : "yes");
}

void add_differences(Table& table, const FinishedPoint& at, double gain_in_group, const Differences& differ) {
  if (differ.work || differ.near_work)
    table.text("work", at.point.work == 0 ? "same" : at.point.peers == 0 ? "about" : "other");
  if (differ.shared_work) table.number("gain", factor(gain_in_group), "in its group");
  if (differ.calls) table.number("shared", std::to_string(at.gain ? at.gain->calls : 0), "sizes");
  if (differ.ranks || at.whole() != nullptr) table.count("ranks", at.record.at("ranks"));
  if (differ.ports)
    table.text("switch ports",
               at.point.bill.parts.has_fabric ? describe_ports(at.point.switch_ports()) : "-");
}

void add_step(Table& table, const Json& step, const Differences& differ) {
  const Json& operations = step.at("operations");
  const auto most_exposed =
      std::max_element(operations.begin(), operations.end(),
                       [](const Json& a, const Json& b) { return a.at("exposed_us") < b.at("exposed_us"); });
  table.number("step", fixed(step.at("time_us")), "us")
      .number("communication", fixed(step.at("communication_us")), "us")
      .number("not hidden", fixed(step.at("exposed_us")), "us")
      .text("mostly in", step.at("exposed_us") > 0 ? text_at(*most_exposed, "name") : "-");
  if (differ.waiting) table.number("waiting", fixed(step.at("waiting_us")), "us");
  if (differ.idle) table.number("idle", fixed(step.at("idle_us")), "us");
}

void add_startup(Table& table, const Json& startup) {
  table.number("start-up", seconds(Time::from_us(startup.at("time_us"))), "s");
  for (const auto& phase : startup.at("phases_us").items())
    table.number(phase.key(), seconds(Time::from_us(phase.value())), "s");
}

void add_call(Table& table, const Json& result, const Json& of_baseline, bool named) {
  if (named)
    table.text("collective", text_at(result, "collective")).count("size", result.at("size_bytes"), "B");
  const Json& bottleneck = result.at("bottleneck");
  table.number("time", fixed(result.at("time_us")), "us")
      .number("busbw", fixed(result.at("busbw_GBps")), "GB/s")
      .text("choice",
            describe_choice(text_at(result, "algorithm"), text_at(result, "protocol"), result.at("channels")))
      .text("bottleneck", describe_move(text_at(of_baseline.at("bottleneck"), "kind"),
                                        text_at(bottleneck, "kind"), text_at(bottleneck, "name")));
}

}  // namespace

std::string tabulate_sweep(const Sweep& sweep, std::span<const FinishedPoint> all) {
  const std::vector<Axis>& axes = sweep.axes;
  const FinishedPoint& baseline = all.front();
  std::vector<Point> points;
  std::map<std::optional<int>, Point> first_of_group;
  for (const FinishedPoint& point : all) {
    if (point.ran()) first_of_group.emplace(point.point.peers, points.emplace_back(&point));
  }
  const auto time_of = [](Point at) { return at->placing ? at->placing->time : Time::from_whole_ps(1); };
  std::ranges::stable_sort(std::span(points).subspan(1), {}, [&](Point at) {
    return std::tuple(at->point.peers, time_of(at), at->point.bill.cost());
  });
  const Differences differ = differences_of(points, sweep.has_prices());
  Table table;
  std::optional<int> group = baseline.point.peers;
  for (const Point at : points) {
    const SweepPoint& point = at->point;
    const bool new_group = std::exchange(group, point.peers) != point.peers;
    table.row(new_group ? fmt::format("Points that do other work ({}):", fmt::join(point.work_changes, "; "))
                        : "");
    for (std::size_t i = 0; i < axes.size(); ++i)
      table.text(axes[i].heading(), at != &baseline ? axes[i].steps[point.steps[i]].label
                                    : i == 0        ? "(baseline)"
                                                    : "");
    add_gains(table, *at, baseline);
    if (differ.cost) add_cost(table, *at, differ);
    add_differences(table, *at, ratio(time_of(first_of_group.at(point.peers)), time_of(at)), differ);
    if (baseline.whole() == nullptr) {
      add_call(table, at->largest_result(), baseline.largest_result(), differ.largest_call);
    } else if (at->is_step()) {
      add_step(table, *at->whole(), differ);
    } else {
      add_startup(table, *at->whole());
    }
  }
  return sweep_legend(baseline, differ) + "#\n" + table.to_text();
}

}  // namespace collsim::report
