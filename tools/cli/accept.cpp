#include <algorithm>
#include <array>

#include "model/base/output_file.hpp"
#include "tools/cli/output_flags.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/answers.hpp"

namespace collsim::cli {
namespace {

std::vector<Flag> accept_flags() {
  std::vector<Flag> all =
      scenario_flags({launcher_flag(), {"-o,--output", "FILE", "Write the script to this file"}});
  // The calls are for it to choose.
  constexpr auto used = std::to_array<std::string_view>(
      {"SCENARIO", "--topology", "--nodes", "--fabric", "--set", "--format", "--launcher", "--output"});
  std::erase_if(all, [&](const Flag& flag) { return std::ranges::count(used, flag.key()) == 0; });
  return all;
}

ExitStatus run_accept(Invocation& invocation) {
  const report::Format format = output_format(invocation);
  const report::Report report = report::report_of(
      check::plan_acceptance(scenario_document(invocation), invocation.warnings), launcher_of(invocation));
  if (invocation.has("--output")) write_file_atomically(invocation.value("--output"), report.text());
  if (!invocation.has("--output") || format != report::Format::table)
    report::print(report, format, invocation.warnings, invocation.out);
  return exit_done;
}

}  // namespace

Command accept_command() {
  return {"accept", "Write a script of the nccl-tests runs that accept and calibrate a cluster",
          R"(  sim accept cluster.yaml -o accept.sbatch
  sim accept --topology hgx-h100 --nodes 16 --launcher mpirun -o accept.sh)",
          accept_flags(), run_accept};
}

}  // namespace collsim::cli
