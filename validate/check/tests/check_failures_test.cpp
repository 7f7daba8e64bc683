#include "validate/check/tests/checked_log.hpp"

namespace collsim::check {
namespace {

const std::string clean_footer = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 400.1\n";

SimulatedLog two_sizes() { return {.sizes = "-b 256M -e 1G -f 4"}; }

std::string with_prefix(std::string_view prefix, const std::string& log) {
  std::string text;
  for (const std::string_view line : split(log, '\n')) text += fmt::format("{}{}\n", prefix, line);
  return text;
}

/// A line of each in turn.
std::string interleaved(const std::vector<std::string>& logs) {
  std::string text;
  for (std::size_t line = 0; line < 30; ++line) {
    for (const std::string& log : logs) {
      if (const auto lines = split(log, '\n'); line < lines.size()) text += fmt::format("{}\n", lines[line]);
    }
  }
  return text;
}

/// As one process with -g 2 prints it.
std::string lone_process(const std::string& host) {
  std::string text = "# nThread 1 nGpus 2 minBytes 268435456\n";
  for (const int rank : {0, 1})
    text += fmt::format("# Rank {0} Pid 7 on {1} device {0} [0x10] NVIDIA H100\n", rank, host);
  return text + "# size count type redop root time\n" +
         SimulatedLog{.sizes = "-b 256M -e 256M", .gpus = 2}.table() + clean_footer;
}

TEST_CASE("check fails a run that died, and quotes how") {
  const std::string log = two_sizes().log();
  for (const char* words :
       {"host0: Test CUDA failure common.cu:1 'out of memory'", "host0: Test timeout (60s) common.cu:1",
        "srun: error: host0: task 3: Segmentation fault", "srun: error: host0: task 0: Killed",
        "slurmstepd: error: *** STEP 1.0 ON host0 CANCELLED AT 2030-01-02T03:04:05 DUE TO TIME LIMIT ***",
        "mpirun noticed that process rank 2 with PID 9 on node host0 exited on signal 9 (Killed).",
        "./all_reduce_perf: error while loading shared libraries: libnccl.so.2"}) {
    for (const std::string& before :
         {log, two_sizes().header(), log + "4294967296 1073741824 float sum -1 ", std::string()}) {
      const Checked checked(before + words + "\n");
      CHECK(checked.outcome.status == 3);
      CHECK(checked.verdicts() == "failed");
      CHECK_MESSAGE(checked.says("summary", words), checked.run["summary"]);
    }
  }
  const std::string warning = "host0:9:9 [0] a.cc:1 NCCL WARN NET/IB : Got async error event\n";
  CHECK(Checked(log + warning + " .. host0 pid 9: Test failure a.cu:1\n").says("summary", "Got async error"));
  CHECK(Checked(warning + "module: command not found\n" + log + clean_footer).verdicts() == "normal");
}

TEST_CASE("check fails a log that stops before its header's last size") {
  const auto announcing = [](const std::string& most) {
    std::string log = two_sizes().log();
    return log.insert(log.find("warmup"), "maxBytes " + most + " step: 4(factor) ");
  };
  CHECK(Checked(announcing("4294967296")).says("summary", "ends after 1GiB with no footer"));
  CHECK(Checked(announcing("4294967295")).verdicts() == "normal");
  CHECK(Checked(announcing("4294967296") + clean_footer).verdicts() == "normal");
  std::string reduced = announcing("8589934592");
  reduced.insert(reduced.find("#  Rank"), "# Reducing maxBytes to 2000000000 due to memory limitation\n");
  CHECK(Checked(reduced).verdicts() == "normal");

  const std::string log = two_sizes().log();
  for (const std::string& cut : {log.substr(0, log.size() - 12), two_sizes().header(), std::string(" \n")})
    CHECK(Checked(cut).verdicts() == "failed");
  CHECK(Checked(two_sizes().header() + log + clean_footer).verdicts() == "failed normal");
}

TEST_CASE("check heeds the footer, and gives it nothing that follows") {
  const std::string log = two_sizes().log();
  const Checked wrong(log + "# Out of bounds values : 4 FAILED\n .. host0 pid 9: Test failure a.cu:1\n");
  CHECK(wrong.verdicts() == "failed");
  CHECK(wrong.run["wrong_data"] == true);
  CHECK(Checked(log + "# Out of bounds values : 0 OK\n# Avg bus bandwidth : 3.5 FAILED\n")
            .says("summary", "3.5 FAILED"));
  CHECK(Checked(log + clean_footer + clean_footer).verdicts() == "normal");
  CHECK(Checked(log + clean_footer + two_sizes().table()).verdicts() == "normal unknown");
  CHECK(Checked(log + clean_footer + "Segmentation fault (core dumped)\n").verdicts() == "normal failed");
}

TEST_CASE("check reads how a run ended from nccl-tests' JSON") {
  const std::string start =
      R"({"start_time": "", "args": ["all_reduce_perf"], "config": {"ngpus": 2, "devices":
      [{"hostname": "a", "device_info": "NVIDIA H100"}]}, "results": [{"size": 8, "count": 2, "type": "float",
      "out_of_place": {"time": 7}, "in_place": {"time": 7}})";
  CHECK(Checked(start + R"(], "out_of_bounds": {"count": 0, "okay": true}})").outcome.status == 0);
  for (const char* end : {R"(], "out_of_bounds": {"count": 2, "okay": false}})", R"(, {"size": 16, "cou)",
                          R"(], "out_of_bounds": {"count": 0}, "average_bus_bandwidth": {"okay": false}})",
                          R"(, {"size": 16, "count": 4, "type": "float"}]})"})
    CHECK_MESSAGE(Checked(start + end).verdicts() == "failed", end);
}

