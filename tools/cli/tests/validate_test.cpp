#include <sched.h>

#include "tools/cli/tests/program.hpp"
#include "validate/run/host.hpp"
#include "validate/run/load/sample.hpp"
#include "validate/run/nccl/child.hpp"

namespace collsim::cli {
namespace {

TEST_CASE("NCCL that cannot run is skipped with the reason, and the file is still written") {
  const Scratch scratch;
  const auto document = sim_json("validate nccl --library /no/such/libnccl.so -o " + scratch.path("m.json"));
  REQUIRE(document["cases"].size() == 1);
  CHECK(document["cases"][0]["status"] == "skipped");
  CHECK(document["cases"][0]["measured_us"].is_null());
  CHECK_FALSE(document["cases"][0]["note"].get<std::string>().empty());
  CHECK(mentions(scratch.read("m.json"), "skipped"));
}

TEST_CASE("validate refuses bad usage before it measures") {
  expect_refusal("validate", "nccl");
  expect_refusal("validate ncl", "Did you mean 'nccl'?");
  expect_refusal("validate nccl --calibration missing.yaml", "cannot read missing.yaml");
  expect_refusal("validate nccl --env PATH=x", "NCCL_");
  expect_refusal("validate nccl --topology hgx-h10", "hgx-h100");
  expect_refusal("validate nccl --id-file id", "unless mpirun or srun");
}

/// Confines this thread, and what it starts, to one core on which another process spins.
class CrowdedCore {
 public:
  CrowdedCore() {
    sched_getaffinity(0, sizeof before_, &before_);
    cpu_set_t one{};
    CPU_SET(run::allowed_cores().front(), &one);
    sched_setaffinity(0, sizeof one, &one);
    spinner_.emplace([](const run::LineSink&, const run::Child::LineSource&) {
      while (getppid() != 0) {
      }
    });
  }
  ~CrowdedCore() { sched_setaffinity(0, sizeof before_, &before_); }
  CrowdedCore(const CrowdedCore&) = delete;
  CrowdedCore& operator=(const CrowdedCore&) = delete;

 private:
  cpu_set_t before_{};
  std::optional<run::Child> spinner_;
};

/// gVisor does not.
bool kernel_counts_core_time() {
  const auto cores = run::LoadSample::take(run::allowed_cores(), {}).cores;
  return !cores.empty() && cores.begin()->second.busy > 0;
}

TEST_CASE("a busy machine shows in the report and the file, and calibrate warns of it" *
          doctest::skip(!kernel_counts_core_time())) {
  const Scratch scratch;
  const std::string file = scratch.path("m.json");
  Outcome outcome{};
  {
    // The core is never idle, so whoever gets it while the validation waits is someone else.
    const CrowdedCore crowded;
    outcome = sim("validate sockets --channels 1 --sizes 1K,4K --duration 0s -o " + file);
  }
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(mentions(outcome.out, "# The machine was busy: "));
  CHECK(mentions(outcome.err, "warning: the machine was busy"));
  nlohmann::json saved = nlohmann::json::parse(scratch.read("m.json"));
  CHECK(saved.at("busy").at(0).at("when") == "before");
  CHECK(saved.at("busy").at(0).at("cores") == 1);

  const auto calibrate_warns = [&] {
    const Outcome fit = sim("calibrate --hold-out 0 --measured " + file);
    REQUIRE_MESSAGE(fit.status == 0, fit.err);
    return mentions(fit.err, "before the measurement");
  };
  CHECK(calibrate_warns());
  saved.erase("busy");
  scratch.write("m.json", saved.dump());
  CHECK_FALSE(calibrate_warns());
}

}  // namespace
}  // namespace collsim::cli
