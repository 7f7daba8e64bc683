// What every command does with the files that it is given, whatever they hold.

#include <fmt/core.h>

#include <cstdlib>

#include "model/base/command_files.hpp"
#include "model/base/input_file.hpp"
#include "model/base/output_file.hpp"
#include "tools/cli/tests/program.hpp"

namespace collsim::cli {
namespace {

std::string sample_path(const std::string& name) { return "tools/cli/tests/samples/" + name; }

/// Packs a file with the gzip program, and returns the path of the result.
std::string gzipped(const Scratch& scratch, const std::string& path) {
  std::string packed = scratch.path(std::filesystem::path(path).filename().string() + ".gz");
  REQUIRE(std::system(fmt::format("gzip -c '{}' >'{}'", path, packed).c_str()) == 0);
  return packed;
}

TEST_CASE("files: no output replaces a file that a scenario leads to") {
  const Scratch scratch;
  const std::map<std::string, std::string> inputs{{"base.yaml", "preset: hgx-a100\n"},
                                                  {"machine.yaml", "{file: base.yaml, fabric: switches}\n"},
                                                  {"switches", "SwitchName=a Nodes=n1\n"},
                                                  {"nccl.conf", "NCCL_ALGO=Ring\n"},
                                                  {"profile", "costs: {}\n"},
                                                  {"weights", "0,1\n1,0\n"}};
  for (const auto& [name, text] : inputs) scratch.write(name, text);
  const std::string scenario = scratch.write("s.yaml", R"(
topology: machine.yaml
job: {gpus_per_node: 2}
nccl: {file: nccl.conf}
calibration: profile
collective: alltoallv
traffic: {file: weights}
sizes: 1M)");
  for (const auto& [name, text] : inputs) {
    std::filesystem::create_symlink(name, scratch.path(name + ".link"));
    for (const char* writer : {"run --trace", "explain --trace", "tune --conf", "tune --tuner-table",
                               "sweep --vary dtype=half --html"}) {
      for (const std::string& path : {scratch.path(name), scratch.path(name + ".link")})
        expect_refusal(fmt::format("{} {} {}", writer, path, scenario), path + " is an input");
    }
    CHECK(scratch.read(name) == text);
  }
}

TEST_CASE("files: no output replaces a file that a flag, a point of a sweep or a measurement leads to") {
  const Scratch scratch;
  // Neither its name nor its text would keep a page from replacing it.
  const std::string kept = scratch.write("kept.html", "preset: hgx-a100\n");
  const std::string sweep = "sweep --topology hgx-h100 -b 1M -e 1M --html " + kept;
  expect_refusal(sweep + " --vary topology=hgx-b200," + kept, "is an input");
  expect_refusal(sweep + " " + scratch.write("s.yaml", "sweep: {points: [{topology.file: kept.html}]}"),
                 "is an input");
  expect_refusal(fmt::format("run --set topology.file={0} --trace {0}", kept), "is an input");
  const std::string log = sample_path("nccl-tests.log");
  const std::string scenario = scratch.write("cluster.yaml", "topology: kept.html");
  expect_refusal(fmt::format("check {} --scenario {} --html {}", log, scenario, kept), "is an input");
  expect_refusal(fmt::format("calibrate {} --measured {} -o {}", scenario, log, kept), "is an input");
  const std::string cases = scratch.write("cases.json", R"({"cases": [{"name": "a", "status": "ok",
      "size_bytes": 4096, "measured_us": 9, "scenario": {"topology": "kept.html"}}]})");
  expect_refusal(fmt::format("calibrate --measured {} -o {}", cases, kept), "is an input");
  CHECK(scratch.read("kept.html") == "preset: hgx-a100\n");

  const std::string profile = scratch.write("profile.yaml", "costs: {}");
  expect_refusal(
      fmt::format("calibrate --topology hgx-h100 --measured {0} --calibration {1} -o {1}", log, profile),
      "is an input");
}

TEST_CASE("files: no output replaces the file on standard input") {
  const Scratch scratch;
  const std::string text = read_input_file(sample_path("nccl-tests.log"), {});
  const RedirectedInput input(scratch.write("run.log", text));
  expect_refusal("calibrate --topology hgx-h100 --measured - -o " + scratch.path("run.log"), "is an input");
  CHECK(scratch.read("run.log") == text);
}

