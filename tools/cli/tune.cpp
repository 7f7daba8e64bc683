#include <cctype>

#include "model/base/output_file.hpp"
#include "model/nccl/settings_file.hpp"
#include "sim/reduce/fastest.hpp"
#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/text.hpp"
#include "tools/report/tune_files.hpp"
#include "tools/report/tune_report.hpp"

namespace collsim::cli {
namespace {

bool is_variable_name(const std::string& name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

/// The scenario's variables, modelled or not. They go into a script or an nccl.conf, one to a line.
Environment written_environment(const Value& document, const Settings& settings) {
  Value env = settings.file ? settings.file->nccl.at("env") : Value();
  if (const Value* nccl = document.find("nccl"); nccl != nullptr && nccl->find("env") != nullptr)
    env.merge(nccl->at("env"));
  Environment environment;
  for (const Value& entry : env.entries()) {
    if (entry.is_null() || entry.as_text().empty()) continue;
    if (!is_variable_name(entry.key())) entry.fail("a variable's name has only letters, digits and '_'");
    if (report::printable(entry.as_text()) != entry.as_text())
      entry.expected("one line with no control characters");
    environment[entry.key()] = entry.as_text();
  }
  return environment;
}

std::optional<std::string> path_of(const Invocation& invocation, const std::string& flag) {
  return invocation.has(flag) ? std::optional(invocation.all(flag).back()) : std::nullopt;
}

std::optional<int> limit_of(const Invocation& invocation, const std::string& flag, int most) {
  return invocation.has(flag) ? std::optional(invocation.value(flag).as_int(1, most)) : std::nullopt;
}

ExitStatus run_tune(Invocation& invocation) {
  const report::Format format = output_format(invocation);
  const report::TuneFiles files{path_of(invocation, "--conf"), path_of(invocation, "--tuner-table")};
  const Value document = scenario_document(invocation);
  const Scenario scenario = read_one_scenario(document, Scope::one_communicator, invocation.warnings);
  if (scenario.calls.front().strategy != Strategy::nccl)
    document.at("algorithm")
        .fail("`sim tune` finds settings for NCCL, which would not run this; `sim sweep` compares what-ifs");
  const System system(scenario, fastest_on, invocation.warnings);
  TuneOptions options{{{}, false, job_count(invocation)},
                      limit_of(invocation, "--max-cores", 1'000'000),
                      limit_of(invocation, "--max-channels", 64),
                      files.tuner_table.has_value()};
  if (invocation.has("--other-calls"))
    options.other_calls = invocation.value("--other-calls").as_enum<OtherCalls>(other_calls_names);
  announce_if_long(invocation, forecast_tuning(system, options), "sizes and collectives");
  Warnings& warnings = invocation.warnings;
  const Tuning tuning = [&] {
    ProgressMeter meter(invocation.err, "simulations so far");
    options.progress = meter.progress();
    return tune(scenario, written_environment(document, scenario.nccl), options, warnings);
  }();
  if (files.conf)
    write_file_atomically(invocation.value("--conf"), report::to_nccl_conf(system, tuning, warnings));
  if (files.tuner_table)
    write_file_atomically(invocation.value("--tuner-table"), report::to_tuner_csv(system, tuning, warnings));
  report::print(report::report_tune(system, tuning, files, warnings), format, warnings, invocation.out);
  return exit_done;
}

}  // namespace

Command tune_command() {
  return {"tune", "Find the NCCL settings that run a scenario fastest",
          R"(  sim tune scenarios/tune-ethernet.yaml
  sim tune --topology gcp-a3-high --nodes 2 -b 64M -e 1G --max-cores 64 --conf nccl.conf
  sim tune --topology hgx-h100 --nodes 4 --tuner-table nccl_tuner.conf)",
          scenario_flags(
              {{"--other-calls", "KIND",
                "What else the job runs, which no setting may slow: none, in-node, similar (default) or any"},
               {"--max-cores", "N", "Busy proxy and socket threads on a node (default two a core)"},
               {"--max-channels", "N", "Channels, each of which takes an SM (default 32)"},
               {"--conf", "FILE", "Write an nccl.conf, in place of export lines"},
               {"--tuner-table", "FILE", "Write a table by size for NCCL's example tuner plugin"}}),
          run_tune};
}

}  // namespace collsim::cli
