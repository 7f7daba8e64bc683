#include <doctest/doctest.h>

#include <future>

#include "model/base/yaml.hpp"
#include "sim/reduce/record_call.hpp"
#include "tools/report/answers.hpp"
#include "tools/report/page.hpp"

namespace collsim {
namespace {

/// Cancels from this thread once the work is `under_way` on others.
void expect_cancellation(const std::function<bool(const Progress&)>& under_way,
                         const std::function<void(const RunOptions&, Warnings&)>& work) {
  Progress progress;
  Warnings warnings;
  const RunOptions options{{.progress = &progress}, false, /*jobs=*/2};
  std::future<void> outcome = std::async(std::launch::async, [&] { work(options, warnings); });
  while (!under_way(progress) &&
         outcome.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
  }
  progress.cancel();
  CHECK_THROWS_AS(outcome.get(), Cancelled);
  CHECK(progress.lanes == 0);
}

bool is_simulating(const Progress& progress) { return progress.lanes > 0; }

RunOptions with_no_shortcut(RunOptions options) {
  options.exact = true;
  return options;
}

/// One simulation of it would take hours, so only a cancellation inside that can end the test.
Value endless_job() {
  return parse_yaml("{topology: {preset: hgx-a100, nodes: 8}, sizes: 16GiB, job: {iterations: 10000}}",
                    "test");
}

TEST_CASE("cancelling stops a run, an explanation, a sweep and a search in the middle of a simulation") {
  expect_cancellation(is_simulating, [](const RunOptions& options, Warnings& warnings) {
    Experiment(endless_job(), warnings).predict(with_no_shortcut(options), warnings);
  });
  expect_cancellation(is_simulating, [](const RunOptions& options, Warnings& warnings) {
    explain(endless_job(), {with_no_shortcut(options)}, warnings);
  });
  expect_cancellation(is_simulating, [](const RunOptions& options, Warnings&) {
    run_sweep(lay_out_sweep(endless_job(), {parse_axis("topology.nodes", "4,6", "test")}, 1),
              with_no_shortcut(options));
  });
  expect_cancellation(is_simulating, [](const RunOptions& options, Warnings& warnings) {
    tune(endless_job(), {with_no_shortcut(options)}, warnings);
  });
}

TEST_CASE("cancelling stops a closed tuner's pick and the recording of a call") {
  Progress progress;
  progress.cancel();
  Warnings warnings;
  const Experiment tuned(parse_yaml("{topology: {preset: gcp-a3-mega, nodes: 2}, sizes: 64MiB}", "test"),
                         warnings);
  const Call& call = tuned.scenario().calls.front();
  CHECK_THROWS_AS(tuned.plan().choose(call, progress.stop.get_token()), Cancelled);
  const CallResult planned{call, tuned.plan().judged_by(nullptr).choose(call)};
  CHECK_THROWS_AS(record_call(tuned.system(), planned, {}, {.progress = &progress}), Cancelled);
}

TEST_CASE("every command gives its forecast before it simulates") {
  const auto expect_forecast = [](const std::function<void(const RunOptions&, Warnings&)>& work) {
    Progress progress;
    RunOptions options{{.progress = &progress}};
    int forecasts = 0;
    options.announce = [&](const Forecast& forecast, std::string_view) {
      CHECK(forecast.events > 0);
      CHECK(progress.events == 0);
      ++forecasts;
      progress.cancel();
    };
    Warnings warnings;
    CHECK_THROWS_AS(work(options, warnings), Cancelled);
    CHECK(forecasts == 1);
  };
  Warnings unwanted;
  const Experiment job(endless_job(), unwanted);
  const Call& call = job.scenario().calls.front();
  const Sweep sweep = lay_out_sweep(endless_job(), {parse_axis("topology.nodes", "4,6", "test")}, 1);
  expect_forecast([&](const RunOptions& options, Warnings& warnings) { job.predict(options, warnings); });
  expect_forecast([&](const RunOptions& options, Warnings&) { job.trace(call, options); });
  expect_forecast([&](const RunOptions& options, Warnings&) {
    report::Page("run").add_system(job.system(), {{call, job.plan().choose(call), Timing{1_us}}}, options);
  });
  expect_forecast([&](const RunOptions& options, Warnings&) { run_sweep(sweep, options); });
  expect_forecast(
      [&](const RunOptions& options, Warnings&) { report::Page("sweep").add_sweep(sweep, options); });
  expect_forecast(
      [](const RunOptions& options, Warnings& warnings) { explain(endless_job(), {options}, warnings); });
  expect_forecast(
      [](const RunOptions& options, Warnings& warnings) { tune(endless_job(), {options}, warnings); });
  expect_forecast([](const RunOptions& options, Warnings& warnings) {
    check::check_logs(Literal("tools/cli/tests/format1/slow.log"), {}, {options}, warnings);
  });
  expect_forecast([](const RunOptions& options, Warnings& warnings) {
    calibrate::calibrate_files(Literal("tools/cli/tests/format1/measured.json"), {}, {options}, warnings);
  });
}

TEST_CASE("a cancelled check or calibration does no more work") {
  Progress progress;
  progress.cancel();
  const RunOptions options{{.progress = &progress}};
  Warnings warnings;
  CHECK_THROWS_AS(check::check_logs(Literal("tools/cli/tests/format1/slow.log"), {}, {options}, warnings),
                  Cancelled);
  CHECK_THROWS_AS(
      calibrate::calibrate_files(Literal("tools/cli/tests/format1/measured.json"), {}, {options}, warnings),
      Cancelled);
  CHECK(progress.done == 0);
}

}  // namespace
}  // namespace collsim
