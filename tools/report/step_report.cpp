#include "tools/report/step_report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tools/report/results.hpp"
#include "tools/report/text.hpp"

namespace collsim::report {
namespace {

double percent(Time part, Time whole) { return whole > Time() ? 100 * ratio(part, whole) : 0; }

/// The time of one run with no other traffic.
Time time_alone(const Operation& operation, const OperationTimes& times) {
  return times.alone ? times.alone->timing.value().time : operation.compute;
}

Json result_alone(const Workload& workload, const Operation& operation, const OperationTimes& times) {
  return results_to_json({times.alone.value()}, workload.groups[operation.group].size()).at(0);
}

Json operation_to_json(const StepTimes& step, std::size_t index) {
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
  call.erase("time_us");
  json.update(call);
  return json;
}

/// The `results` that every document of `sim run` has: here, each collective by itself.
Json results_alone(const StepTimes& step) {
  Json results = Json::array();
  for (std::size_t i = 0; i < step.operations.size(); ++i) {
    if (!step.operations[i].alone) continue;
    const Operation& operation = step.workload->operations[i];
    results.push_back(result_alone(*step.workload, operation, step.operations[i]));
    results.back()["operation"] = operation.name;
  }
  return results;
}

Table tabulate(const StepTimes& step) {
  Table table{{{"operation"}, {"stream"}, {"runs", "", true}}};
  if (step.timed) {
    table.columns.insert(table.columns.end(), {{"alone", "us", true},
                                               {"in company", "us", true},
                                               {"longest", "us", true},
                                               {"exposed", "us, all runs", true}});
  }
  table.columns.insert(table.columns.end(), {{"work"}, {"size", "B", true}, {"group"}, {"choice"}});
  if (step.timed) table.columns.push_back({"bottleneck alone"});

  for (std::size_t i = 0; i < step.operations.size(); ++i) {
    const Operation& operation = step.workload->operations[i];
    const OperationTimes& times = step.operations[i];
    auto& row =
        table.rows.emplace_back(std::vector{operation.name, operation.stream, std::to_string(times.runs)});
    if (step.timed) {
      row.insert(row.end(),
                 {microseconds(time_alone(operation, times)), microseconds(times.total / times.runs),
                  microseconds(times.longest), times.alone ? microseconds(times.exposed) : "-"});
    }
    row.emplace_back(times.alone ? name(times.alone->call.collective) : "compute");
    if (times.alone) {
      const Group& group = step.workload->groups[operation.group];
      row.insert(row.end(), {std::to_string(times.alone->call.size.count()),
                             fmt::format("{} ({} x {})", group.name, group.members.size(), group.size()),
                             describe_choice(times.alone->choice)});
      if (step.timed) row.push_back(describe_move(*times.alone, *times.alone));
    }
    row.resize(table.columns.size(), "-");
  }
  return table;
}

std::string summarize(const System& system, const StepTimes& step) {
  std::string text = fmt::format("#\n# step time: {:.2f} us", step.time.us());
  if (step.seeds) {
    text += fmt::format(" (best {:.2f}, worst {:.2f} of {} seeds)", step.seeds->best.time.us(),
                        step.seeds->worst.time.us(), step.seeds->count);
  }
  text += fmt::format(
      "; {:.2f} us if collectives did not slow each other\n"
      "# compute: {:.2f} us; communication: {:.2f} us, of which {:.1f}% is hidden behind compute\n"
      "# not hidden: {:.2f} us, {:.1f}% of the step\n",
      step.without_sharing.us(), step.compute.us(), step.communication.us(),
      percent(step.communication - step.exposed, step.communication), step.exposed.us(),
      percent(step.exposed, step.time));
  if (step.culprit) {
    text += fmt::format("# culprit: {}; with no fault the step takes {:.2f} us\n",
                        printable(step.culprit->name), step.culprit->healthy.us());
  } else if (system.scenario().faults) {
    text += "# culprit: none; without the faults the step is no more than 2% faster\n";
  }
  return text;
}

}  // namespace

Json step_to_json(const StepTimes& step) {
  Json json = Json::object();
  if (step.timed) {
    json = {{"time_us", step.time.us()},
            {"compute_us", step.compute.us()},
            {"communication_us", step.communication.us()},
            {"exposed_us", step.exposed.us()},
            {"time_without_sharing_us", step.without_sharing.us()}};
  }
  if (step.seeds) {
    const auto draw = [](const SeedSpread::Draw& one) {
      return Json{{"seed", one.seed}, {"time_us", one.time.us()}};
    };
    json["seeds"] = {{"count", step.seeds->count},
                     {"best", draw(step.seeds->best)},
                     {"median", draw(step.seeds->median)},
                     {"worst", draw(step.seeds->worst)}};
  }
  for (std::size_t i = 0; i < step.operations.size(); ++i)
    json["operations"].push_back(operation_to_json(step, i));
  return json;
}

std::vector<Figure> step_figures(const Json& step) {
  const auto most_exposed =
      std::max_element(step.at("operations").begin(), step.at("operations").end(),
                       [](const Json& a, const Json& b) { return a.at("exposed_us") < b.at("exposed_us"); });
  const auto time = [&](const char* key) { return microseconds(Time::from_us(step.at(key))); };
  return {{{"step", "us", true}, time("time_us")},
          {{"communication", "us", true}, time("communication_us")},
          {{"not hidden", "us", true}, time("exposed_us")},
          {{"mostly in"}, step.at("exposed_us") > 0 ? most_exposed->at("name").get<std::string>() : "-"}};
}

Report report_step(const System& system, const StepTimes& step) {
  Json json = step_to_json(step);
  Json records = json.at("operations");
  for (Json& record : records) {
    if (step.timed) record["step"] = {{"time_us", step.time.us()}, {"exposed_us", step.exposed.us()}};
  }
  for (std::size_t i = 0; i < step.tasks.size(); ++i) {
    json["timeline"].push_back(
        {{"operation", step.workload->operations[step.workload->tasks[i].operation].name},
         {"repetition", step.workload->tasks[i].repetition},
         {"start_us", step.tasks[i].start.us()},
         {"end_us", step.tasks[i].end.us()}});
  }
  return {fmt::format("{}#\n# one step of the workload, {}\n{}{}", describe_system(system),
                      step.timed ? "predicted" : "NCCL's choices", tabulate(step).to_text(),
                      step.timed ? summarize(system, step) : ""),
          {{"ranks", system.layout().ranks()},
           {"results", results_alone(step)},
           {"workload", json},
           {"culprit", step.culprit ? culprit_to_json(*step.culprit) : Json()},
           {"stats", stats_to_json(step.stats)}},
          records};
}

}  // namespace collsim::report
