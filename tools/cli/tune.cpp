#include "model/base/output_file.hpp"
#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/answers.hpp"

namespace collsim::cli {
namespace {

std::optional<int> limit_of(const Invocation& invocation, const std::string& flag, int most) {
  return invocation.has(flag) ? std::optional(invocation.value(flag).as_int(1, most)) : std::nullopt;
}

Tuning find_tuning(Invocation& invocation) {
  ProgressMeter meter(invocation, "simulations so far");
  TuneOptions options{meter.options(), limit_of(invocation, "--max-cores", 1'000'000),
                      limit_of(invocation, "--max-channels", 64), invocation.has("--tuner-table")};
  if (invocation.has("--other-calls"))
    options.other_calls = invocation.value("--other-calls").as_enum<OtherCalls>(other_calls_names);
  return tune(scenario_document(invocation), options, invocation.warnings);
}

ExitStatus run_tune(Invocation& invocation) {
  const report::Format format = output_format(invocation);
  const report::TuneFiles files{invocation.text("--conf"), invocation.text("--tuner-table")};
  const Tuning tuning = find_tuning(invocation);
  const System& system = tuning.experiment.system();
  const Warnings& warnings = invocation.warnings;
  if (files.conf)
    write_file_atomically(invocation.value("--conf"), report::to_nccl_conf(system, tuning, warnings));
  if (files.tuner_table)
    write_file_atomically(invocation.value("--tuner-table"), report::to_tuner_csv(system, tuning, warnings));
  report::print(report::report_of(tuning, files, warnings), format, warnings, invocation.out);
  return exit_done;
}

}  // namespace

Command tune_command() {
  return {"tune", "Find the NCCL settings that run a scenario fastest",
          R"(  sim tune scenarios/tune-ethernet.yaml
  sim tune scenarios/gradient-buckets.yaml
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
