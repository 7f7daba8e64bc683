#include "validate/logs/load.hpp"

#include <algorithm>

#include "model/base/container_log.hpp"
#include "model/base/text_file.hpp"
#include "model/base/yaml.hpp"
#include "validate/logs/measurement_file.hpp"

namespace collsim::logs {
namespace {

/// A container's log may have an object on each line.
bool is_json_document(std::string_view text) {
  return text.starts_with('{') && !read_container_record(text.substr(0, text.find('\n')));
}

/// What is left of a file from -J when the test is killed.
bool is_cut_json_of_test(std::string_view text) {
  constexpr std::size_t opening = 200;  // Only its version and a time come before.
  return text.substr(0, opening).find("\"args\"") != std::string_view::npos &&
         std::ranges::count(text, '{') > std::ranges::count(text, '}');
}

PublishedRun read_published_run(const Value& entry) {
  entry.allow_keys({"name", "link", "platform", "grade", "assumed", "fit", "scenario", "points"});
  PublishedRun run{.name = entry.at("name").as_text(), .scenario = entry.at("scenario")};
  if (!run.scenario.is_map()) run.scenario.expected("a scenario");
  if (const Value* grade = entry.find("grade")) run.grade = grade->as_enum<Grade>(grade_names);
  if (const Value* fit = entry.find("fit")) run.fit = fit->as_bool();
  for (const Value& point : entry.at("points").items()) {
    const std::span<const Value> pair = point.items();
    if (pair.size() != 2) point.expected("[bytes, microseconds]");
    run.points.emplace_back(pair[0].as_bytes(), Time::from_us(pair[1].as_number(1e-3, 1e12)));
  }
  if (run.points.empty()) entry.at("points").fail("a run needs at least one point");
  return run;
}

/// docs/calibration.md gives the format.
std::vector<PublishedRun> read_published_runs(const Value& document) {
  constexpr int published_format = 1;
  check_format(document, published_format);
  document.allow_keys({"format", "source", "sweeps"});
  std::vector<PublishedRun> runs;
  for (const Value& entry : document.at("sweeps").items()) runs.push_back(read_published_run(entry));
  return runs;
}

}  // namespace

MeasuredFile load_measured_file(const std::string& given, const Location& named_at, Warnings& warnings) {
  const std::string path = given == "-" ? "standard input" : given;
  const std::string text =
      plain_text(given == "-" ? read_standard_input(named_at) : read_input_file(path, named_at), path);
  MeasuredFile file{path};
  const std::size_t start = text.find_first_not_of(" \t\n");
  const auto fail_run = [&](const char* failure) { file.runs = {{.where = {path}, .failure = failure}}; };
  if (start == std::string::npos) {
    fail_run("the file is empty, so the test printed nothing");
  } else if (!is_json_document(std::string_view(text).substr(start))) {
    file.runs = read_nccl_tests_text(text, path, warnings);
    // A program holds its own messages.
    if (std::ranges::all_of(file.runs,
                            [](const TestRun& run) { return run.rows.empty() && run.hosts.empty(); }))
      require_text(text, path);
  } else if (is_cut_json_of_test(text)) {
    fail_run("its JSON breaks off, so the run hung, was killed or is cut short");
  } else {
    const Value document = parse_document(text, path, named_at, FileRole::measurements);
    if (document.find("cases") != nullptr) {
      file.validation = read_measurements(document);
    } else if (document.find("sweeps") != nullptr) {
      file.published = read_published_runs(document);
    } else if ((document.has("args") && document.has("config")) ||
               (document.find("results") != nullptr && document.find("plan") == nullptr)) {
      file.runs = {read_nccl_tests_json(document)};
    }
  }
  if (file.validation || !file.runs.empty() || !file.published.empty()) return file;
  refuse_other_kind(text, path, FileRole::measurements);
  throw InputError({path},
                   "found no measurements, expected the output of nccl-tests (text, or JSON from "
                   "its -J) or, to calibrate, a file of published runs or one from `sim validate -o`");
}

}  // namespace collsim::logs
