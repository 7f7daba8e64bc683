#include <fmt/core.h>

#include <ostream>

#include "model/base/grouped_digits.hpp"
#include "model/base/output_file.hpp"
#include "model/base/yaml.hpp"
#include "tools/cli/output_flags.hpp"
#include "tools/cli/scenario_flags.hpp"
#include "tools/cli/validation_target.hpp"
#include "tools/report/answers.hpp"
#include "validate/logs/measurement_file.hpp"
#include "validate/run/cuda/validate_kernels.hpp"
#include "validate/run/host.hpp"
#include "validate/run/nccl/validate_nccl.hpp"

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
  return benchmark(invocation, {note_hardware, add});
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
  run::validate_kernels({.quick = invocation.has("--quick"), .peer_arguments = {"validate", "kernels"}},
                        recorder);
  return true;
}

bool run_nccl(Invocation& invocation, const logs::Recorder& recorder) {
  run::NcclOptions options{.quick = invocation.has("--quick"), .loopback = invocation.has("--loopback")};
  const auto list = [&](const std::string& flag) {
    return parse_flag_value("[" + invocation.text(flag).value_or("") + "]", flag, {});
  };
  if (invocation.has("--library")) options.library = invocation.all("--library").back();
  if (invocation.has("--ranks")) options.ranks = invocation.value("--ranks").as_int(2, 16);
  if (invocation.has("--timeout"))
    options.patience = Time::from_seconds(invocation.value("--timeout").as_number(1, 86'400));
  for (const std::string& assignment : invocation.all("--env")) {
    const std::string& variable = options.env.emplace_back(split_assignment(assignment, "--env")).first;
    if (!variable.starts_with("NCCL_"))
      throw InputError({"--env"}, "found " + quote(variable) + ", expected a name that starts with NCCL_");
  }
  const Value collectives = list("--collective");
  for (const Value& item : collectives.items()) {
    // A transfer is no call of NCCL's.
    options.collectives.push_back(item.as_enum<Collective>(names_through(Collective::scatter)));
  }
  const Value sizes = list("--sizes");
  reject_grouped_digits(sizes);
  for (const Value& item : sizes.items()) options.sizes.push_back(item.as_bytes());
  run::validate_nccl(options, recorder);
  return true;
}

Command nccl_target() {
  return validation_target(
      "nccl", "Real NCCL, across the GPUs present or as several ranks on one",
      {{"--library", "FILE", "The libnccl to load (default libnccl.so.2, wherever the loader finds it)"},
       {"--loopback", "", "Put all ranks on the first GPU and use sockets, as with one GPU"},
       {"--ranks", "N", "In place of the grid, run one setting with this many ranks"},
       {"--env", "NAME=VALUE", "... or with this NCCL variable; those of the shell are not used", true},
       {"--collective", "NAMES", "... or with these collectives"},
       {"--sizes", "LIST", "As 1M,64M (default from 1K in steps of 4)"},
       {"--timeout", "SECONDS", "Give up when a size takes longer (default 60)"}},
      run_nccl);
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
