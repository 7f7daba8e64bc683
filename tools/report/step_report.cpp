#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tools/report/ranges.hpp"
#include "tools/report/results.hpp"
#include "tools/report/table.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

std::string share_of(Time part, Time whole) { return percent(whole > Time() ? ratio(part, whole) : 0, 1); }

/// The time of one run with no other traffic.
Time time_alone(const Operation& operation, const OperationTimes& times) {
  return times.alone ? times.alone->timing.value().time : operation.compute;
}

Json result_alone(const Workload& workload, const Operation& operation, const OperationTimes& times) {
  return result_to_json(times.alone.value(), workload.groups[operation.group].size());
}

Json operation_to_json(const TrainingStepTimes& step, std::size_t index) {
  const Operation& operation = step.workload->operations[index];
  const OperationTimes& times = step.operations[index];
  Json json{{"name", operation.name}, {"stream", operation.stream}, {"runs", times.runs}};
  if (step.timed) {
    json.update({{"alone_us", time_alone(operation, times).us()},
                 {"in_company_us", (times.total / times.runs).us()},
                 {"longest_us", times.longest.us()},
                 {"exposed_us", times.exposed.us()}});
  }
  if (!times.alone) return json;
  const Group& group = step.workload->groups[operation.group];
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
  for (std::size_t i = 0; i < step.operations.size(); ++i) {
    if (!step.operations[i].alone) continue;
    const Operation& operation = step.workload->operations[i];
    results.push_back(result_alone(*step.workload, operation, step.operations[i]));
    results.back()["operation"] = operation.name;
  }
  return results;
}

Table tabulate(const TrainingStepTimes& step) {
  Table table;
  for (std::size_t i = 0; i < step.operations.size(); ++i) {
    const Operation& operation = step.workload->operations[i];
    const OperationTimes& times = step.operations[i];
    table.row().text("operation", operation.name).text("stream", operation.stream).count("runs", times.runs);
    if (step.timed) {
      table.time("alone", time_alone(operation, times))
          .time("in the step", times.total / times.runs)
          .time("longest", times.longest)
          .number("not hidden", times.alone ? fixed(times.exposed.us()) : "-", "us, all runs");
    }
    table.text("work", times.alone ? name(times.alone->call.collective) : "compute");
    if (!times.alone) continue;
    const Group& group = step.workload->groups[operation.group];
    table.count("size", times.alone->call.size.count(), "B")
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
      step.without_sharing.us(), step.compute.us(), step.communication.us(),
      share_of(step.communication - step.exposed, step.communication), step.exposed.us(),
      share_of(step.exposed, step.time));
  if (step.range) {
    text += fmt::format("# In 80% of runs, the step should take {:.2f} to {:.2f} us.\n{}",
                        step.range->low.us(), step.range->high.us(), notes_on(step).to_comment());
  }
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
    json = {{"time_us", step.time.us()},
            {"compute_us", step.compute.us()},
            {"communication_us", step.communication.us()},
            {"exposed_us", step.exposed.us()},
            {"time_without_sharing_us", step.without_sharing.us()}};
  }
  if (step.range) json.update(range_to_json(*step.range));
  if (step.seeds) json["seeds"] = seeds_to_json(*step.seeds);
  for (std::size_t i = 0; i < step.operations.size(); ++i)
    json["operations"].push_back(operation_to_json(step, i));
  return json;
}

Report report_step(const System& system, const TrainingStepTimes& step) {
  Json json = step_to_json(step);
  Json records = json.at("operations");
  for (Json& record : records) {
    if (step.timed) record["step"] = {{"time_us", step.time.us()}, {"exposed_us", step.exposed.us()}};
    if (step.range) record["step"].update(range_to_json(*step.range));
  }
  for (std::size_t i = 0; i < step.tasks.size(); ++i) {
    json["timeline"].push_back(
        {{"operation", step.workload->operations[step.workload->tasks[i].operation].name},
         {"repetition", step.workload->tasks[i].repetition},
         {"start_us", step.tasks[i].start.us()},
         {"end_us", step.tasks[i].end.us()}});
  }
  return {fmt::format("{}#\n# one step of the workload, {}\n{}{}", describe_system(system),
                      step.timed ? "predicted" : "as NCCL would run it (not timed)", tabulate(step).to_text(),
                      step.timed ? summarize(system, step) : ""),
          {{"ranks", system.layout().ranks()},
           {"results", results_alone(step)},
           {"workload", json},
           {"culprit", step.culprit ? culprit_to_json(*step.culprit) : Json()},
           {"range_notes", notes_on(step).to_json()},
           {"stats", stats_to_json(step.stats)}},
          records};
}

}  // namespace collsim::report