TEST_CASE("check parts the runs of hosts that printed at once") {
  const std::string healthy = two_sizes().log() + clean_footer;
  const std::string slow = SimulatedLog{.sizes = two_sizes().sizes, .slowdown = 2}.log() + clean_footer;
  for (const char* form : {"n{}: ", "[pod/test-{}/main] 2030-01-02T03:04:05Z ", "test-{}  | ", "n{}\t"}) {
    const auto label = [&](int host) { return fmt::format(fmt::runtime(form), host); };
    const std::string log = interleaved({with_prefix(label(1), healthy), with_prefix(label(10), slow),
                                         with_prefix(label(2), two_sizes().header())});
    CHECK_MESSAGE(Checked(log, "--verdict-only").verdicts() == "normal slow failed", form);
  }
  const Checked unreached("pdsh@login: n3: ssh exited with exit code 255\n" +
                          interleaved({with_prefix("n1: ", healthy), with_prefix("n2: ", healthy)}));
  CHECK(unreached.verdicts() == "normal normal failed");
}

TEST_CASE("check recognises nccl-tests built without MPI") {
  const std::string a = lone_process("a");
  const std::string b = lone_process("b");
  for (const std::string& log : {interleaved({a, b}), interleaved({a, b, lone_process("c")}),
                                 with_prefix("[1,0]<stdout>:", a) + with_prefix("[1,1]<stdout>:", b)}) {
    const Checked checked(log);
    CHECK(checked.outcome.status == 3);
    CHECK(checked.says("summary", "without MPI=1"));
  }
  CHECK(Checked("+ mpirun -np 2 -H a,b all_reduce_perf -g 2\n" + a + b).says("summary", "without MPI=1"));
  CHECK(Checked("+ mpirun -np 1 all_reduce_perf -g 2 -n 20\n" + a).verdicts() == "normal");
  const std::string ranks_of_a = a.substr(a.find("# Rank"), a.find("# size") - a.find("# Rank"));
  CHECK(Checked(std::string(b).insert(b.find("# size"), ranks_of_a)).says("summary", "without MPI=1"));
  CHECK(Checked(a + b).verdicts() == "normal normal");
  const Checked under_srun(interleaved({with_prefix("0: ", a), with_prefix("1: ", b)}));
  CHECK(under_srun.verdicts() == "normal normal");
  CHECK(under_srun.says("doubts", "without MPI=1"));
  const std::string whole_job = two_sizes().log() + clean_footer;
  CHECK(Checked(interleaved({whole_job, whole_job})).verdicts() == "unknown");
}

TEST_CASE("a run with no rows is in check's CSV and page") {
  const Scratch scratch;
  const std::string logs = scratch.write("dead.log", "") + " " + scratch.write("good.log", two_sizes().log());
  const Outcome outcome = sim("check " + logs + " --format csv --html " + scratch.path("page.html"));
  const auto lines = split(outcome.out, '\n');
  CHECK(lines.at(0).starts_with("run,collective,ranks,verdict,size_bytes,"));
  CHECK(lines.at(1).starts_with("0,,0,failed,,"));
  CHECK(lines.at(2).starts_with("1,all_reduce,8,normal,268435456,"));
  CHECK(mentions(scratch.read("page.html"), "verdict: failed: the file is empty"));
}

}  // namespace
}  // namespace collsim::check
