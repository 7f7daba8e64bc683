#include "validate/run/cuda/exchange_buffers.hpp"

namespace collsim::run {

ExchangeBuffers::ExchangeBuffers(int first_rank, int ranks, Bytes size)
    : first_rank_(first_rank),
      ranks_(ranks),
      message_(size / exchange_ranks / exchange_ranks),
      input_(size / exchange_ranks * ranks),
      output_(input_.size()) {}

void ExchangeBuffers::prepare(const GpuStream& stream) const {
  const Bytes row = message_ * exchange_ranks;
  for (int index = 0; index < ranks_; ++index) {
    cuda::fill(stream.handle(), input_.data() + (row * index).count(), row.count(), {0, first_rank_ + index});
  }
  poison(stream, output_);
  stream.synchronize();
}

std::optional<std::string> ExchangeBuffers::find_fault(const GpuStream& stream) const {
  const AlarmPanel alarms;
  const std::byte* received = output_.data();
  for (int to = first_rank_; to < first_rank_ + ranks_; ++to) {
    for (int from = 0; from < exchange_ranks; ++from, received += message_.count()) {
      const auto address = static_cast<std::uint64_t>((message_ * to).count());
      cuda::compare(stream.handle(), received, message_.count(), {address, from}, alarms.get());
    }
  }
  stream.synchronize();
  return alarms.take();
}

}  // namespace collsim::run
