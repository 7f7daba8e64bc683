#pragma once

#include "validate/run/cuda/bench.hpp"
#include "validate/run/cuda/step_tables.hpp"

namespace collsim::run {

/// A schedule with its buffers, ready to be called again and again.
///
/// Calls take turns over several copies of the input and output, as in nccl-tests. Each copy holds other
/// data, so a message that is left over from an earlier call cannot pass for the right one.
class PipelineRun {
 public:
  /// There is a queue for each rank, or one for them all. The schedule and queues must outlive the run.
  PipelineRun(const Schedule& schedule, StepTables tables, std::span<const GpuQueue> queues);

  void queue_call();
  /// Once every copy has had a call.
  std::optional<std::string> find_fault() const;

 private:
  struct Rank {
    DeviceBuffer input;
    DeviceBuffer output;
    DeviceBuffer mailbox;
  };
  struct UploadedTables {
    DeviceBuffer lanes;
    DeviceBuffer steps;
  };

  const GpuStream& select_stream_of(int rank) const;
  void add_rank(int rank);
  std::byte* copy_in(const DeviceBuffer& buffer, std::int64_t copy) const;
  void synchronize() const;

  const Schedule& schedule_;
  StepTables tables_;
  std::span<const GpuQueue> queues_;
  std::int64_t copies_;
  std::vector<Rank> ranks_;
  std::vector<UploadedTables> uploaded_;  // by queue
  AlarmPanel alarms_;
  std::uint32_t calls_ = 0;
};

}  // namespace collsim::run
