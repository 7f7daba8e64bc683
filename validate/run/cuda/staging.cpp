#include "validate/run/cuda/staging.hpp"

#include <stdexcept>

#include "validate/run/cuda/runtime.hpp"

namespace collsim::run {

std::optional<std::string> why_no_gpu() { return cuda::why_unavailable(); }
int gpu_count() { return cuda::device_count(); }
std::string gpu_name() { return gpu_count() == 0 ? "" : cuda::device_info(0).name; }
void select_gpu(int index) { cuda::select_device(index); }

DeviceBuffer::DeviceBuffer(Bytes size)
    : memory_(cuda::allocate_device(size.count()), cuda::free_device), size_(size) {}

void DeviceBuffer::upload(const void* from, Bytes size, Bytes offset) const {
  cuda::copy_now(range(offset, size), from, size.count());
}

void DeviceBuffer::download(void* to, Bytes size, Bytes offset) const {
  cuda::copy_now(to, range(offset, size), size.count());
}

std::byte* DeviceBuffer::range(Bytes offset, Bytes size) const {
  if (offset < Bytes() || offset + size > size_) throw std::logic_error("a copy overruns a GPU buffer");
  return data() + offset.count();
}

PinnedBuffer::PinnedBuffer(Bytes size)
    : memory_(cuda::allocate_pinned(size.count()), cuda::free_pinned), size_(size) {}

GpuStream::GpuStream() : stream_(cuda::create_stream(), cuda::destroy_stream) {}

void GpuStream::copy(void* to, const void* from, Bytes size) const {
  cuda::copy(handle(), to, from, size.count());
}

void GpuStream::add(void* sum, const void* a, const void* b, Bytes size) const {
  cuda::add(handle(), static_cast<float*>(sum), static_cast<const float*>(a), static_cast<const float*>(b),
            size.count() / sizeof(float));
}

void GpuStream::synchronize() const { cuda::synchronize(handle()); }

}  // namespace collsim::run
