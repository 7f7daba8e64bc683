#include <algorithm>
#include <csignal>
#include <functional>
#include <utility>

#include "tools/cli/tests/program.hpp"

namespace collsim::cli {
namespace {

/// Standard output as the reader of a pipe sees it: only what has been flushed.
class Pipe : public std::stringbuf {
 public:
  explicit Pipe(std::function<void()> on_first_flush) : on_first_flush_(std::move(on_first_flush)) {}
  const std::string& flushed() const { return flushed_; }

 private:
  int sync() override {
    if (std::exchange(flushed_, str()).empty()) on_first_flush_();
    return 0;
  }

  std::function<void()> on_first_flush_;
  std::string flushed_;
};

TEST_CASE("stream: a row comes out while a later one runs, and Ctrl-C leaves it with the warnings") {
  const auto before = std::signal(SIGINT, SIG_DFL);  // A job in the background ignores it.
  for (const std::string format : {"table", "csv"}) {
    const std::string line =
        "run --topology hgx-a100-4 --exact --set nccl.env.NCCL_ALGOO=Ring --format " + format;
    const std::string first_row = sim(line + " --set sizes=[8]").out;
    for (const char* jobs : {"1", "2"}) {
      std::vector<std::string> arguments{"--jobs", jobs, "--set", "sizes=[8, 1TiB]"};  // which takes hours
      const std::vector<std::string_view> words = split(line, ' ');
      arguments.insert(arguments.begin(), words.begin(), words.end());
      Pipe pipe([] { kill(getpid(), SIGINT); });
      std::ostream out(&pipe);
      std::ostringstream err;
      CHECK(run_cli(arguments, out, err) == 130);
      const auto without_spaces = [](std::string text) {
        std::erase(text, ' ');
        return text;
      };
      CHECK(without_spaces(pipe.flushed()) == without_spaces(first_row));
      CHECK(mentions(err.str(), "NCCL_ALGOO"));
      CHECK(mentions(err.str(), "error: interrupted"));
    }
  }
  static_cast<void>(std::signal(SIGINT, before));
}

/// The faults slow the large all-reduce, and not the calls of 8 B that come first.
std::string faulty_run(const Scratch& scratch) {
  return "run " + scratch.write("faulty.yaml", R"(
topology: {preset: hgx-a100-4, nodes: 4, fabric: {nodes_per_leaf: 2, routing: ecmp, seeds: 3}}
job: {iterations: 1}
collective: [all_reduce, alltoall]
sizes: [64, 16M, 1K]
faults: [{node: 1, cable: net0, speed: 10%}, {node: 2, cable: net0, speed: 50%}]
)");
}

TEST_CASE("stream: the output does not depend on the threads, and CSV has the columns of its later rows") {
  const Scratch scratch;
  const std::string line = faulty_run(scratch);
  const std::string table = sim(line + " --jobs 1 --html " + scratch.path("page.html")).out;
  CHECK(mentions(table, "# culprit: "));
  CHECK(sim(line + " --jobs 5").out == table);
  CHECK(mentions(scratch.read("page.html"), table));  // The page has the report that is made at the end.

  const std::string csv = sim(line + " --format csv --jobs 1").out;
  CHECK(sim(line + " --format csv --jobs 5").out == csv);
  const std::string headings = "," + csv.substr(0, csv.find('\n')) + ",";
  const auto results = sim_json(line)["results"];
  REQUIRE_FALSE(results[0].contains("culprit"));
  REQUIRE(results[1].contains("culprit"));
  for (auto result : results) {
    for (const char* only_in_json : {"reduction", "chosen_by", "nccl_estimate_us"})
      result.erase(only_in_json);
    result["range_widened_by"] = "";  // A list is one cell.
    const auto fields = result.flatten();
    for (const auto& field : fields.items()) {
      std::string name = field.key().substr(1);
      std::ranges::replace(name, '/', '_');
      CHECK_MESSAGE(mentions(headings, "," + name + ","), name);
    }
  }
}

TEST_CASE("stream: a sweep's baseline has a closed tuner's pick, as a run has") {
  const std::string job = " --topology gcp-a3-mega --nodes 2 -n 1 -b 64K -e 16M -f 4";
  const auto ran = sim_json("run" + job)["results"];
  const auto swept = sim_json("sweep" + job + " --vary job.iterations=1")["baseline"]["results"];
  REQUIRE(ran[0]["chosen_by"] == "closed_tuner");
  for (std::size_t i = 0; i < ran.size(); ++i) CHECK(swept[i]["time_us"] == ran[i]["time_us"]);
}

}  // namespace
}  // namespace collsim::cli
