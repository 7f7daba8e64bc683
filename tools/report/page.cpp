#include "tools/report/page.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

#include "model/input/spelling.hpp"
#include "sim/study/sweep.hpp"
#include "tools/report/page_system.hpp"
#include "tools/report/run_report.hpp"

namespace collsim {
namespace {

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string(1, c);
  return escaped;
}

/// With no '<', nothing in it can end its element or open a comment.
std::string script_data(const Json& data) {
  std::string escaped;
  for (const char c : data.dump(-1, ' ', false, Json::error_handler_t::replace))
    escaped += c == '<' ? "\\u003c" : std::string(1, c);
  return escaped;
}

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

}  // namespace

Page::Page(std::string_view command)
    : data_(std::make_unique<Json>(Json{{"command", command}, {"systems", Json::array()}})) {}

Page::~Page() = default;

void Page::add_system(const System& system, const std::vector<CallResult>& results,
                      const RunOptions& options) {
  Json& json = data_->at("systems").emplace_back(system_to_json(system, results, options));
  const std::string comments = describe_system(system);
  for (const std::string_view line : split(comments, '\n')) {
    if (line.starts_with("# ")) json["about"].push_back(line.substr(2));
  }
}

void Page::add_sweep(const Sweep& sweep, const System& baseline, const RunOptions& options) {
  const Scenario& scenario = baseline.scenario();
  std::vector<Call> shown;
  if (!scenario.workload && !scenario.startup)
    shown.push_back(*std::ranges::max_element(scenario.calls, {}, &Call::size));
  const RunOptions quiet{{options.exact}, false, options.jobs};
  add_system(baseline, run_calls(baseline, shown, quiet), quiet);
  Json& grid = (*data_)["grid"];
  for (const Axis& axis : sweep.axes) {
    Json labels = Json::array();
    for (const Axis::Step& step : axis.steps) labels.push_back(step.label);
    grid["axes"].push_back({{"heading", axis.heading()}, {"labels", labels}});
  }
  for (const SweepPoint& point : std::span(sweep.points).subspan(1))
    grid["points"].push_back({{"label", point.label}, {"steps", point.steps}});
}

std::string Page::to_html(const Report& report, const Warnings& warnings) const {
  Json data = *data_;
  data["document"] = report.document(warnings);
  std::string printed;
  for (const std::string& warning : warnings.messages()) printed += "warning: " + warning + '\n';
  const std::span<const BuiltinFile> files = page_files();
  return fill(std::ranges::find(files, "page.html", &BuiltinFile::name)->text,
              {{"style", join_sources(".css")},
               {"script", join_sources(".js")},
               {"printed", escape_html(printed + report.text())},
               {"data", script_data(data)}});
}

}  // namespace collsim
