// What takes a process of its own runs the built program, which lies beside this one.

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>

#include "model/base/usable_memory.hpp"
#include "tools/cli/tests/program.hpp"

namespace collsim::cli {
namespace {

namespace fs = std::filesystem;

/// Sanitizers set terabytes of addresses aside.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool is_sanitized = true;
#elif defined(__has_feature)
constexpr bool is_sanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
constexpr bool is_sanitized = false;
#endif

const std::string small_job = " --topology hgx-a100 -b 1M -e 1M ";

/// Runs bash in the scratch folder, with `sim` on its path.
Outcome shell(const Scratch& scratch, const std::string& script) {
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  REQUIRE_MESSAGE(fs::exists(programs / "sim"), "build the target `sim` too");
  fs::create_directories(scratch.path("work"));
  scratch.write("script", fmt::format("PATH='{}':$PATH\n{}\n", programs.string(), script));
  const int status =
      std::system(fmt::format("cd '{}' && bash ../script >../out 2>../err", scratch.path("work")).c_str());
  return {WEXITSTATUS(status), scratch.read("out"), scratch.read("err")};
}

void expect_failure(const std::string& script, int status, std::string_view part) {
  const Outcome outcome = shell(Scratch(), script);
  CHECK_MESSAGE(outcome.status == status, script, ": ", outcome.err);
  CHECK_MESSAGE(mentions(outcome.err, part), script, ": ", outcome.err);
}

TEST_CASE("limits: endless input is refused under a cap on memory" * doctest::skip(is_sanitized)) {
  const std::string cap = "ulimit -v 2000000; ";
  expect_failure(cap + "sim run <(yes)", 2, "limit of 16 MiB");
  expect_failure(cap + "yes | sim check -", 2, "standard input: it is larger than the limit of 256 MiB");
  expect_failure(cap + "truncate -s 1G big; sim topo ./big", 2,
                 "big: it is larger than the limit of 256 MiB");
  expect_failure(cap + "sim sweep --topology /dev/zero --vary dtype=half,float --jobs 16", 2,
                 "limit of 256 MiB");
  expect_failure("echo 'file: b.yaml' >a.yaml; echo 'file: a.yaml' >b.yaml; sim topo a.yaml", 2, "8 deep");
}

TEST_CASE("limits: a simulation keeps to the memory that the process may use" * doctest::skip(is_sanitized)) {
  // 512 ranks, each with a send and a receive for every rank, are 524,288 streams.
  expect_failure(
      "ulimit -v 500000; sim run --topology hgx-h100 --nodes 64 --collective alltoall -b 1M -e 4M --exact "
      "--jobs 4",
      2, "for the 488 MiB that this process may use");
  expect_failure("ulimit -v 500000; sim run --jobs 100" + small_job, 2, "at most 7");
  expect_failure("ulimit -v 100000; head -c 200M /dev/zero | sim check -", 1,
                 "out of memory: this process may use 97 MiB");
}

TEST_CASE("limits: a point that lacked memory is tried again" * doctest::skip(is_sanitized)) {
  const std::string sweep =
      "sim sweep --topology hgx-h100 --collective alltoall -b 1M -e 1M -n 1 --exact --vary "
      "topology.nodes=2,64 -o points; ";
  const Outcome outcome = shell(Scratch(), "ulimit -v 500000; " + sweep + sweep);
  CHECK(mentions(outcome.out, "cannot run"));
  CHECK_MESSAGE(mentions(outcome.err, "2 of 3 points are done"), outcome.err);
}

TEST_CASE("limits: the tightest control group counts") {
  const Scratch root;
  CHECK_FALSE(control_group_limit(root.path("")));
  for (const char* folder : {"proc/self", "sys/fs/cgroup/job/step", "sys/fs/cgroup/memory/old"})
    fs::create_directories(root.path(folder));
  root.write("sys/fs/cgroup/job/memory.max", "2048\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "1024\n");
  root.write("proc/self/cgroup", "0::/job/step\n");
  CHECK(control_group_limit(root.path("")) == 2_KiB);
  root.write("proc/self/cgroup", "5:cpu:/job\n4:memory:/old\n");
  CHECK(control_group_limit(root.path("")) == 1_KiB);
}

TEST_CASE("limits: the results of a sweep") {
  std::string line = "sweep --topology hgx-a100 -b 1K -e 10000K -i 1K --vary job.iterations=1";
  for (int count = 2; count <= 41; ++count) line += fmt::format(",{}", count);
  expect_refusal(line, "limit of 400000 results");
}

TEST_CASE("a pipe serves every point of a sweep") {
  const Outcome outcome = shell(
      Scratch(), "sim sweep --topology <(echo 'preset: hgx-a100') -b 1M -e 1M --vary topology.nodes=2,3");
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
  CHECK_FALSE(mentions(outcome.out, "cannot run"));
}

TEST_CASE("a pipe serves a file that is read for two purposes") {
  const Scratch scratch;
  const auto piped = [&](const std::string& sample) {
    const std::string path = fs::absolute("tools/cli/tests/samples/" + sample);
    return shell(scratch, fmt::format("sim run --plan-only -b 1M -e 1M --topology <(gzip -c '{}')", path));
  };
  CHECK(piped("topology.conf").status == 0);  // the machine, and its fabric
  const Outcome log = piped("debug.log");     // the machine, and NCCL's settings
  CHECK(log.status == 0);
  CHECK_FALSE(mentions(log.err, "sets no variable"));
}

TEST_CASE("a long run says so before it starts") {
  const Scratch scratch;
  const auto first_words = [&](const std::string& arguments) {
    const std::string until_the_notice_ends = "sed '/would shorten it\\| done, /q' err; kill $!";
    return shell(scratch, fmt::format("rm -f err; mkfifo err; sim {} --jobs 1 2>err & {}", arguments,
                                      until_the_notice_ends))
        .out;
  };
  const std::string large = " --topology hgx-h100 --nodes 256 ";
  const std::string hashed =
      large + "--set 'topology.fabric={nodes_per_leaf: 32, routing: ecmp, seeds: 99}' ";
  CHECK(mentions(first_words("run --exact" + large), "Without --exact it would take about"));
  CHECK(mentions(first_words("explain" + hashed), "may take about"));
  CHECK(mentions(first_words("run --set algorithm=hierarchical" + hashed),
                 "With ECMP routing, the nodes are not all alike"));
  CHECK(mentions(first_words("tune" + hashed), "99 times, for topology.fabric.seeds"));
  CHECK(mentions(first_words("sweep --exact --vary dtype=half" + large), "Fewer points"));
  std::string rows;
  for (std::int64_t gibibytes = 1; gibibytes <= 16; ++gibibytes) {
    rows += fmt::format("{0} {1} float sum -1 {2} 171.8 343.4 0 {2} 171.8 343.4 0\n", gibibytes << 30,
                        gibibytes << 28, gibibytes * 6250);
  }
  scratch.write("work/log", rows);
  CHECK(mentions(first_words("check log --collective all_reduce --gpus-per-node 8" + hashed +
                             "--set topology.fabric.seeds=999"),
                 "may take about"));
  CHECK(sim("run" + small_job).err.empty());
  CHECK(sim("run --exact --plan-only" + large).err.find("may take") == std::string::npos);
}

TEST_CASE("a size that does not fit in the GPU gets a warning") {
  // 3 x 16 GiB fit in 80 GiB, and 3 x 32 GiB do not.
  const std::string line = "run --topology hgx-a100 --plan-only -b 1G -e ";
  CHECK(sim(line + "16G").err.empty());
  CHECK(mentions(sim(line + "64G").err, "nccl-tests would stop before 32GiB"));
  const std::string step =
      "run --topology hgx-a100 --plan-only --set workload.operations.a.collective=reduce --set "
      "workload.operations.a.size=";
  CHECK(sim(step + "64G").err.empty());
  CHECK(mentions(sim(step + "128G").err, "does not fit in a GPU"));
}

TEST_CASE("output: a full disk keeps the old file, and leaves nothing beside it") {
  const Scratch scratch;
  const std::string tune = "tune --topology hgx-a100 --gpus-per-node 2 -b 1M -e 1M ";
  for (const std::string& writer : {"run" + small_job + "--html", "run" + small_job + "--trace",
                                    tune + "--conf", tune + "--tuner-table"}) {
    // The limit holds for every file, so the messages go through a pipe.
    const Outcome outcome = shell(scratch, "echo old >f.html; (ulimit -f 0; sim " + writer +
                                               " f.html 2>&1 >/dev/null; echo $?) | cat; ls -A; cat f.html");
    CHECK_MESSAGE(outcome.out.ends_with("cannot write f.html: File too large\n1\nf.html\nold\n"), writer,
                  ": ", outcome.out);
  }
  expect_failure("sim run" + small_job + "--trace /dev/full", 1, "cannot write /dev/full: No space left");
}

TEST_CASE("output: a sweep's points stay whole on a full disk") {
  const Scratch scratch;
  const std::string sweep = "sim sweep" + small_job + "--vary job.iterations=1,2,3,4,5 -o points >/dev/null";
  CHECK(shell(scratch, "ulimit -f 1; " + sweep).status == 1);
  CHECK(scratch.read("work/points").ends_with("}}\n"));
  const Outcome resumed = shell(scratch, sweep);
  CHECK(resumed.status == 0);
  CHECK(mentions(resumed.err, "of 6 points are done already"));
}

TEST_CASE("output: a failed write to standard output fails the command") {
  for (const std::string& command :
       {"run" + small_job, std::string("topo hgx-h100 --format yaml"), std::string("--help")})
    expect_failure("sim " + command + " >/dev/full", 1, "could not write to standard output");
  const std::string closed = "exec 3> >(true); wait $!; sim topo >&3";
  CHECK(shell(Scratch(), closed).status != 0);
  expect_failure("trap '' PIPE; " + closed, 1, "could not write to standard output");
}

TEST_CASE("output: links are followed, modes are kept, and /dev/stdout is added to") {
  const Scratch scratch;
  const std::string trace = "run" + small_job + "--trace ";
  fs::create_symlink("new.json", scratch.path("link"));
  REQUIRE(sim(trace + scratch.path("link")).status == 0);
  const std::string text = scratch.read("new.json");
  CHECK(mentions(text, "traceEvents"));
  fs::permissions(scratch.write("new.json", "old"), fs::perms::owner_all);
  REQUIRE(sim(trace + scratch.path("link")).status == 0);
  CHECK(fs::is_symlink(scratch.path("link")));
  CHECK(scratch.read("new.json") == text);
  CHECK(fs::status(scratch.path("new.json")).permissions() == fs::perms::owner_all);
  CHECK(shell(scratch, "echo first; sim " + trace + "/dev/stdout; echo last").out ==
        "first\n" + sim("run" + small_job).out + text + "last\n");
}

TEST_CASE("output: a bad path is refused before the work") {
  const Scratch scratch;
  const std::string scenario = scratch.write("s.yaml", "topology: hgx-a100");
  fs::create_symlink("loop", scratch.path("loop"));
  for (const std::string& writer :
       {"run " + scenario + " --trace ", "explain " + scenario + " --trace ",
        "tune " + scenario + " --tuner-table ", "sweep " + scenario + " --vary dtype=half -o ",
        "calibrate " + scenario + " --measured log -o "}) {
    expect_refusal(writer + scratch.path("none/f"), "no such folder");
    expect_refusal(writer + scratch.path(""), "the name of a file");
    expect_refusal(writer + scratch.path("loop"), "cannot write");
    expect_refusal(writer + scratch.path("./s.yaml"), "is an input");
  }
  expect_refusal("validate sockets -o " + scratch.path("none/f"), "no such folder");
  expect_refusal(
      fmt::format("tune {} --conf {} --tuner-table {}", scenario, scratch.path("f"), scratch.path("./f")),
      "the same file as --conf");
}

}  // namespace
}  // namespace collsim::cli
