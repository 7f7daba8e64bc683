#include <fmt/core.h>

#include "sim/reduce/fastest.hpp"
#include "tools/cli/batch/dealer.hpp"
#include "tools/cli/output_flags.hpp"
#include "tools/cli/page_flag.hpp"
#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/sweep_report.hpp"

namespace collsim::cli {
namespace {

/// The file's axes, then those of --vary. A flag takes the place of the file's axis over the same keys.
std::vector<Axis> gather_axes(const Value& document, const Invocation& invocation) {
  const Value* written = document.find("sweep");
  std::vector<Axis> axes = written != nullptr ? read_axes(*written) : std::vector<Axis>();
  std::vector<Axis> flagged;
  for (const std::string& assignment : invocation.all("--vary")) {
    const auto [keys, values] = split_assignment(assignment, "--vary");
    const Axis& axis = flagged.emplace_back(parse_axis(keys, values, "--vary"));
    std::erase_if(axes, [&](const Axis& other) { return other.keys == axis.keys; });
  }
  axes.insert(axes.end(), flagged.begin(), flagged.end());
  if (axes.empty()) {
    throw InputError("nothing is varied; add `--vary key.path=a,b,c`, or a `sweep` key to the scenario");
  }
  return axes;
}

/// -o is short for --output, except before the name of a reduction, where it is nccl-tests' --op.
void resolve_short_o(Invocation& invocation) {
  for (const std::string& word : invocation.all("-o")) {
    const char* flag = find_name(word, reduce_op_names) || word == "all" ? "--op" : "--output";
    if (invocation.has(flag)) throw InputError({"-o"}, fmt::format("{} is given twice", flag));
    invocation.given[flag] = {word};
  }
}

ExitStatus sweep(Invocation& invocation) {
  resolve_short_o(invocation);
  const report::Format format = output_format(invocation);
  Team& team = *invocation.team;
  if (team.leads()) check_output_flags(invocation);
  RunOptions options{{invocation.has("--exact")}, false, job_count(invocation)};
  Value document = job_document(invocation);
  const std::vector<Axis> axes = gather_axes(document, invocation);
  document.erase("sweep");
  const Sweep grid = lay_out_sweep(document, axes, options.jobs);
  if (!team.leads()) {
    run_dealt_points(grid, options, team);
    return exit_done;
  }

  RequestedPage page("sweep", invocation);
  const std::vector<std::string> records = [&] {
    ProgressMeter meter(invocation.err, "points");
    options.progress = meter.progress();
    const auto journal =
        invocation.has("--output") ? std::optional(invocation.value("--output")) : std::nullopt;
    const auto announce = [&](const std::vector<std::size_t>& points) {
      announce_if_long(invocation, forecast_points(grid, points, options), "points or sizes");
    };
    return deal_points(grid, options, team, journal, invocation.err, announce);
  }();
  Warnings already_given;
  const Scenario baseline = read_scenario(document, already_given, Scope::whole_job);
  const System system(baseline, fastest_on, already_given);
  const report::Report report = report::report_sweep(system, grid, records, invocation.warnings);
  report::print(report, format, invocation.warnings, invocation.out);
  if (page) page.add_sweep(grid, system, options);
  page.write(report, invocation.warnings);
  if (std::all_of(records.begin() + 1, records.end(), report::error_in))
    throw InputError("no point of the sweep can run");
  return exit_done;
}

std::vector<Flag> sweep_flags() {
  std::vector<Flag> flags = scenario_flags(
      {{"--vary", "KEY=A,B,...", "Values of a scenario key; KEY+KEY sets several alike", true},
       {"--exact", "", "Simulate every slice of every call, with no shortcut"},
       startup_flag(),
       html_flag(),
       {"--output", "FILE", "Keep each point here as it finishes, and skip those that it has already"},
       {"-o", "FILE", "Short for --output; before the name of a reduction, for --op", true}});
  std::ranges::find(flags, "-o,--op", &Flag::names)->names = "--op";
  return flags;
}

}  // namespace

Command sweep_command() {
  return {"sweep", "Compare a scenario with variations of it, best first",
          R"(  sim sweep scenarios/how-many-nics.yaml
  sim sweep --topology hgx-h100 --nodes 4 -b 1G -e 1G --vary topology.network.nics_per_node=1,2,4,8
  sim sweep --topology hgx-a100 --vary nccl.env.NCCL_MIN_NCHANNELS+nccl.env.NCCL_MAX_NCHANNELS=4,8,16
  mpirun -n 4 sim sweep scenarios/how-many-nics.yaml -o points.jsonl)",
          sweep_flags(), sweep};
}

}  // namespace collsim::cli
