#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "model/base/unit_text.hpp"
#include "tools/report/results.hpp"
#include "tools/report/startup_report.hpp"
#include "tools/report/step_report.hpp"
#include "tools/report/sweep_point.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

std::string text_at(const Json& object, const char* key) { return object.at(key).get<std::string>(); }

/// The baseline, then the points of each work, best first. A column that would say nothing is left out.
class SweepTable {
 public:
  SweepTable(const std::vector<Axis>& axes, std::span<const FinishedPoint> all) : baseline_(all.front()) {
    for (const FinishedPoint& point : all) {
      if (point.ran()) points_.push_back(&point);
    }
    std::ranges::stable_sort(std::span(points_).subspan(1), {}, [](const FinishedPoint* point) {
      return std::pair(point->point.work, -point->same_work_gain.value_or(0));
    });
    table_.rows.resize(points_.size());
    add_axes(axes);
    add_gains();
    add_differences();
    if (baseline_.whole() != nullptr) {
      add_whole();
    } else {
      add_largest_call();
    }
  }

  /// A line above the points of each other work says what it is.
  std::string to_text() const {
    const std::string plain = table_.to_text();
    std::size_t start = 0;
    while (plain[start] == '#') start = plain.find('\n', start) + 1;
    std::string text = legend_ + "#\n" + plain.substr(0, start);
    for (std::size_t row = 0; row < points_.size(); ++row) {
      const SweepPoint& point = points_[row]->point;
      if (row > 0 && point.work != points_[row - 1]->point.work)
        text += printable(fmt::format("# other work: {}", fmt::join(point.work_changes, "; "))) + '\n';
      const std::size_t end = plain.find('\n', start) + 1;
      text += plain.substr(start, end - start);
      start = end;
    }
    return text;
  }

 private:
  using Point = const FinishedPoint&;

  void add(Column column, const std::function<std::string(Point)>& cell) {
    table_.columns.push_back(std::move(column));
    for (std::size_t row = 0; row < points_.size(); ++row) table_.rows[row].push_back(cell(*points_[row]));
  }

  bool any(const std::function<bool(Point)>& test) const {
    return std::ranges::any_of(points_, [&](const FinishedPoint* point) { return test(*point); });
  }

  static std::string gain_text(const std::optional<Gain>& gain, double Gain::*part) {
    return gain ? fmt::format("{:.2f}x", *gain.*part) : "-";
  }

