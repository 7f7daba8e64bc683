#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/value.hpp"
#include "model/base/version.hpp"
#include "model/hardware/import/debug_log.hpp"
#include "model/nccl/collective.hpp"
#include "validate/logs/test_flags.hpp"

namespace collsim::logs {

struct ShownWiring;

/// One row of nccl-tests' table. Its figures are those of the out-of-place half.
struct TestRow {
  Bytes size;
  std::int64_t count = 0;
  DataType type = DataType::float32;
  std::optional<ReduceOp> op;
  std::optional<int> root;
  Time time;
  Rate algbw;
  Rate busbw;
  bool wrong = false;  // in either half
  /// Whether the in-place half was checked too. Known only if the out-of-place half was.
  std::optional<bool> checked_in_place;
  std::optional<Time> in_place;
};

/// What one run of an nccl-tests program printed. Nothing here is inferred.
struct TestRun {
  Location where;
  std::string program;                   // "all_reduce_perf"; empty in older output
  std::vector<std::string> hosts;        // of each rank listed
  std::vector<std::string> gpus;         // each name once: "NVIDIA H100 80GB HBM3"
  std::vector<std::string> launched_on;  // by the command, if the log echoes it
  int launched_ranks = 0;                // likewise
  int device = 0;                        // of rank 0
  std::optional<int> gpus_per_thread;
  std::optional<int> iterations;
  std::optional<Version> nccl;
  std::map<std::string, std::string> env;     // NCCL's variables only
  DebugLog log;                               // what NCCL printed among the run's lines
  std::shared_ptr<const ShownWiring> wiring;  // null if the file does not show it
  TestFlags flags;
  /// Whether the table has these headings. Before 2.13 they differ from test to test.
  bool op_heading = true;
  bool root_heading = true;
  /// Why its times are not those of one communicator's calls; empty if they are.
  std::string unusual;
  /// How it went wrong, with the log's words for that; empty if it did not.
  std::string failure;
  bool wrong_data = false;  // by its footer
  /// Why it may not be the test that was meant; empty for most.
  std::string doubt;
  std::vector<TestRow> rows;  // without those of size 0, which time an empty call

  void add_gpu(const std::string& product) {
    if (std::ranges::count(gpus, product) == 0) gpus.push_back(product);
  }
};

/// Every run in nccl-tests' text output, of any version, among whatever else a launcher and NCCL printed.
/// A job that died before its header is a run too.
std::vector<TestRun> read_nccl_tests_text(std::string_view text, const std::string& file, Warnings& warnings);

/// The file that nccl-tests' -J writes.
TestRun read_nccl_tests_json(const Value& document);

}  // namespace collsim::logs
