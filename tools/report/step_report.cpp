#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "model/scenario/trace/record.hpp"
#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"
#include "tools/report/step_parts.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

std::string share_of(Time part, Time whole) { return percent(whole > Time() ? ratio(part, whole) : 0, 1); }

const Group& group_of(const Workload& workload, const Operation& operation) {
  return workload.groups[workload.calls[operation.call.value()].group];
}

Json result_alone(const Workload& workload, const Operation& operation, const OperationTimes& times) {
  Json json = result_to_json(times.alone.value(), group_of(workload, operation).size());
  if (const WorkloadCall& made = workload.calls[operation.call.value()]; made.is_send) {
    json.update({{"collective", work_of(workload, operation)}, {"size_bytes", made.size().count()}});
    if (json.contains("busbw_GBps")) json["algbw_GBps"] = json["busbw_GBps"];
    json.erase("hot_rank");
  }
  return json;
}

Json operation_to_json(const TrainingStepTimes& step, std::size_t index) {
  const Operation& operation = step.workload->operations[index];
  const OperationTimes& times = step.runs[index];
  Json json{{"name", operation.name},
            {"stream", operation.stream},
            {"runs", times.runs},
            {"work", work_of(*step.workload, operation)}};
  if (step.timed) {
    const OperationShares& shares = step.operations[index];
    json.update({{"alone_us", times.by_itself.us()},
                 {"in_company_us", times.mean.us()},
                 {"longest_us", times.longest.us()},
                 {"exposed_us", shares.exposed.us()},
                 {"waiting_us", shares.waiting.us()},
                 {"critical_us", shares.critical.us()}});
  }
  if (!times.alone) return json;
  const Group& group = group_of(*step.workload, operation);
  json.update({{"group", group.name}, {"communicators", group.members.size()}, {"ranks", group.size()}});
  Json call = result_alone(*step.workload, operation, times);
  if (times.alone->range) {
    call["alone_low_us"] = times.alone->range->low.us();
    call["alone_high_us"] = times.alone->range->high.us();
  }
  for (const char* key : {"time_us", "time_low_us", "time_high_us"}) call.erase(key);
  json.update(call);
  return json;
}

/// The `results` that every document of `sim run` has: here, each collective by itself.
Json results_alone(const TrainingStepTimes& step) {
  Json results = Json::array();
  for (std::size_t i = 0; i < step.runs.size(); ++i) {
    if (!step.runs[i].alone) continue;
    const Operation& operation = step.workload->operations[i];
    results.push_back(result_alone(*step.workload, operation, step.runs[i]));
    results.back()["operation"] = operation.name;
  }
  return results;
}

Table tabulate(const TrainingStepTimes& step) {
  const Workload& workload = *step.workload;
  Table table;
  for (std::size_t i = 0; i < step.runs.size(); ++i) {
    const Operation& operation = workload.operations[i];
    const OperationTimes& times = step.runs[i];
    table.row().text("operation", operation.name).text("stream", operation.stream);
    table.count("runs", times.runs, workload.steps > 1 ? fmt::format("{} steps", workload.steps) : "");
    if (step.timed) {
      const bool is_call = operation.work != Operation::Work::compute;
      table.time("alone", times.by_itself)
          .time("in the step", times.mean)
          .time("longest", times.longest)
          .number("not hidden", is_call ? fixed(step.operations[i].exposed.us()) : "-", "us, a step");
    }
    table.text("work", work_of(workload, operation));
    if (!times.alone) continue;
    const Group& group = group_of(workload, operation);
    table.count("size", workload.calls[operation.call.value()].size().count(), "B")
        .text("group", fmt::format("{} ({} x {})", group.name, group.members.size(), group.size()))
        .text("choice", describe_choice(times.alone->choice));
    if (step.timed) table.text("bottleneck alone", describe_bottleneck(*times.alone));
  }
  return table;
}

RangeNotes notes_on(const TrainingStepTimes& step) {
  RangeNotes notes;
  if (step.range) notes.add(*step.range);
  return notes;
}

std::string compare_with_recording(const TrainingStepTimes& step) {
  const std::optional<Recorded>& recorded = step.workload->recorded;
  if (!recorded || !recorded->files->has_compute()) return "";
  const bool is_slow = !recorded->resized && step.range && recorded->step > step.range->high;
  return fmt::format("# The recorded step took {:.2f} us.{}\n", recorded->step.us(),
                     is_slow ? " If it ran on this cluster with these settings, `sim check` says why." : "");
}