TEST_CASE("files: a write that was not announced is checked too, against its own command's inputs") {
  const Scratch scratch;
  const std::string path = scratch.write("a", "old");
  const Location reader{.files = std::make_shared<CommandFiles>()};
  read_input_file(path, reader);
  CHECK_THROWS_AS(write_file_atomically({Value::Kind::scalar, reader, path}, "new"), OverwriteError);
  CHECK(scratch.read("a") == "old");
  write_file_atomically({Value::Kind::scalar, {.files = std::make_shared<CommandFiles>()}, path}, "new");
  CHECK(scratch.read("a") == "new");
}

TEST_CASE("files: every reader takes gzip") {
  const Scratch scratch;
  const std::string plan = "run --plan-only -b 1M -e 1M --format csv ";
  const std::vector<std::pair<std::string, std::string>> readers{
      {"topo --format csv ", "dump.xml"},
      {"topo --format csv ", "matrix.txt"},
      {"topo --format csv ", "machine.yaml"},
      {plan + "--topology ", "debug.log"},
      {plan + "--topology hgx-a100 --fabric ", "topology.conf"},
      {plan + "--topology hgx-a100 --nccl-file ", "nccl.conf"},
      {plan + "--topology hgx-h100 --calibration ", "profile.yaml"},
      {plan + "--topology hgx-a100-4 --collective alltoallv --set traffic.file=", "traffic.csv"}};
  for (const auto& [command, name] : readers) {
    const Outcome packed = sim(command + gzipped(scratch, sample_path(name)));
    CHECK_MESSAGE(packed.status == 0, packed.err);
    CHECK(packed.out == sim(command + sample_path(name)).out);
  }
  const std::string log = sample_path("nccl-tests.log");
  const RedirectedInput input(gzipped(scratch, log));
  CHECK(read_standard_input({}) == read_input_file(log, {}));
}

TEST_CASE("files: gzip that is cut short, damaged or too large once unpacked is refused") {
  const Scratch scratch;
  gzipped(scratch, sample_path("matrix.txt"));
  std::string packed = scratch.read("matrix.txt.gz");
  expect_refusal("topo " + scratch.write("cut.gz", packed.substr(0, packed.size() - 9)), "cut short");
  packed[packed.size() - 6] ^= 1;  // in its checksum
  expect_refusal("topo " + scratch.write("damaged.gz", packed), "damaged");
  const std::string trace = scratch.write("trace", R"({"traceEvents": [)" + std::string(17 << 20, ' '));
  expect_refusal("run " + gzipped(scratch, trace), "cut");  // A trace is streamed, and has no such limit.
  const std::string scenario = scratch.write("s.yaml", "topology: pcie\n" + std::string(17 << 20, ' '));
  expect_refusal("run " + gzipped(scratch, scenario), "limit of 16 MiB, and looks like a scenario");
}

TEST_CASE("files: one that is not read is refused as what it looks like, wherever it is given") {
  using namespace std::string_literals;
  const Scratch scratch;
  const std::vector<std::pair<std::string, std::string>> files{
      {"lspci", "00:00.0 Host bridge: Some Maker\n17:00.0 3D controller: NVIDIA Corporation\n"},
      {"'nvidia-smi -q'", "\n=====NVSMI LOG=====\n\nTimestamp   : today\nAttached GPUs   : 2\n"},
      {"hwloc", "<?xml version=\"1.0\"?>\n<topology version=\"2.0\"><object/></topology>\n"},
      {"PyTorch trace", R"({"schemaVersion": 1, "traceEvents": []})"},
      {"flight recorder", R"({"entries": [{"profiling_name": "nccl:all_reduce"}], "pg_config": {}})"},
      {"web page", "<!DOCTYPE html>\n<html><p>a<br></html>\n"},
      {"perftest", " #bytes  #iterations  BW peak[Gb/sec]  BW average[Gb/sec]\n 65536  5000  99  98\n"},
      {"zip", "PK\x03\x04\x14\0\0\0"s},
      {"xz", "\xFD\x37zXZ\0\0"s},
      {"tar", std::string(257, '\0') + "ustar\0"s + "00\nNCCL_ALGO=Ring\n"}};
  const std::string job = "run --topology hgx-a100 ";
  for (const auto& [kind, text] : files) {
    for (const std::string& command :
         {"run "s, "topo "s, "check "s, "calibrate --measured "s, job + "--fabric ", job + "--calibration ",
          job + "--nccl-file ", job + "--collective alltoallv --set traffic.file="}) {
      const bool reads_traces = command == "run " || command == "check ";
      if (reads_traces && (kind == "PyTorch trace" || kind == "flight recorder")) continue;
      const std::string line = command + scratch.write("given", text);
      expect_refusal(line, "this looks like");
      expect_refusal(line, kind);
    }
  }
}

