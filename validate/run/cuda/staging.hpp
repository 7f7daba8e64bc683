#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "model/base/units.hpp"

// GPU memory and streams for code that knows nothing of CUDA. A failure throws std::runtime_error, and so
// does making any of these objects while why_no_gpu() gives a reason.
namespace collsim::run {

/// Empty if there is a GPU to run on.
std::optional<std::string> why_no_gpu();
int gpu_count();
/// Of the first GPU; empty if there is none.
std::string gpu_name();
/// The GPU on which the calling thread makes buffers and streams from now on, and uses its streams.
void select_gpu(int index);

using CudaHandle = std::unique_ptr<void, void (*)(void*)>;

/// Making or destroying one can wait for every kernel that is running.
class DeviceBuffer {
 public:
  explicit DeviceBuffer(Bytes size);

  /// An address on the GPU, which the host cannot read through.
  std::byte* data() const { return static_cast<std::byte*>(memory_.get()); }
  Bytes size() const { return size_; }

  /// Both return once the bytes have arrived. Neither waits for the work of any GpuStream.
  void upload(const void* from, Bytes size, Bytes offset = {}) const;
  void download(void* to, Bytes size, Bytes offset = {}) const;

 private:
  std::byte* range(Bytes offset, Bytes size) const;

  CudaHandle memory_;
  Bytes size_;
};

/// Page-locked host memory, which the host and every GPU reach at the same address.
class PinnedBuffer {
 public:
  explicit PinnedBuffer(Bytes size);

  std::byte* data() const { return static_cast<std::byte*>(memory_.get()); }
  Bytes size() const { return size_; }

 private:
  CudaHandle memory_;
  Bytes size_;
};

/// A non-blocking stream. Its operations only queue work, and take addresses in device or pinned buffers in
/// any mix.
class GpuStream {
 public:
  GpuStream();

  /// The cudaStream_t.
  void* handle() const { return stream_.get(); }

  void copy(void* to, const void* from, Bytes size) const;
  /// Adds two arrays of floats. `sum` may be `a` or `b`.
  void add(void* sum, const void* a, const void* b, Bytes size) const;
  void synchronize() const;

 private:
  CudaHandle stream_;
};

}  // namespace collsim::run