std::string summarize(const System& system, const TrainingStepTimes& step) {
  std::string text = fmt::format("#\n# The step takes {:.2f} us", step.time.us());
  if (step.seeds) {
    text += fmt::format(" (best {:.2f}, worst {:.2f} of {} seeds)", step.seeds->best.time.us(),
                        step.seeds->worst.time.us(), step.seeds->count);
  }
  text += fmt::format(
      ". It would take {:.2f} us if its collectives did not slow each other.\n"
      "# Compute takes {:.2f} us and communication {:.2f} us, of which {} is hidden behind compute.\n"
      "# The communication that is not hidden takes {:.2f} us, which is {} of the step.\n",
      step.without_sharing.us(), step.mean.compute.us(), step.mean.communication.us(),
      share_of(step.mean.communication - step.mean.exposed, step.mean.communication), step.mean.exposed.us(),
      share_of(step.mean.exposed, step.time));
  if (step.slowing_of_compute > step.time / 200)
    text += fmt::format("# The channels of calls that run or wait beside compute slow it by {:.2f} us.\n",
                        step.slowing_of_compute.us());
  if (step.mean.waiting + step.mean.idle > step.time / 1000) {
    text += fmt::format("# A rank waits {:.2f} us for other ranks, and its GPU is idle for {:.2f} us.\n",
                        step.mean.waiting.us(), step.mean.idle.us());
  }
  if (step.range) {
    text += fmt::format("# In 80% of runs, the step should take {:.2f} to {:.2f} us.\n{}",
                        step.range->low.us(), step.range->high.us(), notes_on(step).to_comment());
  }
  if (std::ranges::any_of(step.workload->calls,
                          [](const WorkloadCall& made) { return made.call.moe != nullptr; }))
    text +=
        "# The size of a dispatch or a combine counts each of a rank's tokens once for each of its "
        "experts.\n";
  text += compare_with_recording(step);
  if (step.culprit) {
    text += fmt::format("# culprit: {}. With no fault, the step would take {:.2f} us.\n",
                        printable(step.culprit->name), step.culprit->healthy.us());
  } else if (system.scenario().faults) {
    text += "# culprit: none. Without the faults, the step would be at most 2% faster.\n";
  }
  return text;
}

}  // namespace

Json step_to_json(const TrainingStepTimes& step) {
  Json json = Json::object();
  if (step.timed) {
    json = shares_to_json(*step.workload, step);
    json["slowing_of_compute_us"] = step.slowing_of_compute.us();
    json["time_without_sharing_us"] = step.without_sharing.us();
  }
  if (step.range) json.update(range_to_json(*step.range));
  if (step.seeds) json["seeds"] = seeds_to_json(*step.seeds);
  for (std::size_t i = 0; i < step.runs.size(); ++i) json["operations"].push_back(operation_to_json(step, i));
  return json;
}

Report report_step(const System& system, const TrainingStepTimes& step) {
  Json json = step_to_json(step);
  Json records = json.at("operations");
  for (Json& record : records) {
    if (step.timed) record["step"] = {{"time_us", step.time.us()}, {"exposed_us", step.mean.exposed.us()}};
    if (step.range) record["step"].update(range_to_json(*step.range));
  }
  const Workload& workload = *step.workload;
  if (step.timed) json["timeline"] = timeline_to_json(workload, step.tasks);
  if (workload.recorded) json["recorded"] = recorded_to_json(workload);
  return {
      fmt::format("{}{}#\n# one step of the workload, {}\n{}{}", describe_system(system),
                  describe_recording(workload), step.timed ? "predicted" : "as NCCL would run it (not timed)",
                  tabulate(step).to_text(), step.timed ? summarize(system, step) : ""),
      {{"ranks", system.layout().ranks()},
       {"results", results_alone(step)},
       {"workload", json},
       {"culprit", step.culprit ? culprit_to_json(*step.culprit) : Json()},
       {"range_notes", notes_on(step).to_json()},
       {"stats", stats_to_json(step.stats)}},
      records};
}

}  // namespace collsim::report
