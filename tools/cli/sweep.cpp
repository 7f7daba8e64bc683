#include <fmt/core.h>

#include "tools/cli/batch/dealer.hpp"
#include "tools/cli/output_flags.hpp"
#include "tools/cli/progress_meter.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/report/answers.hpp"

namespace collsim::cli {
namespace {

std::vector<Axis> varied_axes(const Invocation& invocation) {
  std::vector<Axis> axes;
  for (const std::string& assignment : invocation.all("--vary")) {
    const auto [keys, values] = split_assignment(assignment, "--vary");
    axes.push_back(parse_axis(keys, values, "--vary"));
  }
  return axes;
}

std::vector<std::string> point_records(const Sweep& grid, const Invocation& invocation) {
  ProgressMeter meter(invocation, "points");
  // The table is sorted, so it must wait for the last point.
  const auto show = [&](std::size_t point, const std::string& record) {
    meter.show("done: " + report::describe_point(grid.points[point], record));
  };
  if (invocation.team->connected() || invocation.has("--output"))
    return deal_points(grid, meter.options(), *invocation.team, invocation.value("--output"), invocation.err,
                       show);
  std::vector<std::string> records(grid.points.size());
  run_sweep(grid, meter.options(), [&](std::size_t point, const PointResult& result) {
    show(point, records[point] = report::point_record(result));
  });
  return records;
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
  Progress unwatched;
  const RunOptions options{{invocation.has("--exact"), &unwatched}, false, job_count(invocation)};
  const Value document = job_document(invocation);
  const Sweep grid = lay_out_sweep(document, varied_axes(invocation), options.jobs);
  if (!team.leads()) {
    run_dealt_points(grid, options, team);
    return exit_done;
  }

  RequestedPage page("sweep", invocation);
  const std::vector<std::string> records = point_records(grid, invocation);
  const report::Report report = report::report_of(grid, records, invocation.warnings);
  report::print(report, format, invocation.warnings, invocation.out);
  if (page) page.add_sweep(grid, ProgressMeter(invocation, "charts").options());
  page.write(report, invocation.warnings);
  report::require_a_point(records);
  return exit_done;
}

std::vector<Flag> sweep_flags() {
  std::vector<Flag> flags = scenario_flags(
      {{"--vary", "KEY=A,B,...", "Values of a scenario key; KEY+KEY sets several alike", true},
       exact_flag(),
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