TEST_CASE("files: one that is read elsewhere is sent there") {
  expect_refusal("run " + sample_path("nccl-tests.log"), "give it to `sim check`");
  expect_refusal("run " + sample_path("nccl-tests.json"), "give it to `sim check`");
  expect_refusal("run " + sample_path("debug.log"), "looks like a log of NCCL");
  expect_refusal("run " + sample_path("launch.sbatch"), "give it with --nccl-file");
  expect_refusal("run " + sample_path("machine.yaml"), "looks like a topology");
  expect_refusal("tune " + sample_path("dump.xml"), "with --topology");
  expect_refusal("sweep " + sample_path("topology.conf"), "give it with --fabric");
  expect_refusal("run " + sample_path("ibnetdiscover.txt"), "give it with --fabric");
  expect_refusal("topo " + sample_path("traffic.csv"), "a table in CSV");
  expect_refusal("check " + sample_path("scenario.yaml"), "looks like a scenario");
  const Scratch scratch;
  expect_refusal("run " + scratch.write("notes", "Dear all,\n: see: below\n}"), "starts with 'Dear all,'");
  expect_refusal("run " + scratch.write("key", "topology: pcie\nsweeps: {}"), "unknown key");
  expect_refusal("run " + scratch.write("slip", "# nThread 1\ntopology: [a\nsizes: 1\n"), "not valid YAML");
}

TEST_CASE("files: a comma between thousands does not make several values") {
  const std::string run = "run --topology hgx-a100 --plan-only --set ";
  for (const char* sizes : {"[1,048,576]", "[8,192]", "[262,144]", "[4096,65,536]", "[1,024KiB]",
                            "[1,234,567]", "[134,217,728]", "[16,777,216,1G]"})
    expect_refusal(run + "sizes=" + sizes, "not thousands");
  expect_refusal(run + "sizes=1,048,576", "no commas");
  expect_refusal(run + "sizes={min:\t1,024}", "no commas");
  expect_refusal(run + "nccl.env={NCCL_MAX_NCHANNELS:\t1,024}", "no commas");
  expect_refusal(run + "job.placement=0-1,023 --nodes 1024", "for 1,023 write 1023");
  expect_refusal("run --topology hgx-a100 -b 1,024", "no commas");
  expect_refusal("sweep --topology hgx-a100 --vary topology.nodes=512,1,024", "for 1,024 write 1024");
  expect_refusal("validate nccl --sizes 32,768", "not thousands");
  const Scratch scratch;
  for (const char* sizes : {"[1, 048, 576]", "[1,500, 2,500]"})
    expect_refusal("run " + scratch.write("s", fmt::format("topology: hgx-a100\nsizes: {}", sizes)),
                   "thousands");
  expect_refusal("sweep " + scratch.write("s", "topology: pcie\nsweep: {vary: {job.iterations: [1,000]}}"),
                 "not thousands");

  for (const char* sizes :
       {"[64,128,256]", "[8,512,512K]", "[100,200,400]", "[127,128,129]", "[8, 192, 768]", "[48,128,1024]"}) {
    const std::string path = scratch.write("s", fmt::format("topology: hgx-a100\nsizes: {}", sizes));
    CHECK_MESSAGE(sim_json("run --plan-only " + path)["results"].size() == 3, sizes);
  }
}

}  // namespace
}  // namespace collsim::cli
