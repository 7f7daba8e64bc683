#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/nccl/collective.hpp"
#include "model/scenario/workload/groups.hpp"
#include "model/scenario/workload/occupancy.hpp"

namespace collsim::inline scenario {

struct Recording;

struct Interval {
  Time start;
  Time end;

  Time length() const { return end - start; }
};

/// What tasks are runs of: an entry that the user wrote, or the like kernels of a trace.
struct Operation {
  enum class Work { compute, collective, send, receive };

  std::string name;
  Location where;
  std::string stream;
  Work work = Work::compute;
  /// The first that it makes. None for compute, and for a call of which a trace tells too little.
  std::optional<int> call;
};

/// A call that NCCL must plan, on all communicators of a group at once.
struct WorkloadCall {
  int group;
  Call call;

  /// Whether it is one message in each pair of ranks.
  bool is_send = false;
  Bytes size() const { return is_send ? call.size * 2 : call.size; }
};

/// One message in each of a group's pairs, from the lower rank if `upwards`.
WorkloadCall one_way_call(int group, Bytes size, bool upwards);

/// The work of one rank, which stands for others that do the same.
struct RankTimeline {
  int rank;                // in a trace, the recorded one
  std::vector<int> ranks;  // the job's
  Time begin;              // before 0 if its host is ahead of the step
  int sms = 0;             // that a trace shows its process to have
};

/// A task starts no sooner than `lag` after another has ended.
struct Dependency {
  int task;
  Time lag;
};

/// One run of an operation on one timeline.
struct Task {
  int timeline;
  /// None for a point in the host's program: its start, its end, or its return from a synchronisation.
  /// The host's time is in the lags from such points.
  std::optional<int> operation;
  Time compute;                          // with no call beside it
  std::span<const KernelShare> kernels;  // of that, if a trace shows them
  std::vector<int> repetition;           // of each block around it, outermost first
  std::vector<Dependency> after;
  int step = 0;
};

/// One call, as the tasks that take part in it. A batch of sends and receives is in several.
struct Meeting {
  std::vector<int> tasks;  // a sender comes first
  std::optional<int> call;
  /// Without a call, it keeps the time and the channels that were recorded.
  Time recorded;
  int channels = 0;
};

/// What a workload keeps of the traces that it was made from.
struct Recorded {
  std::shared_ptr<const Recording> files;  // one for each timeline
  std::vector<Interval> tasks;             // on one clock, from the start of the first step
  Time step;                               // the mean
  std::vector<std::string> assumptions;
  bool resized = false;
};

/// Some steps of a job.
struct Workload {
  std::vector<Group> groups;
  std::vector<WorkloadCall> calls;  // each once
  std::vector<Operation> operations;
  std::vector<RankTimeline> timelines;
  std::vector<Task> tasks;  // by timeline, in the order of issue
  std::vector<Meeting> meetings;
  int steps = 1;
  std::optional<Recorded> recorded;

  /// Returns its index, or that of its like.
  int add_call(const WorkloadCall& call);
  /// How many meetings make each call.
  std::vector<int> count_runs() const;
  /// In a step, of the calls that keep their recorded times.
  Time time_not_simulated() const;
  bool communicates(const Task& task) const {
    return task.operation && operations[*task.operation].work != Operation::Work::compute;
  }
  /// "gradients[3]".
  std::string label(int task) const;
};

}  // namespace collsim::inline scenario
