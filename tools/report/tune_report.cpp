#include "tools/report/tune_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "model/units/text.hpp"
#include "sim/least_gain.hpp"
#include "sim/study/gain.hpp"
#include "tools/report/results.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim {
namespace {

constexpr double beyond_model_error = 1.1;

std::string comment(const std::string& text) { return "# " + printable(text) + '\n'; }

const std::vector<CallResult>& final_results(const Tuning& tuning) {
  return tuning.table ? tuning.table->results : tuning.best.results;
}

double mean_gain(const Tuning& tuning, const std::vector<CallResult>& results) {
  return gain_over(tuning.baseline.results, results).value().mean;
}

std::vector<std::string> dropped_variables(const Tuning& tuning) {
  std::vector<std::string> dropped;
  for (const auto& [variable, text] : tuning.baseline.environment) {
    if (!tuning.best.environment.contains(variable)) dropped.push_back(variable);
  }
  return dropped;
}

std::string verdict(const Tuning& tuning) {
  const std::size_t sizes = tuning.best.results.size();
  const std::string over = sizes > 1 ? fmt::format(", as the geometric mean of {} sizes", sizes) : "";
  const double gain = mean_gain(tuning, tuning.best.results);
  std::string text;
  if (tuning.best.environment == tuning.baseline.environment) {
    text = fmt::format("{} are best: no safe setting tried within the limits is more than 2% faster{}.",
                       tuning.defaults_are_best ? "NCCL's defaults" : "The scenario's settings", over);
  } else {
    text = fmt::format("{}Gain over the baseline: {:.2f}x{}.",
                       tuning.defaults_are_best ? "NCCL's defaults are best. " : "", gain, over);
  }
  if (tuning.table)
    text += fmt::format(" Choosing for each size, with the tuner table, gives {:.2f}x.",
                        mean_gain(tuning, tuning.table->results));
  return text;
}

/// What happens at the size that gains most, and at the one that loses most.
std::vector<std::string> reasons(const Tuning& tuning) {
  const std::vector<CallResult>& results = final_results(tuning);
  const auto gain = [&](const CallResult& result) {
    return gain_over(tuning.baseline.results, result).value();
  };
  const auto explain = [&](const CallResult& after, std::string_view verb) {
    const CallResult& before = tuning.baseline.results[&after - results.data()];
    const Bottleneck from = bottleneck_of(before);
    const Bottleneck to = bottleneck_of(after);
    const std::string move = from.kind == to.kind
                                 ? fmt::format("stays {} ({})", name(to.kind), to.name)
                                 : fmt::format("moves from {} ({}) to {} ({})", name(from.kind), from.name,
                                               name(to.kind), to.name);
    return fmt::format("{} of {} {} most, {:.2f}x: the bottleneck {}.", name(after.call.collective),
                       to_string(after.call.size), verb, gain(after), move);
  };
  const auto [worst, best] = std::ranges::minmax_element(results, {}, gain);
  std::vector<std::string> lines;
  if (gain(*best) > least_gain) lines.push_back(explain(*best, "gains"));
  if (gain(*worst) * least_gain < 1) lines.push_back(explain(*worst, "loses"));
  if (gain(*best) > least_gain && gain(*best) < beyond_model_error)
    lines.emplace_back("A gain this small is within the model's error: measure it before you rely on it.");
  return lines;
}

std::string describe_threads(const Tuning& tuning) {
  const std::optional<int> limit = tuning.limits.cores;
  return fmt::format("Busy threads on a node: {}{}; the baseline has {}.", tuning.best.busy_threads,
                     limit ? fmt::format(" of at most {} (--max-cores)", *limit) : "",
                     tuning.baseline.busy_threads);
}

std::string size_table(const Tuning& tuning) {
  Table table{{{"collective"},
               {"size", "B", true},
               {"baseline", "us", true},
               {"tuned", "us", true},
               {"gain", "", true},
               {"choice"},
               {"bottleneck"}}};
  const std::vector<CallResult>& results = final_results(tuning);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const CallResult& before = tuning.baseline.results[i];
    const CallResult& after = results[i];
    const std::string was = describe_choice(before.choice);
    const std::string now = describe_choice(after.choice);
    table.rows.push_back({std::string(name(after.call.collective)), std::to_string(after.call.size.count()),
                          microseconds(before.timing.value().time), microseconds(after.timing.value().time),
                          fmt::format("{:.2f}x", gain_over({&before, 1}, after).value()),
                          was == now ? now : fmt::format("{} -> {}", was, now),
                          describe_move(before, after)});
  }
  std::string text = table.to_text();
  for (std::size_t line = 0; line < text.size(); line = text.find('\n', line) + 1) text[line] = '#';
  return text;
}

