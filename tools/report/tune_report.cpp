#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/study/gain.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/json.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"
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

Json setting_to_json(const Setting& setting, Json results) {
  return {{"env", setting.environment},
          {"busy_threads_per_node", setting.busy_threads > 0 ? Json(setting.busy_threads) : Json()},
          {"results", std::move(results)}};
}

}  // namespace

Report report_of(const Tuning& tuning, const TuneFiles& files, const Warnings& warnings) {
  const System& baseline = tuning.experiment.system();
  std::string text = describe_system(baseline);
  text += as_comment(tuning.searched.empty() ? "No variable is left to search."
                                             : fmt::format("The search tried {} combinations of {}.",
                                                           tuning.tried, fmt::join(tuning.searched, ", ")));
  text += "#\n" + size_table(tuning) + "#\n" + to_script(tuning, files, warnings);

  const int ranks = baseline.layout().ranks();
  Json document{
      {"ranks", ranks},
      {"mean_gain", mean_gain(tuning, tuning.best.results)},
      {"defaults_are_best", tuning.defaults_are_best},
      {"reasons", tuning_reasons(tuning)},
      {"notes", tuning.notes},
      {"other_calls", name(tuning.other_calls)},
      {"held_back",
       list_of(tuning.held_back, [&](const HeldBack& held) { return held_back_to_json(tuning, held); })},
      {"searched", tuning.searched},
      {"tried", tuning.tried},
      {"best", setting_to_json(tuning.best, results_with_gains(tuning, tuning.best.results, ranks))},
      {"baseline", setting_to_json(tuning.baseline, results_to_json(tuning.baseline.results, ranks))}};
  Json records = results_with_gains(tuning, final_results(tuning), ranks);
  document.update(gain_range_to_json("mean_gain", mean_gain_range(tuning, tuning.best.results)));
  if (tuning.table) {
    document["tuner_table"] = {{"mean_gain", mean_gain(tuning, tuning.table->results)}, {"results", records}};
    document["tuner_table"].update(
        gain_range_to_json("mean_gain", mean_gain_range(tuning, tuning.table->results)));
  }
  RangeNotes notes;
  notes.add(tuning.baseline.results);
  notes.add(tuning.best.results);
  notes.add(final_results(tuning));
  document["range_notes"] = notes.to_json();
  for (Json& record : records) record["env"] = document["best"]["env"];
  return {text, document, records};
}

}  // namespace collsim::report