  void add_axes(const std::vector<Axis>& axes) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
      add({axes[i].heading()}, [&](Point at) -> std::string {
        if (&at == &baseline_) return i == 0 ? "(baseline)" : "";
        return axes[i].steps[at.point.steps[i]].label;
      });
    }
  }

  void add_gains() {
    const bool several_collectives = baseline_.gains_by_collective.size() > 1;
    legend_ = fmt::format("# gain: the baseline's {} over the point's", baseline_.whole() == nullptr ? "time"
                                                                        : baseline_.is_step()
                                                                            ? "step time"
                                                                            : "estimated start-up time");
    add({"gain", "", true}, [](Point at) { return gain_text(at.gain, &Gain::mean); });
    if (baseline_.calls.size() > 1) {
      legend_ += fmt::format(", as the geometric mean, worst and best of {} {}", baseline_.calls.size(),
                             several_collectives ? "calls, and the mean of each collective" : "sizes");
      add({"worst", "", true}, [](Point at) { return gain_text(at.gain, &Gain::least); });
      add({"best", "", true}, [](Point at) { return gain_text(at.gain, &Gain::most); });
    }
    legend_ += '\n';
    if (!several_collectives) return;
    for (const CollectiveGain& of_baseline : baseline_.gains_by_collective) {
      add({std::string(name(of_baseline.collective)), "gain", true}, [&](Point at) {
        const auto own =
            std::ranges::find(at.gains_by_collective, of_baseline.collective, &CollectiveGain::collective);
        return own != at.gains_by_collective.end() ? gain_text(own->gain, &Gain::mean) : "-";
      });
    }
  }

  void add_differences() {
    if (any([](Point at) { return at.point.work != 0; })) {
      legend_ +=
          "# Some points do other work than the baseline: their gain is no speed-up, and they are ranked "
          "apart.\n";
      add({"work"}, [](Point at) { return at.point.work == 0 ? "same" : "other"; });
    }
    const auto share_other_work = [](const FinishedPoint* a, const FinishedPoint* b) {
      return a->point.work != 0 && a->point.work == b->point.work;
    };
    if (std::ranges::adjacent_find(points_, share_other_work) != points_.end()) {
      legend_ += "# like for like: the gain over the grid's first point that does the same work\n";
      add({"like for like", "", true},
          [](Point at) { return at.same_work_gain ? fmt::format("{:.2f}x", *at.same_work_gain) : "-"; });
    }
    if (baseline_.whole() == nullptr &&
        any([&](Point at) { return !at.gain || at.gain->calls != baseline_.calls.size(); })) {
      legend_ += "# Calls differ: gain covers only those that a point shares with the baseline.\n";
      add({"shared", "sizes", true}, [](Point at) { return std::to_string(at.gain ? at.gain->calls : 0); });
    }
    const bool other_ranks =
        any([&](Point at) { return at.record.at("ranks") != baseline_.record.at("ranks"); });
    if (other_ranks && baseline_.whole() == nullptr)
      legend_ += "# Ranks differ: gain compares one call of the same size, and busbw the use of the links.\n";
    if (other_ranks || baseline_.whole() != nullptr)
      add({"ranks", "", true}, [](Point at) { return at.record.at("ranks").dump(); });
    if (any([&](Point at) { return at.point.switch_ports != baseline_.point.switch_ports; })) {
      add({"switch ports"}, [](Point at) {
        return at.point.switch_ports.empty() ? "-" : describe_ports(at.point.switch_ports);
      });
    }
  }

  void add_whole() {
    const auto figures = [](Point at) {
      return at.is_step() ? step_figures(*at.whole()) : startup_figures(*at.whole());
    };
    const std::vector<Figure> of_baseline = figures(baseline_);
    for (std::size_t i = 0; i < of_baseline.size(); ++i)
      add(of_baseline[i].column, [&](Point at) { return figures(at)[i].text; });
  }

  void add_largest_call() {
    const Call& shown = largest(baseline_.calls).call;
    const auto is_another = [&](Point at) {
      const Call& call = largest(at.calls).call;
      return call.collective != shown.collective || call.size != shown.size;
    };
    if (any(is_another)) {
      legend_ += "# The other columns are for each point's largest size.\n";
      add({"collective"}, [](Point at) { return text_at(at.largest_result(), "collective"); });
      add({"size", "B", true}, [](Point at) { return at.largest_result().at("size_bytes").dump(); });
    } else {
      legend_ += fmt::format("# The other columns are for {} of {}.\n", name(shown.collective),
                             to_string(shown.size));
    }
    const auto figure = [](const char* key) {
      return [key](Point at) { return fmt::format("{:.2f}", at.largest_result().at(key).get<double>()); };
    };
    add({"time", "us", true}, figure("time_us"));
    add({"busbw", "GB/s", true}, figure("busbw_GBps"));
    add({"choice"}, [](Point at) {
      const Json& result = at.largest_result();
      return describe_choice(text_at(result, "algorithm"), text_at(result, "protocol"),
                             result.at("channels"));
    });
    add({"bottleneck"}, [&](Point at) {
      const Json& bottleneck = at.largest_result().at("bottleneck");
      return describe_move(text_at(baseline_.largest_result().at("bottleneck"), "kind"),
                           text_at(bottleneck, "kind"), text_at(bottleneck, "name"));
    });
  }

  Point baseline_;
  std::vector<const FinishedPoint*> points_;  // by row
  std::string legend_;
  Table table_;
};

}  // namespace

std::string tabulate_sweep(const std::vector<Axis>& axes, std::span<const FinishedPoint> all) {
  return SweepTable(axes, all).to_text();
}

}  // namespace collsim::report