std::string instructions(const Tuning& tuning, const TuneFiles& files) {
  std::string text;
  for (const std::string& variable : dropped_variables(tuning)) text += "unset " + variable + '\n';
  for (const auto& [variable, value] : tuning.best.environment) {
    text += files.conf ? comment(fmt::format("{}={}", variable, value))
                       : fmt::format("export {}={}\n", variable, shell_word(value));
  }
  if (files.conf) {
    text += comment(fmt::format(
        "Wrote {}. Copy it to /etc/nccl.conf on every node; the environment overrides it.", *files.conf));
  }
  if (files.tuner_table) {
    text += comment(fmt::format(
        "Wrote {}. Name it in NCCL_TUNER_CONFIG_FILE, and the example tuner in NCCL_TUNER_PLUGIN.",
        *files.tuner_table));
  }
  return text;
}

Json results_with_gains(const Tuning& tuning, const std::vector<CallResult>& results, int ranks) {
  Json list = results_to_json(results, ranks);
  for (std::size_t i = 0; i < results.size(); ++i) {
    list[i]["baseline_time_us"] = tuning.baseline.results[i].timing.value().time.us();
    list[i]["gain"] = gain_over({&tuning.baseline.results[i], 1}, results[i]).value();
  }
  return list;
}

Json setting_to_json(const Setting& setting, Json results) {
  Json env = Json::object();
  for (const auto& [variable, text] : setting.environment) env[variable] = text;
  return {{"env", env},
          {"busy_threads_per_node", setting.busy_threads > 0 ? Json(setting.busy_threads) : Json()},
          {"results", std::move(results)}};
}

}  // namespace

std::string to_nccl_conf(const Environment& environment) {
  std::string text = "# From `sim tune`.\n";
  for (const auto& [variable, value] : environment) text += fmt::format("{}={}\n", variable, value);
  return text;
}

Report report_tune(const System& baseline, const Tuning& tuning, const TuneFiles& files) {
  std::string text = describe_system(baseline);
  text += comment(tuning.searched.empty() ? "No variable is left to search."
                                          : fmt::format("Tried {} settings of {}.", tuning.tried,
                                                        fmt::join(tuning.searched, ", ")));
  text += "#\n" + size_table(tuning) + "#\n" + comment(verdict(tuning));
  for (const std::string& line : reasons(tuning)) text += comment(line);
  if (tuning.best.busy_threads > 0) text += comment(describe_threads(tuning));
  for (const std::string& note : tuning.notes) text += comment(note);
  text += instructions(tuning, files);

  const int ranks = baseline.layout().ranks();
  Json document{
      {"ranks", ranks},
      {"mean_gain", mean_gain(tuning, tuning.best.results)},
      {"defaults_are_best", tuning.defaults_are_best},
      {"reasons", reasons(tuning)},
      {"notes", tuning.notes},
      {"searched", tuning.searched},
      {"tried", tuning.tried},
      {"best", setting_to_json(tuning.best, results_with_gains(tuning, tuning.best.results, ranks))},
      {"baseline", setting_to_json(tuning.baseline, results_to_json(tuning.baseline.results, ranks))}};
  Json records = results_with_gains(tuning, final_results(tuning), ranks);
  if (tuning.table)
    document["tuner_table"] = {{"mean_gain", mean_gain(tuning, tuning.table->results)}, {"results", records}};
  for (Json& record : records) record["env"] = document["best"]["env"];
  return {text, document, records};
}

}  // namespace collsim
