#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/study/gain.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/json.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"
#include "tools/report/step_parts.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

std::string size_table(const Tuning& tuning) {
  Table table;
  const std::vector<CallResult>& results = final_results(tuning);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const CallResult& before = tuning.baseline.results[i];
    const CallResult& after = results[i];
    const std::string was = describe_choice(before.choice);
    const std::string now = describe_choice(after.choice);
    const Bottleneck& limit = bottleneck_of(after);
    table.row()
        .text("collective", name(after.call.collective))
        .count("size", after.call.size.count(), "B")
        .time("baseline", before.timing.value().time)
        .time("tuned", after.timing.value().time)
        .number("gain", factor(gain_over({&before, 1}, after).value()))
        .number("range", describe_range(gain_range(tuning, results, i)))
        .text("choice", was == now ? now : fmt::format("{} -> {}", was, now))
        .text("bottleneck", describe_move(name(bottleneck_of(before).kind), name(limit.kind), limit.name));
  }
  return table.to_comment();
}

Json results_with_gains(const Tuning& tuning, const std::vector<CallResult>& results, int ranks) {
  Json list = results_to_json(results, ranks);
  for (std::size_t i = 0; i < results.size(); ++i) {
    list[i]["baseline_time_us"] = tuning.baseline.results[i].timing.value().time.us();
    list[i]["gain"] = gain_over({&tuning.baseline.results[i], 1}, results[i]).value();
    list[i].update(gain_range_to_json("gain", gain_range(tuning, results, i)));
  }
  return list;
}

Json held_back_to_json(const Tuning& tuning, const HeldBack& held) {
  return {{"env", held.setting.environment},
          {"mean_gain", mean_gain(tuning, held.setting.results)},
          {"other_calls", name(held.safe_with)},
          {"harm", held.harm.describe()}};
}

Json setting_to_json(const Setting& setting) {
  return {{"env", setting.environment},
          {"busy_threads_per_node", setting.busy_threads > 0 ? Json(setting.busy_threads) : Json()}};
}

std::string operation_table(const Tuning& tuning) {
  const TrainingStepTimes& before = tuning.baseline.step.value();
  const TrainingStepTimes& after = tuning.best.step.value();
  Table table;
  for (std::size_t i = 0; i < after.runs.size(); ++i) {
    const OperationTimes& times = after.runs[i];
    table.row()
        .text("operation", after.workload->operations[i].name)
        .count("runs", times.runs)
        .time("baseline", before.runs[i].mean)
        .time("tuned", times.mean);
    if (!times.alone) continue;
    const std::string was = describe_choice(before.runs[i].alone.value().choice);
    const std::string now = describe_choice(times.alone->choice);
    table.text("choice", was == now ? now : fmt::format("{} -> {}", was, now));
  }
  return table.to_comment();
}

/// Returns the rows of CSV.
Json add_step(Json& document, const Tuning& tuning, RangeNotes& notes) {
  for (const auto& [key, setting] : {std::pair("best", &tuning.best), {"baseline", &tuning.baseline}}) {
    document[key]["workload"] = step_to_json(setting->step.value());
    notes.add(setting->step.value().range.value());
  }
  document["mean_gain"] = step_gain(tuning);
  document.update(gain_range_to_json("mean_gain", step_gain_range(tuning)));
  Json records = document["best"]["workload"].value("operations", Json::array());
  for (Json& record : records) {
    record["step"] = {{"time_us", tuning.best.step.value().time.us()},
                      {"baseline_time_us", tuning.baseline.step.value().time.us()},
                      {"gain", step_gain(tuning)}};
  }
  return records;
}

/// Returns the rows of CSV.
Json add_calls(Json& document, const Tuning& tuning, RangeNotes& notes) {
  const int ranks = document["ranks"];
  document["best"]["results"] = results_with_gains(tuning, tuning.best.results, ranks);
  document["baseline"]["results"] = results_to_json(tuning.baseline.results, ranks);
  document["mean_gain"] = mean_gain(tuning, tuning.best.results);
  document.update(gain_range_to_json("mean_gain", mean_gain_range(tuning, tuning.best.results)));
  Json records = results_with_gains(tuning, final_results(tuning), ranks);
  if (tuning.table) {
    document["tuner_table"] = {{"mean_gain", mean_gain(tuning, tuning.table->results)}, {"results", records}};
    document["tuner_table"].update(
        gain_range_to_json("mean_gain", mean_gain_range(tuning, tuning.table->results)));
  }
  notes.add(tuning.baseline.results);
  notes.add(tuning.best.results);
  notes.add(final_results(tuning));
  return records;
}

}  // namespace

Report report_of(const Tuning& tuning, const TuneFiles& files, const Warnings& warnings) {
  const System& baseline = tuning.experiment.system();
  const std::optional<TrainingStepTimes>& step = tuning.best.step;
  std::string text = describe_system(baseline) + (step ? describe_recording(*step->workload) : "");
  text += as_comment(tuning.searched.empty() ? "No variable is left to search."
                                             : fmt::format("The search tried {} combinations of {}.",
                                                           tuning.tried, fmt::join(tuning.searched, ", ")));
  text += "#\n" + (step ? operation_table(tuning) : size_table(tuning)) + "#\n" +
          to_script(tuning, files, warnings);

  Json document{{"ranks", baseline.layout().ranks()},
                {"defaults_are_best", tuning.defaults_are_best},
                {"reasons", tuning_reasons(tuning)},
                {"notes", tuning.notes},
                {"other_calls", name(tuning.other_calls)},
                {"held_back", list_of(tuning.held_back,
                                      [&](const HeldBack& held) { return held_back_to_json(tuning, held); })},
                {"reordered", tuning.reordered ? Json{{"set", set_argument(tuning.reordered->placement)},
                                                      {"env", tuning.reordered->environment},
                                                      {"mean_gain", tuning.reordered->gain}}
                                               : Json()},
                {"searched", tuning.searched},
                {"tried", tuning.tried},
                {"best", setting_to_json(tuning.best)},
                {"baseline", setting_to_json(tuning.baseline)}};
  RangeNotes notes;
  Json records = step ? add_step(document, tuning, notes) : add_calls(document, tuning, notes);
  document["range_notes"] = notes.to_json();
  for (Json& record : records) record["env"] = document["best"]["env"];
  return {text, document, records};
}

}  // namespace collsim::report
