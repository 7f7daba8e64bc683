#include "validate/run/cuda/pipeline_run.hpp"

#include "validate/run/cuda/runtime.hpp"

namespace collsim::run {
namespace {

/// What a rank's copies of a buffer may take together.
constexpr Bytes most_copied = 64_MiB;

template <class Row>
DeviceBuffer uploaded(const std::vector<Row>& rows) {
  DeviceBuffer buffer(Bytes(sizeof(Row)) * std::ssize(rows));
  buffer.upload(rows.data(), buffer.size());
  return buffer;
}

cuda::Pattern for_copy(cuda::Pattern pattern, std::int64_t copy) {
  pattern.address += (1024_GiB * copy).count();
  return pattern;
}

}  // namespace

PipelineRun::PipelineRun(const Schedule& schedule, StepTables tables, std::span<const GpuQueue> queues)
    : schedule_(schedule),
      tables_(std::move(tables)),
      queues_(queues),
      copies_(std::clamp<std::int64_t>(most_copied / schedule.call().size, 2, calls_per_sample)) {
  for (const GpuQueue& queue : queues) {
    select_gpu(queue.gpu);
    uploaded_.push_back({uploaded(tables_.lanes), uploaded(tables_.steps)});
  }
  for (int rank = 0; rank < schedule.ranks(); ++rank) add_rank(rank);
  synchronize();
}

const GpuStream& PipelineRun::select_stream_of(int rank) const {
  const GpuQueue& queue = queues_[rank % queues_.size()];
  select_gpu(queue.gpu);
  return queue.stream;
}

void PipelineRun::add_rank(int rank) {
  const GpuStream& stream = select_stream_of(rank);
  const Span in = input_span(schedule_.call(), schedule_.ranks(), rank);
  const Span out = output_span(schedule_.call(), schedule_.ranks(), rank);
  const Rank& added =
      ranks_.emplace_back(Rank{DeviceBuffer(in.bytes() * copies_), DeviceBuffer(out.bytes() * copies_),
                               DeviceBuffer(tables_.mailboxes[rank])});
  for (std::int64_t copy = 0; copy < copies_; ++copy) {
    cuda::fill(stream.handle(), copy_in(added.input, copy), in.bytes().count(),
               for_copy({static_cast<std::uint64_t>(in.offset.count()), rank}, copy));
  }
  poison(stream, added.output);
  cuda::set_bytes(stream.handle(), added.mailbox.data(), 0, added.mailbox.size().count());
}

std::byte* PipelineRun::copy_in(const DeviceBuffer& buffer, std::int64_t copy) const {
  return buffer.data() + (buffer.size() / copies_ * copy).count();
}

void PipelineRun::synchronize() const {
  for (const GpuQueue& queue : queues_) queue.stream.synchronize();
}

void PipelineRun::queue_call() {
  const bool across_gpus = queues_.size() > 1;
  const std::int64_t copy = calls_ % copies_;
  cuda::PipelineCall call{
      .alarms = alarms_.get(), .batches = tables_.batches, .number = calls_++, .across_gpus = across_gpus};
  for (std::size_t index = 0; index < ranks_.size(); ++index) {
    const Rank& rank = ranks_[index];
    call.memory[index] = {copy_in(rank.input, copy), copy_in(rank.output, copy), rank.mailbox.data()};
  }
  for (int index = 0; index < std::ssize(queues_); ++index) {
    const std::int64_t first = tables_.first_blocks[index];
    const std::int64_t end = across_gpus ? tables_.first_blocks[index + 1] : tables_.first_blocks.back();
    call.lanes = reinterpret_cast<const cuda::LaneRow*>(uploaded_[index].lanes.data()) +
                 first * tables_.batches * cuda::block_warps;
    call.steps = reinterpret_cast<const cuda::StepRow*>(uploaded_[index].steps.data());
    cuda::run_pipeline(select_stream_of(index).handle(), static_cast<int>(end - first), call);
  }
}

std::optional<std::string> PipelineRun::find_fault() const {
  for (int rank = 0; rank < schedule_.ranks(); ++rank) {
    const GpuStream& stream = select_stream_of(rank);
    for (const Stretch& stretch : expected_output(schedule_.call(), schedule_.ranks(), rank)) {
      for (std::int64_t copy = 0; copy < copies_; ++copy) {
        cuda::compare(stream.handle(), copy_in(ranks_[rank].output, copy) + stretch.offset.count(),
                      stretch.size.count(), for_copy(stretch.pattern, copy), alarms_.get());
      }
    }
  }
  synchronize();
  return alarms_.take();
}

}  // namespace collsim::run
