#include <algorithm>
#include <optional>
#include <vector>

#include "validate/run/cuda/staging.hpp"
#include "validate/run/data/memory.hpp"

namespace collsim::run {
namespace {

template <class Buffer>
std::byte* at_least(std::optional<Buffer>& buffer, Bytes size) {
  if (!buffer || buffer->size() < size) buffer.emplace(std::max(size, 4_KiB));
  return buffer->data();
}

class GpuMemory final : public Memory {
 public:
  explicit GpuMemory(int gpu) : gpu_(gpu) {}

  bool on_host() const override { return false; }

  Areas reserve(Bytes input, Bytes output, Bytes slots, int channels) override {
    select_gpu(gpu_);
    while (std::ssize(streams_) < channels) streams_.emplace_back();
    const Bytes output_at = round_up(input, 4_KiB);
    std::byte* start = at_least(buffers_, output_at + output);
    return {start, start + output_at.count(), at_least(slots_, slots)};
  }

  void write(std::byte* to, std::span<const float> values) override {
    buffers_->upload(values.data(), Bytes(std::ssize(std::as_bytes(values))), Bytes(to - buffers_->data()));
  }
  void read(const std::byte* from, std::span<float> values) override {
    buffers_->download(values.data(), Bytes(std::ssize(std::as_bytes(values))),
                       Bytes(from - buffers_->data()));
  }

  void copy(int channel, std::byte* to, const std::byte* from, Bytes size) override {
    stream(channel).copy(to, from, size);
  }
  void add(int channel, std::byte* sum, const std::byte* a, const std::byte* b, Bytes size) override {
    stream(channel).add(sum, a, b, size);
  }
  void finish(int channel) override { stream(channel).synchronize(); }

 private:
  const GpuStream& stream(int channel) const {
    select_gpu(gpu_);
    return streams_[channel];
  }

  int gpu_;
  std::optional<DeviceBuffer> buffers_;
  std::optional<PinnedBuffer> slots_;
  std::vector<GpuStream> streams_;  // by channel
};

}  // namespace

std::unique_ptr<Memory> make_gpu_memory(int gpu) { return std::make_unique<GpuMemory>(gpu); }

}  // namespace collsim::run
