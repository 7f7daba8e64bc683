#include "tools/report/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "sim/reduce/bottleneck/bottleneck.hpp"
#include "tools/report/json.hpp"
#include "tools/report/parts_report.hpp"
#include "tools/report/results.hpp"
#include "tools/report/sweep_labels.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

/// The modules become one, so their imports go. They share no name, and do nothing until they are called.
std::string join_sources(std::string_view extension) {
  std::string joined;
  for (const BuiltinFile& file : page_files()) {
    if (!file.name.ends_with(extension)) continue;
    std::string text(file.text);
    for (std::size_t at = text.find("\nimport "); at != std::string::npos; at = text.find("\nimport ", at))
      text.erase(at, text.find(';', at) + 1 - at);
    joined += text;
  }
  return joined;
}

/// Replaces each {{name}} of the template, and none in what it puts there.
std::string fill(std::string_view form, const std::map<std::string_view, std::string>& parts) {
  std::string text;
  for (std::size_t open = form.find("{{"); open != std::string_view::npos; open = form.find("{{")) {
    const std::size_t close = form.find("}}", open);
    text.append(form.substr(0, open)).append(parts.at(form.substr(open + 2, close - open - 2)));
    form.remove_prefix(close + 2);
  }
  return text.append(form);
}

Json run_to_json(const check::CheckedRun& run) {
  const auto choice = [](const check::CheckedPoint& point) {
    return Json{{"algorithm", name(point.algorithm)}, {"protocol", name(point.protocol)}};
  };
  const auto curve = [](const check::Cause& cause) { return list_of(cause.curve, us_or_null); };
  return {{"choices", list_of(run.points, choice)}, {"curves", list_of(run.causes, curve)}};
}

}  // namespace

Page::Page(std::string_view command)
    : data_(std::make_unique<Json>(Json{{"command", command}, {"systems", Json::array()}})) {}

Page::~Page() = default;

void Page::add_system(const System& system, const std::vector<CallResult>& results,
                      const RunOptions& options) {
  Json& json = data_->at("systems").emplace_back(system_to_json(system, results, options));
  json["about"] = about_system(system);
}

void Page::add_calls(const System& system, const std::vector<Call>& calls, RunOptions options) {
  if (const auto announce = std::exchange(options.announce, nullptr)) {
    const Forecast timing = forecast_calls(system, calls, options.exact);
    announce(with_bottlenecks(timing.with_spread()) += timing.times(1.0 / timing.seeds), "");
  }
  options.spread = true;
  add_system(system, run_calls(system, calls, options), options);
}

void Page::add_sweep(const Sweep& sweep, const RunOptions& options) {
  const Experiment experiment = sweep.baseline();
  const System& baseline = experiment.system();
  const Scenario& scenario = baseline.scenario();
  std::vector<Call> shown;
  if (!scenario.workload && !scenario.startup)
    shown.push_back(*std::ranges::max_element(scenario.calls, {}, &Call::size));
  add_calls(baseline, shown, options);
  Json& grid = (*data_)["grid"];
  for (const Axis& axis : sweep.axes) {
    const PlainAxis plain = in_plain_words(axis);
    grid["axes"].push_back({{"key", axis.heading()}, {"heading", plain.heading}, {"labels", plain.cells}});
  }
  for (const SweepPoint& point : sweep.points)
    grid["points"].push_back({{"steps", point.steps}, {"tiers", tiers_to_json(point.bill.parts)}});
}

void Page::add_check(const std::vector<check::CheckedRun>& runs, const RunOptions& options) {
  constexpr std::size_t most_systems = 6;
  Json details = list_of(runs, run_to_json);
  std::vector<std::size_t> order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return runs[i].slowdown; });

  // Of each call and scenario, among the systems.
  std::map<std::tuple<Collective, Bytes, Value>, std::size_t> places;
  for (const std::size_t i : order) {
    if (runs[i].points.empty() || runs[i].verdict == check::Verdict::unknown) continue;
    const auto size_of = [](const check::CheckedPoint& point) { return point.call.size; };
    const Call& call = std::ranges::max_element(runs[i].points, {}, size_of)->call;
    const std::tuple key(call.collective, call.size, runs[i].scenario);
    if (places.size() < most_systems && places.emplace(key, places.size()).second) {
      Warnings already_given;
      const Experiment healthy(runs[i].scenario, already_given);
      add_calls(healthy.system(), {call}, options);
    }
    if (places.contains(key)) details[i]["system"] = places.at(key);
  }
  (*data_)["runs"] = details;
}

std::string Page::to_html(const Report& report, const Warnings& warnings) const {
  Json data = *data_;
  Json& document = data["document"] = report.document(warnings);
  if (document.contains("workload")) fit_workload_to_page(document["workload"]);
  std::string printed;
  for (const std::string& warning : warnings.messages()) printed += "warning: " + warning + '\n';
  const std::span<const BuiltinFile> files = page_files();
  return fill(std::ranges::find(files, "page.html", &BuiltinFile::name)->text,
              {{"style", join_sources(".css")},
               {"script", join_sources(".js")},
               {"printed", replace_all(replace_all(printed + report.text(), '&', "&amp;"), '<', "&lt;")},
               // With no '<', nothing in the data can end its element or open a comment.
               {"data", replace_all(on_one_line(data), '<', "\\u003c")}});
}

}  // namespace collsim::report
