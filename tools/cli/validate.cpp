#include <fmt/core.h>

#include <ostream>

#include "model/base/output_file.hpp"
#include "tools/cli/output_flags.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/cli/validation_target.hpp"
#include "tools/report/answers.hpp"
#include "validate/logs/measurement_file.hpp"
#include "validate/run/cuda/validate_kernels.hpp"
#include "validate/run/group/launcher.hpp"
#include "validate/run/host.hpp"

namespace collsim::cli {
namespace {

/// Runs a target. What it measured before any failure is in `measurements`.
bool measure(Benchmark benchmark, Invocation& invocation, logs::Measurements& measurements) {
  measurements.hardware = {{"cpu", run::cpu_name()}, {"cores", std::to_string(run::usable_cores())}};
  const auto note_hardware = [&](const std::string& name, const std::string& value) {
    std::erase_if(measurements.hardware, [&](const auto& known) { return known.first == name; });
    measurements.hardware.emplace_back(name, value);
  };
  const auto add = [&](logs::MeasuredCase measured) {
    const std::vector<logs::MeasuredCase>& cases = measurements.cases;
    if (cases.empty() || cases.back().name != measured.name || cases.back().settings != measured.settings) {
      invocation.err << report::describe_case(measured) << '\n';
    }
    measurements.cases.push_back(std::move(measured));
  };
  const auto busy = [&](const logs::Disturbance& found) { logs::keep_worst(measurements.busy, found); };
  return benchmark(invocation, {note_hardware, add, busy});
}

ExitStatus validate(Benchmark benchmark, Invocation& invocation) {
  const report::Format format = output_format(invocation);
  const Value calibration = invocation.value("--calibration");
  if (!calibration.is_null()) run::check_calibration(calibration);

  const RequestedPage page("validate", invocation);
  logs::Measurements measurements;
  std::exception_ptr failure;
  try {
    if (!measure(benchmark, invocation, measurements)) return exit_done;
  } catch (const std::exception&) {
    if (measurements.cases.empty()) throw;
    failure = std::current_exception();
  }
  try {
    if (invocation.has("--output"))
      write_file_atomically(invocation.value("--output"), logs::to_json_text(measurements));
  } catch (const std::exception&) {
    failure = std::current_exception();  // The measurements still reach standard output.
  }
  if (!measurements.busy.empty()) invocation.warnings.add(logs::busy_warning(measurements.busy));
  const auto predictions =
      run::predict_cases(measurements.cases, calibration, job_count(invocation), invocation.warnings);
  const report::Report report = report::report_of(measurements, predictions);
  report::print(report, format, invocation.warnings, invocation.out);
  page.write(report, invocation.warnings);
  if (failure) std::rethrow_exception(failure);
  const auto wrong =
      std::ranges::count(measurements.cases, logs::CaseStatus::wrong, &logs::MeasuredCase::status);
  if (wrong > 0) throw std::runtime_error(fmt::format("{} of the cases gave wrong data", wrong));
  return exit_done;
}

bool run_kernels(Invocation& invocation, const logs::Recorder& recorder) {
  if (run::serve_as_ipc_peer()) return false;
  if (run::net::find_launch())
    throw InputError(
        "`sim validate kernels` is one process, whose copies would share the GPUs; start only one");
  run::validate_kernels({.quick = invocation.has("--quick"), .peer_arguments = {"validate", "kernels"}},
                        recorder);
  return true;
}

}  // namespace

Command validation_target(const std::string& name, std::string summary, const std::vector<Flag>& own,
                          Benchmark benchmark) {
  std::vector<Flag> flags{{"--quick", "", "A few cases, in under 20 s"},
                          {"-o,--output", "FILE", "Keep the measurements, for sim calibrate"},
                          {"--calibration", "FILE", "Predict with this cost profile"},
                          html_flag(),
                          {"--format", "FORMAT", "table, json or csv (default table)"}};
  flags.insert(flags.end(), own.begin(), own.end());
  return {name, std::move(summary), fmt::format("  sim validate {0} -o {0}.json", name), flags,
          [benchmark](Invocation& invocation) { return validate(benchmark, invocation); }};
}

Command validate_command() {
  const Command kernels = validation_target(
      "kernels", "CUDA probes, all-to-all five ways, and the simulator's schedules as kernels", {},
      run_kernels);
  return {.name = "validate",
          .summary = "Measure this hardware, and set it beside the prediction",
          .examples = R"(  sim validate sockets --quick
  sim validate nccl -o nccl.json
  sim calibrate --measured nccl.json -o profile.yaml
  sim validate nccl --calibration profile.yaml)",
          .subcommands = {sockets_target(), kernels, nccl_target()}};
}

}  // namespace collsim::cli
