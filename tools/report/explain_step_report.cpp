#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "model/scenario/trace/record.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/explain_report.hpp"
#include "tools/report/json.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"
#include "tools/report/step_parts.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

struct Part {
  std::string_view name;
  std::string_view meaning;
  Time TimeShares::*time;
};
constexpr std::array<Part, 4> step_parts{
    {{"compute", "kernels of the model run", &TimeShares::compute},
     {"exposed", "calls move data, with no compute beside them", &TimeShares::exposed},
     {"waiting", "calls wait for other ranks", &TimeShares::waiting},
     {"idle", "no kernel runs", &TimeShares::idle}}};

double share_of(Time part, const TrainingStepTimes& step) {
  return step.time > Time() ? ratio(part, step.time) : 0;
}

/// The operations that are on it, the longest first.
std::vector<std::size_t> critical_path(const TrainingStepTimes& step) {
  std::vector<std::size_t> path(step.operations.size());
  std::iota(path.begin(), path.end(), 0);
  const auto critical = [&](std::size_t i) { return step.operations[i].critical; };
  std::erase_if(path, [&](std::size_t i) { return critical(i) == Time(); });
  std::ranges::stable_sort(path, std::greater(), critical);
  return path;
}

std::string summarise(const StepExplanation& explanation) {
  const TrainingStepTimes& step = explanation.step;
  const TimeRange& range = step.range.value();
  std::string text =
      fmt::format("\nThe step is predicted to take {} us.\nIn 80% of runs, it should take {} to {} us.\n",
                  fixed(step.time.us()), fixed(range.low.us()), fixed(range.high.us()));
  RangeNotes notes;
  notes.add(range);
  for (const std::string& sentence : notes.sentences()) text += paragraph(sentence, 0);
  if (const std::optional<Recorded>& recorded = step.workload->recorded;
      recorded && recorded->files->has_compute())
    text += fmt::format("The recorded step took {} us.\n", fixed(recorded->step.us()));
  const Time bound = explanation.without_communication;
  if (const Time fixed_part = step.workload->time_not_simulated(); fixed_part > step.time / 100) {
    text += paragraph(fmt::format("Calls of {} us keep their recorded times, as the trace tells too little "
                                  "of them. Every gain below leaves them out.",
                                  fixed(fixed_part.us())),
                      0);
  } else if (bound > Time()) {
    text += paragraph(
        fmt::format(
            "If calls took no time, it would take {} us. No network or setting can gain more than {}.",
            fixed(bound.us()), factor(std::max(1.0, ratio(step.time, bound)))),
        0);
  }
  if (step.culprit) {
    text +=
        paragraph(fmt::format("The fault that costs most is {}. With no fault, the step would take {} us.",
                              step.culprit->name, fixed(step.culprit->healthy.us())),
                  0);
  }
  return text;
}

std::string describe_parts(const TrainingStepTimes& step) {
  Table table;
  for (const Part& part : step_parts) {
    const Time time = step.mean.*part.time;
    table.row()
        .text("part", part.name)
        .time("time", time)
        .number("share", percent(share_of(time, step)))
        .text("", bar(share_of(time, step)))
        .text("what happens", part.meaning);
  }
  std::string text = "\nWhere a rank's time goes, on average\n" + table.to_plain_text();
  const Time slowing = step.slowing_of_compute;
  if (slowing < step.time / 200) return text;
  return text + paragraph(fmt::format("Compute takes {} us longer than it would alone, because NCCL's "
                                      "channels take SMs and memory bandwidth from it.",
                                      fixed(slowing.us())));
}

std::string describe_critical_path(const TrainingStepTimes& step) {
  constexpr std::size_t most_rows = 12;
  const std::vector<std::size_t> path = critical_path(step);
  Table table;
  const auto add = [&](const std::string& name, Time time) -> Table& {
    return table.row()
        .text("operation", name)
        .time("time", time)
        .number("share", percent(share_of(time, step)));
  };
  const Time least = step.time / 200;
  Time unlisted;
  for (std::size_t row = 0; row < path.size(); ++row) {
    const Time time = step.operations[path[row]].critical;
    if (row >= most_rows || time < least) {
      unlisted += time;
      continue;
    }
    add(step.workload->operations[path[row]].name, time);
    if (const std::optional<CallResult>& alone = step.runs[path[row]].alone)
      table.text("choice", describe_choice(alone->choice))
          .text("bottleneck alone", describe_bottleneck(*alone));
  }
  if (unlisted >= least) add("other operations", unlisted);
  if (step.critical_on_host >= least) add("the host, and gaps between kernels", step.critical_on_host);
  std::string text =
      "\nThe critical path, which is the chain of work that sets the step's time\n" + table.to_plain_text();
  const Workload& workload = *step.workload;
  if (!workload.recorded || workload.timelines.size() == 1) return text;
  return text +
         fmt::format(
             "  Rank {} has the largest part of it. `sim check` says whether that rank is a straggler.\n",
             workload.timelines[step.pacing_timeline].rank);
}

}  // namespace

Report report_of(const StepExplanation& explanation) {
  const System& system = explanation.experiment.system();
  const TrainingStepTimes& step = explanation.step;
  const int ranks = system.layout().ranks();
  const auto range_of = [&](const Remedy& change) {
    return range_of_gain(change.gain, {step.time, step.range.value(), ranks},
                         {change.result.time(), change.result.range.value(), ranks});
  };
  const auto of_change = [&](const Remedy& change) {
    Json json = change_to_json(change, range_of(change));
    json["time_us"] = change.result.time().us();
    json.update(range_to_json(change.result.range.value()));
    return json;
  };
  RangeNotes notes;
  notes.add(step.range.value());
  for (const Remedy& change : explanation.changes) notes.add(change.result.range.value());

  const Json workload = step_to_json(step);
  const Json document{
      {"ranks", ranks},
      {"workload", workload},
      {"time_without_communication_us", explanation.without_communication.us()},
      {"time", list_of(step_parts,
                       [&](const Part& part) {
                         return Json{{"name", part.name}, {"time_us", (step.mean.*part.time).us()}};
                       })},
      {"critical_path", list_of(critical_path(step),
                                [&](std::size_t i) {
                                  return Json{{"name", step.workload->operations[i].name},
                                              {"work", work_of(*step.workload, step.workload->operations[i])},
                                              {"time_us", step.operations[i].critical.us()}};
                                })},
      {"critical_rank", step.workload->timelines.at(step.pacing_timeline).rank},
      {"culprit", step.culprit ? culprit_to_json(*step.culprit) : Json()},
      {"changes", list_of(explanation.changes, of_change)},
      {"not_tried", explanation.not_tried},
      {"range_notes", notes.to_json()}};
  const auto nothing_more = [](const Remedy& /*change*/) { return std::string(); };
  return {describe_system(system) + describe_recording(*step.workload) + summarise(explanation) +
              describe_changes(explanation.changes, explanation.not_tried,
                               {*step.range, range_of, nothing_more}) +
              describe_parts(step) + describe_critical_path(step),
          document, sections_to_records(document, {"time", "critical_path", "changes"})};
}

}  // namespace collsim::report
