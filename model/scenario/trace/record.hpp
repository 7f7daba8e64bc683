// What is known of one rank once its file has been read, whatever the format.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/base/version.hpp"
#include "model/scenario/workload/workload.hpp"

namespace collsim::inline scenario {

struct ProcessGroup {
  std::string name;         // PyTorch's, which is usually a number
  std::string description;  // "default_pg", "mesh_tp"
  std::vector<int> ranks;   // the job's, ascending; empty for all
};

struct RecordedCall {
  Operation::Work work = Operation::Work::collective;
  std::optional<Collective> collective;
  std::optional<Bytes> size;      // as nccl-tests prints it
  bool size_is_of_input = false;  // so that of a gather is one rank's
  DataType type = DataType::int8;
  std::optional<int> group;  // among the rank's
  std::optional<int> peer;   // of a send or a receive: the job's rank
};

/// A run of kernels on one stream, one kernel of NCCL, or a point in the host's program.
struct Activity {
  std::optional<int> stream;  // none for the host
  int step = 0;               // that launched its kernels
  Interval recorded;
  Time busy;  // of compute: without the time in which the stream waited for the host
  std::vector<KernelShare> kernels;
  std::vector<RecordedCall> calls;  // none for compute, and several for a batch
  int channels = 0;
  bool in_forward_pass = false;
  std::vector<Dependency> after;  // earlier activities
};

/// Sums over a whole file, with what lies outside its steps.
struct KernelTotals {
  int nccl_kernels = 0;
  int without_launch = 0;  // of those
  Time nccl_time;
  // While any of that kind runs.
  Time nccl_busy;
  Time compute_busy;
  Time exposed;  // NCCL with no compute beside it
};

struct ProfilerStep {
  std::string name;
  Interval on_host;
};

/// Only the profiler shows compute and steps. The others list calls, which a recorder may have timed.
enum class RecordKind { profile, flight_recorder, nccl_log };

/// Its times count from the moment when the GPU was free for its first step.
struct RankRecord {
  std::string file;
  std::optional<int> rank;
  std::optional<int> world_size;
  std::string gpu;  // the product's name
  int visible_gpus = 0;
  int sms = 0;
  std::optional<Version> nccl;
  std::vector<ProcessGroup> groups;
  std::vector<ProfilerStep> steps;
  std::vector<Activity> activities;  // in the order of launch, from the host's start
  KernelTotals totals;
  std::string other_library;  // that communicates without NCCL, if its kernels are known
  RecordKind kind = RecordKind::profile;
};

/// A call that some ranks made and others did not, or that has ended on none.
struct UnmetCall {
  std::string group;
  RecordedCall call;
  int group_size = 0;
  std::vector<int> waiting;             // the job's ranks that made it
  std::vector<int> absent;              // none if it is stuck with all the ranks that have files
  std::optional<RecordedCall> instead;  // what the first of those made in its place
  bool is_unfinished = false;           // by the files' own word, which a log cannot give
  bool absent_lack_files = false;
};

/// The files of one run.
struct Recording {
  std::vector<RankRecord> ranks;  // ascending, and each has its rank
  std::optional<int> world_size;
  std::vector<std::string> assumptions;
  std::vector<UnmetCall> unmet;
  std::optional<int> ranks_per_host;  // which only a log shows

  bool has_compute() const { return ranks.front().kind == RecordKind::profile; }
};

}  // namespace collsim::inline scenario
